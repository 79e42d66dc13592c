"""What importing a file would change. The caller applies all of it or, for a dry run, none."""

from typing import NamedTuple

from msgspec.structs import replace

from peer import limits
from peer.errors import InputError
from peer.imports import formats
from peer.imports.ledger import Ledger
from peer.imports.reading import File, Options, Reading
from peer.imports.report import Ambiguous, Candidate, Report
from peer.items import naming
from peer.items.described import Described
from peer.ratings.edit import Edit, visiting
from peer.ratings.marks import Mark
from peer.ratings.matching import changes_between, follow, free_id, rematch
from peer.ratings.owner import Owner


class Plan(NamedTuple):
    edit: Edit
    report: Report


def plan_import(
    data: bytes,
    name: str,
    owner: Owner,
    *,
    private: bool = False,
    scale: tuple[float, float] | None = None,
) -> Plan:
    """`private` applies to the file's ratings, and `scale` to a plain table's."""
    marks, catalog = owner.marks, owner.catalog
    reading = formats.read([File(name, data)], Options(scale=scale), owner)
    if private and reading.visits and owner.preferences.share_interest:
        raise InputError(
            f"{name} holds visits, and this peer shares what it derives from all its visits. To"
            " keep them private, first run `swarmix prefer --no-share-interest`"
        )
    if private:
        reading.marks = [replace(m, private=True) if m.value else m for m in reading.marks]
    ledger = Ledger(marks, catalog)
    if reading.format == "swarmix":
        names = _restore(reading, ledger, owner)
    else:
        ledger.enter(reading.marks)
        names = visiting(owner, reading.visits)
    if len(ledger.marks) > limits.MAX_RATINGS:
        raise InputError(f"{name} would make more than the {limits.MAX_RATINGS:,} ratings allowed")
    changes = changes_between(marks, ledger.marks)
    preferences = reading.preferences.chosen
    if private or owner.visits:  # a file must not share what this peer keeps private
        preferences.pop("share_interest", None)
    edit = Edit(changes).logging(reading.visits, names).preferring(owner, preferences)
    changed = sum(map(bool, changes.values())) + len(set(edit.visits).difference(owner.visits))
    return Plan(edit, _report(reading, ledger, changed, preferences))


def _restore(reading: Reading, ledger: Ledger, owner: Owner) -> dict[str, Described]:
    """Enter an export, whose ids may be another catalog's, and say what its visits' ids mean."""
    saved = {mark.item: mark for mark in reading.marks}
    placed = rematch(saved, ledger.catalog)
    marks = {mark.item: mark for mark in placed.values()}
    taken = {i for i, mark in marks.items() if _means_another(mark.described, ledger.marks.get(i))}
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
            mark = replace(mark, item=free_id(aliases, ledger.marks, marks), aliases=aliases)
        elif item in ledger.marks and ledger.marks[item].settled:
            mark = replace(mark, candidates=())
        names[item] = ledger.put(mark, twin if twin and twin.item in ledger.marks else None).item
    restored = {old: ledger.marks[names[mark.item]] for old, mark in placed.items()}
    items = dict.fromkeys(visit.item for visit in reading.visits)
    visited = (reading.visited.get(item) or Described(item) for item in items)
    followed = follow(visited, restored, ledger.catalog)
    for item, known in followed.items():
        if _means_another(known, ledger.marks.get(known.item) or owner.visited.get(known.item)):
            followed[item] = naming.describe(known.title, known.aliases)
    return followed


def _means_another(known: Described, holder: Mark | Described | None) -> bool:
    """With no catalog to say which is right, one id can have come from two."""
    if holder is None or not naming.aliases_of(known):
        return False
    return not naming.same_meaning(known, Described(holder.item, holder.title, holder.aliases))


def _report(
    reading: Reading, ledger: Ledger, changed: int, preferences: dict[str, str | bool]
) -> Report:
    catalog = ledger.catalog
    marks = [ledger.marks[item] for item in ledger.entered]
    outside = [m.title or m.item for m in marks if m.item not in catalog and not m.candidates]
    ambiguous = [
        Ambiguous(m.item, m.title, [Candidate(c, catalog.title(c) or c) for c in m.candidates])
        for m in marks
        if m.candidates
    ]
    return Report(
        format=reading.format,
        matched=len(marks) - len(outside) - len(ambiguous),
        outside=len(outside),
        ambiguous=len(ambiguous),
        seen=sum(row.state == "seen" for row in ledger.entered.values()),
        changed=changed,
        visits=len(reading.visits),
        outside_titles=outside,
        ambiguous_rows=ambiguous,
        skipped=reading.skipped,
        preferences=preferences,
    )
