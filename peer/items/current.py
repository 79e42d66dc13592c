"""An index that follows a changing set of items, since building one anew takes long."""

from collections.abc import Callable, Mapping, Sequence

from peer.items.described import Described


def differing[K, V](old: Mapping[K, V], new: Mapping[K, V]) -> list[K]:
    """The items that came, changed or went."""
    changed = [i for i, now in new.items() if (was := old.get(i)) is not now and was != now]
    some_went = len(old) + sum(item not in old for item in changed) > len(new)
    return [*changed, *(item for item in old if item not in new)] if some_went else changed


class Current[Source, Index]:
    """No index that it gave ever changes, so threads may share it. At worst, two do one job."""

    def __init__(
        self,
        empty: Index,
        changed: Callable[[Index, Sequence[Described], Sequence[Described]], Index],
        describe: Callable[[Source], Described],
    ) -> None:
        """`changed` gives a copy of an index, without some items and with some others."""
        self._last: tuple[Mapping[str, Source], Index] = {}, empty
        self._changed = changed
        self._describe = describe

    def of(self, sources: Mapping[str, Source]) -> Index:
        """`sources` are by item id."""
        before, index = self._last
        items = differing(before, sources)
        gone = [self._describe(before[item]) for item in items if item in before]
        new = [self._describe(sources[item]) for item in items if item in sources]
        if gone != new:
            index = self._changed(index, gone, new)
        self._last = sources, index
        return index
