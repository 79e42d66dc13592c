"""Work that outlasts the owner's next rating, under a key that holds all that it depends on."""

from collections.abc import Callable, Hashable
from typing import Any

KEPT = 5  # results, of a few megabytes each with a large edition


class Memo:
    """Keeps the results used last. Threads may share it: at worst, two do the same work."""

    def __init__(self) -> None:
        self._kept: dict[Hashable, Any] = {}

    def recall[Result](self, key: Hashable, work: Callable[[], Result]) -> Result:
        kept = self._kept
        result: Result = kept[key] if key in kept else work()
        others = [pair for pair in self._kept.items() if pair[0] != key]
        self._kept = dict([*others, (key, result)][-KEPT:])
        return result
