"""Tables that forget, so that no peer can make another's memory grow."""


def remember[K, V](table: dict[K, V], key: K, value: V, most: int) -> None:
    """Put an entry last. Beyond `most`, those that were put longest ago go."""
    table.pop(key, None)
    table[key] = value
    while len(table) > most:
        del table[next(iter(table))]
