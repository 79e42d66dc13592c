"""Entering Swarmix's own export, whose ids may be another catalog's."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from peer.imports.ledger import Ledger
from peer.items import naming
from peer.items.described import Described
from peer.ratings.marks import Mark
from peer.ratings.matching import follow, rematch
from peer.ratings.shelf import Shelf


def restore(
    rows: Iterable[Mark], visited: Sequence[Described], ledger: Ledger, shelf: Shelf
) -> dict[str, Described]:
    """Enter one domain's marks, and say what its visited ids mean here."""
    saved = {mark.item: mark for mark in rows}
    placed = rematch(saved, ledger.catalog)
    marks = {mark.item: mark for mark in placed.values()}
    taken = {
        item
        for item, mark in marks.items()
        if item in ledger.foreign or _means_another(mark.described, ledger.marks.get(item))
    }
    twins = {
        item: twin
        for item, mark in marks.items()
        if (item not in ledger.marks or item in taken)
        and (twin := ledger.twin(mark))
        and twin.item not in marks
    }
    names = {}
    for item, mark in marks.items():
        twin = twins.get(item)
        if twin and item not in ledger.catalog:
            mark = replace(mark, item=twin.item, title=twin.title, candidates=twin.candidates)
        elif item in taken:
            aliases = naming.aliases_of(mark.described)
            mark = replace(mark, item=ledger.free_id(aliases or (item,), marks), aliases=aliases)
        elif item in ledger.before:
            mark = replace(mark, candidates=ledger.before[item].candidates)
        names[item] = ledger.put(mark, twin if twin and twin.item in ledger.marks else None).item
    restored = {old: ledger.marks[names[mark.item]] for old, mark in placed.items()}
    followed = follow(visited, restored, ledger.catalog)
    for item, known in followed.items():
        holder = ledger.marks.get(known.item) or shelf.visited.get(known.item)
        if _means_another(known, holder):
            followed[item] = naming.describe(known.title, known.aliases, domain=shelf.domain)
        elif known.item in ledger.foreign:
            followed[item] = known._replace(item=naming.id_from(known.item, shelf.domain))
        elif known.item in shelf.visited:
            followed[item] = shelf.visited[known.item]
    # Visits that this peer has under the same name are these, and must not count twice.
    return followed | {k.item: k for k in visited if shelf.visited.get(k.item) == k}


def _means_another(known: Described, holder: Mark | Described | None) -> bool:
    """With no catalog to say which is right, one id can have come from two."""
    if holder is None or not naming.aliases_of(known):
        return False
    return not naming.same_meaning(known, Described(holder.item, holder.title, holder.aliases))
