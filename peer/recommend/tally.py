"""Scores that remember where they came from, so that each can be credited and nobody dominates."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from peer.profile import Floats, Indices
from peer.recommend.evidence import Credit, Evidence, Scores

TOP = 10
MAX_PLACES = 3  # of the top ten, for the items that rest on one person
RESTS_ON = 0.75  # an item rests on whoever gave it more than this share of its score
SLIGHT = 0.2  # neighbours of less weight count as one person here,
SLIGHT_TOTAL = 2.0  # unless together they have more than this


class Table:
    """The panel, as one taste meets it."""

    def __init__(self, evidence: Evidence) -> None:
        self.evidence, self.panel = evidence, evidence.panel
        self.neighbors = evidence.panelists  # one for each of the stack's profiles
        self.similarities = np.array([neighbor.similarity for neighbor in self.neighbors])
        self.unknown = ~self.panel.marking(evidence.excluded)  # to the owner
        self.eligible = self.panel.approval * self.unknown  # what each item keeps of its score

    def best(self, votes: Floats) -> float:
        """The highest total among the items that could be recommended."""
        return float((self.panel.total(votes) * self.eligible).max(initial=0))


@dataclass(frozen=True)
class Tally:
    table: Table
    say: Floats  # for each of the neighbours' ratings, what it adds to its item's score
    edition: Floats  # for each item, what the edition adds

    @cached_property
    def totals(self) -> Floats:
        """For each item, its score, or 0 if the owner knows it or there is no case for it."""
        panel = self.table.panel
        backed = self.edition > 0
        backed[panel.columns.compress(panel.liked & (self.say > 0))] = True
        scores = (panel.total(self.say) + self.edition).clip(0)
        return np.asarray(scores * self.table.eligible * backed)

    @property
    def best(self) -> float:
        """The highest score, or 1 if there is none: the scale for votes that are added."""
        return float(self.totals.max(initial=0)) or 1.0

    def scores(self) -> Scores:
        listed = np.flatnonzero(self.totals > 0)
        scores = _shared_out(self.totals[listed], self._rests_on()[listed])
        return Scores(self.table.panel.keys[listed], scores, credit=self.credit)

    def backing(self, key: int) -> Indices:
        """The ratings of those who liked an item and added to its score, the most first."""
        panel = self.table.panel
        cells = (panel.stack.keys == key).nonzero()[0]
        cells = cells[panel.liked[cells] & (self.say[cells] > 0)]
        return np.asarray(cells[(-self.say[cells]).argsort(kind="stable")])

    def credit(self, key: int) -> Credit:
        table, cells = self.table, self.backing(key)
        edition = max(float(self.edition[(table.panel.keys == key).argmax()]), 0)
        people = [table.neighbors[row] for row in table.panel.stack.rows[cells].tolist()]
        return Credit(people, edition / (edition + float(self.say[cells].sum()) or 1))

    def _rests_on(self) -> Indices:
        """For each item, the row of the one person on whom it rests, or -1."""
        panel, say = self.table.panel, self.say.clip(0)
        most = RESTS_ON * (panel.total(say) + self.edition.clip(0))
        people = np.full(len(panel.keys), -1)
        decisive = np.flatnonzero(say > most[panel.columns])
        people[panel.columns[decisive]] = panel.stack.rows[decisive]
        slight = panel.weights < SLIGHT
        if 0 < panel.weights[slight].sum() <= SLIGHT_TOTAL:
            people[panel.total(say * slight[panel.stack.rows]) > most] = len(slight)
        return people


def turns(groups: Indices, merit: Floats) -> Indices:
    """Each element's place within its group, from 0 for the one of most merit."""
    order = np.lexsort((-merit, groups))
    places = np.empty(len(order), np.intp)
    places[order] = np.arange(len(order)) - groups[order].searchsorted(groups[order])
    return places


def _shared_out(scores: Floats, people: Indices) -> Floats:
    """Lower what one person has beyond their places, until the others' items fill the top ten."""
    resting = np.flatnonzero(people >= 0)
    beyond = np.zeros(len(scores), np.bool_)
    beyond[resting] = turns(people[resting], scores[resting]) >= MAX_PLACES
    if not beyond.any():
        return scores
    bar = 0.999 * np.sort(scores[~beyond])[-TOP:][0]
    return np.where(beyond, scores * min(1, bar / scores[beyond].max()), scores)
