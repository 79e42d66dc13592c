"""Results that are kept for as long as the unchanging thing that they were worked out from."""

from collections.abc import Callable
from functools import wraps


def remembered[Source, Result](work: Callable[[Source], Result]) -> Callable[[Source], Result]:
    """Like a cached property, for a function that lives outside the source's class."""
    name = f"{work.__module__}.{work.__name__}"

    @wraps(work)
    def recall(source: Source) -> Result:
        kept = source.__dict__
        if name not in kept:
            kept[name] = work(source)
        result: Result = kept[name]
        return result

    return recall
