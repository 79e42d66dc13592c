"""Taking back the owner's last edit."""

from collections.abc import Sequence
from dataclasses import replace

from msgspec.structs import asdict

from peer.errors import InputError
from peer.ratings.edit import Edit, under
from peer.ratings.matching import changes_between
from peer.ratings.owner import Owner
from peer.ratings.step import Step, step_between


def undo(owner: Owner, steps: Sequence[Step], now: float) -> Edit:
    """`steps` go back from the latest to the latest with a name."""
    if not steps:
        raise InputError("There is nothing to undo.")
    earlier = owner
    for step in steps:
        earlier = _putting_back(step, earlier).applied(earlier, now)
    # The marks that come back may be from before a catalog.
    new = earlier
    for domain, catalog in owner.catalogs.items():
        if len(steps) > 1 or steps[-1].catalogs.get(domain) != len(catalog):
            new = under(new, domain, catalog).applied(new, now)
    return Edit(
        changes_between(owner.marks, new.marks),
        new.visits,
        new.visited,
        clear_visits=True,
        preferences=new.preferences,
        removed=changes_between(owner.removed, new.removed),
        drop_steps=len(steps),
        step=step_between(earlier, new, "", {*earlier.marks, *new.marks}, ()),
    )


def _putting_back(step: Step, owner: Owner) -> Edit:
    edit = Edit(step.marks, removed=step.removed)
    if step.visits_added or step.visits_dropped or step.visited:
        added = set(step.visits_added)
        visits = [*(visit for visit in owner.visits if visit not in added), *step.visits_dropped]
        known = {**owner.visited, **{known.item: known for known in step.visited}}
        visited = {visit.item: known[visit.item] for visit in visits if visit.item in known}
        edit = replace(edit, visits=visits, visited=visited, clear_visits=True)
    if step.preferences:
        before, after = map(asdict, step.preferences)
        # What the owner has chosen since then stays.
        current = asdict(owner.preferences)
        edit = edit.preferring(owner, {k: v for k, v in before.items() if current[k] == after[k]})
    return edit
