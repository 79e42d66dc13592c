"""A step of the owner's history: what it takes to put one edit back."""

from collections.abc import Iterable

import msgspec

from peer.items.described import Described
from peer.ratings.interest import Visit
from peer.ratings.marks import Changes
from peer.ratings.owner import Owner, Preferences

MAX_STEPS = 20  # that the owner can take back, one after another
ALL_STEPS = 1 << 62


class Step(msgspec.Struct, frozen=True, omit_defaults=True):
    """A step with no name is not the owner's, but a catalog's matching of their marks.

    It is put back along with the named step before it, whose ids it may have changed.
    """

    name: str = ""
    marks: Changes = {}  # as they were
    removed: Changes = {}
    visits_added: list[Visit] = []
    visits_dropped: list[Visit] = []
    visited: list[Described] = []  # as they were, of those that changed
    preferences: tuple[Preferences, Preferences] | None = None  # before and after
    catalogs: dict[str, int] = {}  # their sizes, which show whether one has grown since


def step_between(
    old: Owner, new: Owner, name: str, marks: Iterable[str], removed: Iterable[str]
) -> Step | None:
    """None if nothing changed. Only the marks and removals of the given items are compared."""
    before, after = (set(o.visits if new.visits is not old.visits else ()) for o in (old, new))
    step = Step(
        name,
        {i: old.marks.get(i) for i in marks if old.marks.get(i) != new.marks.get(i)},
        {i: old.removed.get(i) for i in removed if old.removed.get(i) != new.removed.get(i)},
        list(after - before),
        list(before - after),
        [known for item, known in old.visited.items() if new.visited.get(item) != known],
        None if old.preferences == new.preferences else (old.preferences, new.preferences),
    )
    sizes = {domain: len(catalog) for domain, catalog in old.catalogs.items()}
    return None if step == Step(name) else msgspec.structs.replace(step, catalogs=sizes)
