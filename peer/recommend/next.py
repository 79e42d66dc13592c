"""Next: what people went on to after the owner's latest items, and what they are rating now.

Three kinds of vote are added: order, trend and taste. Each is silent where its data is missing,
so with neither days nor order this is ridge.
"""

import numpy as np

from peer.profile import EMPTY, Floats, Ints
from peer.recommend import ridge
from peer.recommend.evidence import Credit, Evidence, Recommender, Scores
from peer.recommend.order import OrderVotes
from peer.recommend.tally import Table, Tally
from peer.recommend.timeliness import HALF_LIFE, aged, latest_days, pace, recency, reference_day

# The most that each kind of vote can add, beside 1 for the order.
TASTE_WEIGHT = 0.3
TREND_WEIGHT = 12.0
# A kind whose best item has only so many votes gets half of its weight.
FEW_ORDER_VOTES = 0.1
FEW_TREND_VOTES = 0.33

SPREAD = 5.0
RARITY = 0.35
CONSENSUS = 2.0
EARLIER = 0.4  # what a vote for an earlier item counts, beside one for a later
BACKLOG_ORDER = 400.0  # the order of so many ratings in one day counts half
PROLIFIC = 0.5  # one who cast n fresh votes has each count 1 + n to minus this power
ABSENCE = 30.0  # days; after so long away, the owner's trend counts half
LEAST_TREND = 0.05
FEW_DATED = 6.0  # among so many people with days, one who is far ahead halves the others' votes
WORTH_MENTION = 0.25  # of a say


def what_next(evidence: Evidence) -> Scores:
    taste = ridge.with_favourites(ridge.explain(evidence))
    table = taste.table
    crowds = np.concatenate([EMPTY.days, *(pace(one).crowds for one in table.stack.profiles)])
    order = OrderVotes(
        table, recency(evidence.taste), earlier=EARLIER, spread=SPREAD, rarity=RARITY
    )
    by_order = order.votes / (1 + (crowds / BACKLOG_ORDER) ** 2)
    by_order /= table.best(by_order) + FEW_ORDER_VOTES
    by_trend = _trend(table, crowds)
    scale = TASTE_WEIGHT / taste.best
    tally = Tally(table, by_order + by_trend + scale * taste.say, scale * taste.edition)

    def credit(key: int) -> Credit:
        found, cells = tally.credit(key), tally.backing(key)
        if not len(cells):
            return found
        if by_trend[cells].sum() >= WORTH_MENTION * tally.say[cells].sum():
            found = found._replace(day=min(int(table.stack.days[cells].max()), evidence.today))
        if by_order[cells[0]] >= WORTH_MENTION * tally.say[cells[0]]:
            after, followed = order.source(cells[0])
            found = found._replace(after=after, followed=followed)
        return found

    return tally.scores()._replace(credit=credit)


def _trend(table: Table, crowds: Ints) -> Floats:
    """For each rating, its vote for being recent.

    An owner who has been away has more to catch up on than the last few days, so for them votes
    fade more slowly, and count for less.
    """
    stack, evidence = table.stack, table.evidence
    day = reference_day(stack, evidence.today)
    if not day:
        return np.zeros(len(crowds))
    away = max(day - (pace(evidence.taste).latest or day), 0)
    latest = np.array([pace(profile).latest for profile in stack.profiles], np.int32)
    votes = aged(np.maximum(latest, day)[stack.rows] - stack.days, crowds)
    votes /= (1 + np.bincount(stack.rows, votes)[stack.rows]) ** PROLIFIC
    # Whoever is ahead of the reference day is newer than the rest. Among a few friends that is
    # news, and in a full cache it is one voice, so the rest fade only so far.
    days = latest_days(stack, evidence.today)
    behind = days[0] - np.clip(latest, day, days[0])
    fading = np.maximum(np.exp2(-behind / HALF_LIFE), len(days) / (len(days) + FEW_DATED))
    votes *= (fading * table.weights)[stack.rows]
    weight = TREND_WEIGHT * max(1 / (1 + (away / ABSENCE) ** 2), LEAST_TREND)
    best = table.best(votes)
    agreement = best / (best + FEW_TREND_VOTES * np.sqrt(table.weights.sum()))
    return np.asarray(votes * weight * agreement**CONSENSUS / (best or 1))


RECOMMENDER = Recommender(what_next, lambda evidence: evidence.counted)
