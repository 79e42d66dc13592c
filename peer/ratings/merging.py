"""The owner's word on which item a mark means: settling, merging, renaming, and parting again."""

import dataclasses
from typing import NamedTuple

from msgspec.structs import replace

from peer.errors import InputError
from peer.items import naming
from peer.items.described import Described
from peer.ratings import matching
from peer.ratings.edit import Edit
from peer.ratings.marks import STRENGTH, Changes, Mark, after, combined, moved, saying
from peer.ratings.owner import Owner
from peer.ratings.shelf import Shelf


class Outcome(NamedTuple):
    edit: Edit
    item: str  # under which the mark now stands
    dropped: Mark | None = None  # the rating that gave way, if two met


def settle(owner: Owner, item: str, chosen: str | None) -> Outcome:
    """The mark means a catalog item or another of the owner's; with None, no catalog item."""
    mark, shelf = _held(owner, item)
    is_merge = chosen not in (None, item, *mark.candidates)
    name = f"the {'merging' if is_merge else 'settling'} of {mark.title or item}"
    changes: Changes = {item: None}
    if mark.guess and chosen != item:
        changes[item], mark = _parted(mark, shelf)
    elif chosen is None and item in shelf.catalog:
        raise InputError(f"{item!r} is the catalog's own item, so there is no match to take back.")
    mark = replace(mark, candidates=(), settled=True, guess=None)
    if chosen is None or chosen == item:
        return Outcome(Edit(changes | {mark.item: mark}, name=name), mark.item)
    there = shelf.marks.get(chosen)
    known = shelf.catalog.get(chosen) or (there and there.described)
    if not known:
        listed = " or ".join(filter(shelf.catalog.__contains__, shelf.marks[item].candidates))
        advice = f": choose {listed}" if listed else ". For a friend's, use `swarmix rename`"
        raise InputError(
            f"{chosen!r} is not an id among your {shelf.domain} or the catalog's{advice}"
        )
    return _joined(owner, item, Edit(changes, name=name), moved(mark, known), there)


def rename(owner: Owner, item: str, title: str) -> Outcome:
    """Give an item outside the catalog another title. If that names an item, the two merge."""
    mark, shelf = _held(owner, item)
    if item in shelf.catalog:
        raise InputError(f"{mark.title or item} has its title from the swarm's catalog.")
    ids = [alias for alias in mark.aliases if naming.is_id(alias)]
    known = naming.describe(title, ids, domain=mark.domain, creator=mark.creator)
    edit = Edit({item: None}, name=f"the renaming of {mark.title or item}")
    # Where two merge, the old aliases stay, so that the file with the old title still finds it.
    both = replace(mark, title=known.title, aliases=naming.joined(known.aliases, mark.aliases))
    match = shelf.catalog.look_up(known)
    if match.sure:
        new = moved(replace(both, settled=True), shelf.catalog[match.sure])
        return _joined(owner, item, edit, new, shelf.marks.get(match.sure))
    others = {other: its for other, its in shelf.marks.items() if other != item}
    for there in dataclasses.replace(shelf, marks=others).marks_of(known):
        if there.item not in shelf.catalog:
            return _joined(owner, item, edit, moved(both, there.described), there)
    # Otherwise friends must no longer take it for the item with the old title.
    new = replace(both, aliases=known.aliases, candidates=match.items, settled=False)
    lost = tuple(alias for alias in mark.aliases if alias not in known.aliases)
    if item in [naming.id_from(alias, mark.domain) for alias in lost]:
        new = replace(new, item=matching.free_id(known.aliases, mark.domain, owner.marks))
        edit = dataclasses.replace(edit, removed={item: mark})
    elif lost:  # the id stays, but a file with the old title alone must not make the item again
        old_id = matching.free_id(lost, mark.domain, owner.marks, owner.removed)
        edit = dataclasses.replace(edit, removed={old_id: replace(mark, item=old_id, aliases=lost)})
    return _joined(owner, item, edit, new, None)


def _held(owner: Owner, item: str) -> tuple[Mark, Shelf]:
    if item not in owner.marks:
        raise InputError(f"{item!r} is not one of your items. `swarmix ratings` lists them.")
    return owner.marks[item], owner.shelf(owner.marks[item].domain)


def _parted(mark: Mark, shelf: Shelf) -> tuple[Mark | None, Mark]:
    """The catalog item's mark and the other, as before an inexact match made one of them."""
    assert mark.guess
    entered, displaced = mark.guess.entered, mark.guess.displaced
    aliases = naming.aliases_of(naming.worded(entered.described))
    taken = shelf.marks, shelf.catalog
    item = entered.item
    if any(item in ids for ids in taken):
        item = matching.free_id(aliases, shelf.domain, *taken)
    entered = replace(entered, item=item, private=entered.private or mark.private)
    if displaced:
        displaced = replace(displaced, item=mark.item, private=displaced.private or mark.private)
    return displaced, entered


def _joined(owner: Owner, old_id: str, edit: Edit, mark: Mark, there: Mark | None) -> Outcome:
    """The edit with a mark under its new id. Of two ratings the newer stays, else the mark's."""
    dropped = None
    new = combined(there, mark)
    if there:
        equal = STRENGTH[there.state] == STRENGTH[mark.state]
        if equal and there.as_of and mark.as_of and there.as_of > mark.as_of:
            new = saying(new, there)
        new = after(new, there, mark)
        dropped = next((old for old in (there, mark) if old.value not in (None, new.value)), None)
    catalog = owner.shelf(mark.domain).catalog
    outside = new.item not in catalog
    if there and outside and old_id not in catalog:
        # That two are one does not say which of a catalog's items they are.
        new = replace(new, settled=there.settled, candidates=there.candidates)
    if gone := owner.removed.get(new.item):
        new = after(new, gone)
    # Its visits go along, unless that would show others a choice that is private.
    follows = new.is_public and edit.changes[old_id] is None
    names: dict[str, Described] = {old_id: new.described} if follows else {}
    edit = dataclasses.replace(edit, changes=edit.changes | {new.item: new}).renaming(owner, names)
    old = owner.marks[old_id]
    if new.item != old_id and not old.guess and (outside or old_id.isdecimal() or not old.aliases):
        # No alias may lead from this id to the new one, and an old file would make the item again.
        edit = dataclasses.replace(edit, removed={old_id: old})
    return Outcome(edit, new.item, dropped)
