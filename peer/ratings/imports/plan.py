"""What importing a file would change. The caller applies all of it or, for a dry run, none."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from peer import limits
from peer.errors import InputError
from peer.profile import Described
from peer.ratings import identity
from peer.ratings.catalog import Catalog
from peer.ratings.edit import Edit, visiting
from peer.ratings.imports import formats
from peer.ratings.imports.sheet import Reading
from peer.ratings.index import Evidence, Match
from peer.ratings.marks import Mark
from peer.ratings.matching import changes_between, combined, follow, free_id, moved, rematch
from peer.ratings.owner import Owner
from peer.ratings.report import Ambiguous, Candidate, Report

_MAX_NAMESAKES = 8  # items remembered for one alias, so that time stays linear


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
    reading = formats.read(data, name, catalog, marks, scale)
    if scale and reading.format != "table":
        raise InputError(f"{name} ({reading.format}) has a scale of its own: leave out --scale")
    if private:
        reading.marks = [replace(m, private=True) if m.value else m for m in reading.marks]
    ledger = _Ledger(marks, catalog)
    if reading.format == "swarmix":
        names = _restore(reading, ledger)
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


class _Ledger:
    """The owner's marks as the file's rows go in."""

    def __init__(self, marks: Mapping[str, Mark], catalog: Catalog) -> None:
        self.marks = dict(marks)
        self.catalog = catalog
        self.entered: dict[str, Mark] = {}  # what the file itself says of each item
        self._bearers: dict[str, list[str]] = defaultdict(list)
        self._maybe_private = {item for m in marks.values() if m.private for item in m.candidates}
        for mark in marks.values():
            self._note_aliases(mark)

    def enter(self, rows: Iterable[Mark]) -> None:
        """The best matches go first, so that a weaker one cannot take a film from its own row."""
        rows = _folded(rows)
        matched = [(self._look_up(row), row) for row in rows]
        for match, row in sorted(matched, key=lambda pair: pair[0].evidence):
            twin = self.twin(row)
            if twin and twin.item not in self.catalog and not twin.settled:
                known = combined(twin, row).described._replace(item=row.item)
                if known.aliases != row.aliases:  # the twin may know an id that the row lacks
                    match = self.catalog.look_up(known)
            if not row.aliases:
                known_there = self.catalog.get(row.item)
                self.put(moved(row, known_there) if known_there else row)
            elif twin and (twin.settled or (twin.item in self.catalog and not match.sure)):
                self.put(replace(row, item=twin.item, title=twin.title))
            elif match.sure and not self._taken(match, row, twin):
                self.put(moved(row, self.catalog[match.sure]), twin)
            elif twin and twin.item not in self.catalog:
                title = twin.title or row.title
                self.put(replace(row, item=twin.item, title=title, candidates=match.items))
            else:
                bare = row.item in self.marks and not self.marks[row.item].aliases
                names = (row.item, *row.aliases)
                item = row.item if bare else free_id(names, self.marks, self.catalog)
                self.put(replace(row, item=item, candidates=match.items))

    def _look_up(self, row: Mark) -> Match:
        if not row.aliases:
            return Match((row.item,), Evidence.OUTSIDE_ID)
        return self.catalog.look_up(row.described)

    def _taken(self, match: Match, row: Mark, twin: Mark | None) -> bool:
        """Whether another item has the match already, in this file or from an earlier one."""
        if twin and twin.candidates == match.items and match.items[0] in self.marks:
            return True
        other = self.entered.get(match.items[0])
        return other is not None and (match.evidence > Evidence.TITLE or _distinct(row, other))

    def twin(self, row: Mark) -> Mark | None:
        """The owner's mark for the same item, by a shared alias.

        A title shared with a catalog item proves nothing, since the catalog may have two of it.
        """
        ids = identity.ids_of(row.aliases)
        for alias in row.aliases:
            for mark in filter(None, map(self.marks.get, self._bearers.get(alias, ()))):
                if (
                    (identity.is_id(alias) or mark.settled or mark.item not in self.catalog)
                    and not identity.contradict(ids, identity.ids_of(mark.aliases))
                    and not (mark.item in self.entered and _distinct(row, self.entered[mark.item]))
                ):
                    return mark
        return None

    def put(self, row: Mark, twin: Mark | None = None) -> None:
        """A twin outside the catalog comes along, so that its rating and privacy are kept."""
        old = self.marks.get(row.item)
        if old is None and row.value and row.item in self._maybe_private:
            row = replace(row, private=True)
        if twin and twin.item not in self.catalog and twin.item != row.item:
            old = combined(self.marks.pop(twin.item), old) if old else self.marks.pop(twin.item)
            self.entered.pop(twin.item, None)
        self.entered[row.item] = combined(self.entered.get(row.item), row)
        self.marks[row.item] = combined(old, row)
        self._note_aliases(self.marks[row.item])

    def _note_aliases(self, mark: Mark) -> None:
        for alias in mark.aliases:
            bearers = self._bearers[alias]
            if mark.item not in bearers and len(bearers) < _MAX_NAMESAKES:
                bearers.append(mark.item)


def _distinct(one: Mark, other: Mark) -> bool:
    """Within one file, even two ids of editions or pages mean two films."""
    ours, theirs = (identity.ids_of(mark.aliases, editions=True) for mark in (one, other))
    return identity.contradict(ours, theirs) and not identity.is_book(one.aliases)


def _folded(rows: Iterable[Mark]) -> list[Mark]:
    """One row for each item that the file names, under the same aliases, more than once."""
    ledger = _Ledger({}, Catalog())
    for row in rows:
        twin = ledger.twin(row)
        ledger.put(replace(row, item=twin.item) if twin else row)
    return list(ledger.marks.values())


def _restore(reading: Reading, ledger: _Ledger) -> dict[str, Described]:
    """Enter an export, whose ids may be another catalog's, and say what its visits' ids mean."""
    saved = {mark.item: mark for mark in reading.marks}
    placed = rematch(saved, ledger.catalog)
    marks = {mark.item: mark for mark in placed.values()}
    twins = {
        item: twin
        for item, mark in marks.items()
        if item not in ledger.marks and (twin := ledger.twin(mark)) and twin.item not in marks
    }
    names = {}
    for item, mark in marks.items():
        twin = twins.get(item)
        if twin and item not in ledger.catalog:
            mark = replace(mark, item=twin.item, title=twin.title, candidates=twin.candidates)
        elif item in ledger.marks and ledger.marks[item].settled:
            mark = replace(mark, candidates=())
        ledger.put(mark, twin if twin and twin.item in ledger.marks else None)
        names[item] = mark.item
    restored = {old: ledger.marks[names[mark.item]] for old, mark in placed.items()}
    items = dict.fromkeys(visit.item for visit in reading.visits)
    visited = (reading.visited.get(item) or Described(item) for item in items)
    return follow(visited, restored, ledger.catalog)


def _report(
    reading: Reading, ledger: _Ledger, changed: int, preferences: dict[str, str | bool]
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
