"""The changes that a file's rows make, in each of their domains."""

import dataclasses
from collections import defaultdict
from typing import NamedTuple

from msgspec.structs import replace

from peer.imports import newer
from peer.imports.ledger import Ledger
from peer.imports.reading import Played, Reading
from peer.imports.report import Effect
from peer.imports.restore import restore
from peer.items.described import Described
from peer.items.domains import FILMS
from peer.ratings import days
from peer.ratings.edit import Edit, visiting
from peer.ratings.interest import Visit
from peer.ratings.marks import Changes, Guess, Mark
from peer.ratings.matching import rematch
from peer.ratings.owner import Owner

_FAVORITE_SHARE = 0.2  # a history marks no favourites, so its most played items stand for them


class Outcome(NamedTuple):
    row: Mark  # what the file says, under the id that the item has here
    title: str  # as the file has it
    held: Mark | None
    effect: Effect
    inexact: bool


class Draft:
    """An import's changes, worked out one domain after another."""

    def __init__(self, owner: Owner, now: float, overwrite: bool) -> None:
        self.owner = owner
        self.outcomes: list[Outcome] = []
        self._now = now
        self._overwrite = overwrite
        self._changes: Changes = {}
        self._removed: Changes = {}

    def enter(self, rows: list[Mark], reading: Reading) -> Edit:
        by_domain = defaultdict(list)
        for row in rows:
            row = self._in_its_domain(row)
            by_domain[row.domain].append(row)
        for domain, its_rows in by_domain.items():
            ledger = self._ledger(domain)
            ledger.enter(its_rows)
            self._close(ledger)
        described = {played.known.item: played.known for played in reading.plays}
        edit = visiting(self.owner, [*reading.visits, *_spans(reading.plays)], described)
        return dataclasses.replace(edit, changes=self._changes, removed=self._removed)

    def restore(self, rows: list[Mark], reading: Reading) -> Edit:
        names: dict[str, Described] = {}
        for domain in sorted({*(row.domain for row in rows), *(v.domain for v in reading.visits)}):
            ledger = self._ledger(domain)
            items = dict.fromkeys(visit.item for visit in reading.visits if visit.domain == domain)
            visited = [reading.visited.get(item) or Described(item) for item in items]
            marks = (row for row in rows if row.domain == domain)
            names |= restore(marks, visited, ledger, self.owner.shelf(domain))
            self._close(ledger)
        return Edit(self._changes, removed=self._removed).logging(reading.visits, names)

    def _in_its_domain(self, row: Mark) -> Mark:
        """For a row whose id is that of an item in another domain."""
        held = self.owner.marks.get(row.item)
        if held and held.domain == FILMS != row.domain and row.item.startswith("imdb:"):
            if row.item not in self.owner.interest:  # such as a series, once taken for a film
                self._changes[row.item] = replace(held, domain=row.domain, candidates=())
                return row
        elif row.title and not row.item.startswith(("imdb:", f"{self.owner.domain_of(row.item)}:")):
            return row  # the ledger gives it a free id
        domain, item = self.owner.id_in(row.domain, row.item)
        return replace(row, domain=domain, item=item)

    def _ledger(self, domain: str) -> Ledger:
        owner = Edit(self._changes).applied(self.owner, self._now)
        shelf = owner.shelf(domain)
        removed = {item: mark for item, mark in owner.removed.items() if mark.domain == domain}
        # A removal holds under its own id, and under the one that the catalog has for it now.
        gone = {item: mark for item, mark in removed.items() if not item.isdecimal()}
        gone |= {mark.item: mark for mark in rematch(removed, shelf.catalog).values()}
        return Ledger(shelf.marks, shelf.catalog, gone, _Foreign(owner, domain))

    def _close(self, ledger: Ledger) -> None:
        """Decide between each item's row and what the owner had."""
        today = days.day_at(self._now)
        for item in filter(ledger.entered.__contains__, ledger.rows | ledger.entered):
            row = ledger.entered[item]
            held, removed = ledger.held(item)
            effect = newer.effect_of(row, held, removed=removed, overwrite=self._overwrite)
            typed = ledger.inexact.get(item)
            self.outcomes.append(
                Outcome(row, ledger.rows.get(item, row).title, held, effect, bool(typed))
            )
            if effect == "removed":
                continue
            mark = newer.updated(ledger.marks[item], row, held, effect, today)
            live = None if removed else held
            guess = live.guess if live and effect in ("same", "older") else row.guess
            mark = replace(mark, guess=guess)
            if typed and mark != live:
                displaced = live.guess.displaced if live and live.guess else live
                mark = replace(mark, guess=Guess(typed, displaced))
            if mark != ledger.before.get(item):
                self._changes[item] = mark
                if item in self.owner.removed:
                    self._removed[item] = None
        self._changes |= dict.fromkeys(ledger.before.keys() - ledger.marks.keys())


def _spans(plays: list[Played]) -> list[Visit]:
    """Each play is a visit that heard the item whole, so all have the same duration."""
    counts = sorted((played.count for played in plays), reverse=True)
    usual = counts[int(len(counts) * _FAVORITE_SHARE)] if counts else 0
    return [
        Visit(
            p.known.item,
            p.last,
            1.0,
            1.0,
            p.count > usual,
            domain=p.domain,
            count=p.count,
            first=p.first,
        )
        for p in plays
    ]


@dataclasses.dataclass
class _Foreign:
    """The ids that belong to other domains."""

    owner: Owner
    domain: str

    def __contains__(self, item: object) -> bool:
        return self.owner.domain_of(str(item)) not in (None, self.domain)
