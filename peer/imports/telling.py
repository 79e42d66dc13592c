"""The report of an import: what became of each row."""

from collections.abc import Iterator

from peer.imports.draft import Draft, Outcome
from peer.imports.reading import Reading
from peer.imports.report import Ambiguous, Candidate, Placed, Report, Was
from peer.ratings.edit import Edit
from peer.ratings.marks import Mark
from peer.ratings.owner import Owner
from peer.ratings.preferences import Chosen


def report_of(reading: Reading, draft: Draft, edit: Edit, new: Owner, chosen: Chosen) -> Report:
    rows = [_placed(outcome, new) for outcome in draft.outcomes]
    ambiguous = [_ambiguous(new.marks[row.item], new) for row in rows if row.match == "ambiguous"]
    outside = [row.title for row in rows if row.match == "outside"]
    fresh = set(new.visits).difference(draft.owner.visits) if edit.visits else set()
    return Report(
        format=reading.format,
        matched=len(rows) - len(outside) - len(ambiguous),
        outside=len(outside),
        ambiguous=len(ambiguous),
        seen=sum(row.state == "seen" for row in rows),
        wanted=sum(row.state == "want" for row in rows),
        changed=sum(map(bool, edit.changes.values())) + len(fresh),
        visits=len(reading.visits) + sum(played.count for played in reading.plays),
        outside_titles=outside,
        ambiguous_rows=ambiguous,
        inexact=[row for row in rows if row.match == "inexact"],
        skipped=reading.skipped,
        preferences=chosen,
        notes=reading.notes,
        rows=[*rows, *_visited(edit, {visit.item for visit in fresh}, new)],
    )


def _ambiguous(mark: Mark, owner: Owner) -> Ambiguous:
    title = owner.shelf(mark.domain).catalog.title
    return Ambiguous(mark.item, mark.title, [Candidate(c, title(c) or c) for c in mark.candidates])


def _placed(outcome: Outcome, new: Owner) -> Placed:
    row, held = outcome.row, outcome.held
    shelf = new.shelf(row.domain)
    placed = Placed(
        row.item,
        outcome.title or row.title or row.item,
        row.domain,
        "outside",
        shelf.catalog.title(row.item),
        row.state,
        row.value,
        row.date,
        outcome.effect,
        Was(held.state, held.value, held.date) if held and outcome.effect != "new" else None,
        shelf.shared_value(row.item),
        row.creator,
    )
    if row.item in shelf.catalog:
        placed.match = "inexact" if outcome.inexact else "exact"
    elif row.item in shelf.marks and shelf.marks[row.item].candidates:
        placed.match = "ambiguous"
    return placed


def _visited(edit: Edit, fresh: set[str], new: Owner) -> Iterator[Placed]:
    domains = {visit.item: visit.domain for visit in edit.visits}
    for item in sorted(domains, key=lambda item: -new.interest[item]):
        shelf = new.shelf(domains[item])
        yield Placed(
            item,
            shelf.visited_as(item).title or item,
            shelf.domain,
            "exact" if item in shelf.catalog else "outside",
            shelf.catalog.title(item),
            "visited",
            new.interest[item],
            None,
            "new" if item in fresh else "same",
            None,
            shelf.shared_value(item),
        )
