"""What the papers claim in words, each with a rule that the measurements can fail."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bootstrap.lab.frac_evaluation import PAPER_SIZES
from bootstrap.lab.study import EARLY, SIDE_BY_SIDE, Series, Study
from peer.profile import Floats


class Verdict(NamedTuple):
    held: bool | np.bool_ | None  # None where the run is too small to tell
    evidence: str

    @property
    def word(self) -> str:
        if self.held is None:
            return "not testable"
        return "held" if self.held else "not held"

    def untestable(self, why: str) -> Verdict:
        return Verdict(None, f"{self.evidence}; {why}")


Judge = Callable[[Study, str], Verdict]
FRAC = ("FRAC",)
_FEWEST_HITS = 20  # with fewer, a single hit is more than a rule's margin of 5%


class Claim(NamedTuple):
    section: str
    says: str
    rule: str
    subjects: tuple[str, ...]  # the protocols or methods that it is judged for
    judge: Judge


CLAIMS: list[Claim] = []


def _claim(
    section: str, says: str, rule: str, subjects: tuple[str, ...] = SIDE_BY_SIDE
) -> Callable[[Judge], None]:
    return lambda judge: CLAIMS.append(Claim(section, says, rule, subjects, judge))


def _given_time(study: Study, verdict: Verdict) -> Verdict:
    """A short run can show that something was reached, but not that it never will be."""
    if verdict.held or study.cycles > EARLY:
        return verdict
    return verdict.untestable(f"needs over {EARLY} cycles")


def _given_hits(study: Study, protocol: str, verdict: Verdict, share: float = 1) -> Verdict:
    """`share` is that of the peers who are counted."""
    counted = share * len(study.data.users) * len(study.seeds)
    hits = round(counted * study.central(protocol, "hit_rate"))
    if hits >= _FEWEST_HITS:
        return verdict
    return verdict.untestable(f"needs {_FEWEST_HITS} hits, and a server would have {hits}")


@_claim(
    "6.1",
    "Neighbourhood similarity improves on every cycle",
    "It ends above its start, and no cycle lowers it by over 0.1% of the central value",
)
def _improves(study: Study, protocol: str) -> Verdict:
    cosine = study.curve(protocol, "cosine").mean
    fall = np.max(cosine[:-1] - cosine[1:], initial=0)
    held = cosine[-1] > cosine[0] and fall <= 0.001 * study.central(protocol, "cosine")
    return Verdict(held, f"{cosine[0]:.3f} to {cosine[-1]:.3f}; worst fall {fall:.4f}")


def _near_central(study: Study, protocol: str, measure: str) -> Verdict:
    last, central = study.curve(protocol, measure).mean[-1], study.central(protocol, measure)
    return _given_time(study, Verdict(last >= 0.95 * central, f"{last:.3f} against {central:.3f}"))


@_claim("6.1", "It converges close to the central value", "It ends at 95% of that or more")
def _converges(study: Study, protocol: str) -> Verdict:
    return _near_central(study, protocol, "cosine")


@_claim(
    "6.1",
    "Its variance decreases over time, once the caches have filled",
    "It ends at least a tenth below its peak",
)
def _steadies(study: Study, protocol: str) -> Verdict:
    variance = study.curve(protocol, "cosine_variance").mean
    peak, last = variance.max(), variance[-1]
    return _given_time(study, Verdict(last <= 0.9 * peak, f"peak {peak:.4f}, last {last:.4f}"))


@_claim("6.2", "The hit rate improves over time", "It ends above its value after the first cycle")
def _hits_more(study: Study, protocol: str) -> Verdict:
    hit_rate = study.curve(protocol, "hit_rate").mean
    verdict = Verdict(hit_rate[-1] > hit_rate[0], f"{hit_rate[0]:.3f} to {hit_rate[-1]:.3f}")
    return _given_hits(study, protocol, verdict)


@_claim("6.2", "It nearly equals the central server's", "It ends at 95% of that or more")
def _hits_as_well(study: Study, protocol: str) -> Verdict:
    return _given_hits(study, protocol, _near_central(study, protocol, "hit_rate"))


def _keeps(study: Study, protocol: str, after: Series, owed: Floats) -> Verdict:
    kept = np.divide(after.mean, owed, out=np.ones_like(owed), where=owed > 0).min()
    verdict = Verdict(kept >= 0.9, f"at worst {kept:.0%}")
    return _given_hits(study, protocol, verdict, 1 - after.x.max())


@_claim(
    "6.3",
    "Failures cost little more than the failed peers' own hits",
    "At every share lost, all peers' hit rate reaches 90% of the undisturbed × (1 - share)",
)
def _withstands_failures(study: Study, protocol: str) -> Verdict:
    after, undisturbed = study.losses(protocol, "failures"), study.curve(protocol, "hit_rate")
    return _keeps(study, protocol, after, (1 - after.x) * undisturbed.mean[-1])


@_claim(
    "6.3",
    "Recommendations withstand leavings",
    "At every share lost, those who remain keep 90% of the hit rate that they have undisturbed",
)
def _withstands_leavings(study: Study, protocol: str) -> Verdict:
    before = study.losses(protocol, "same_peers_undisturbed").mean
    return _keeps(study, protocol, study.losses(protocol, "leavings"), before)


@_claim(
    "6.4",
    "Failures do not partition the overlay",
    "At every share lost, caches link 95% of those who remain into one component",
)
def _holds_together(study: Study, protocol: str) -> Verdict:
    linked = study.losses(protocol, "connected").mean.min()
    return Verdict(linked >= 0.95, f"at worst {linked:.1%}")


def _final(study: Study, protocol: str, *measures: str) -> list[float]:
    return [study.curve(protocol, measure, "overlay").mean[-1] for measure in measures]


@_claim(
    "6.4",
    "Paths are short",
    "The overlay ends connected, with paths at most twice as long as a random graph's",
)
def _short(study: Study, protocol: str) -> Verdict:
    own, random, linked = _final(study, protocol, "path_length", "random_path_length", "connected")
    evidence = f"{own:.2f} against {random:.2f}; {linked:.1%} connected"
    return Verdict(linked == 1 and own <= 2 * random, evidence)


@_claim("6.4", "Clustering is high", "It ends at five times a random graph's or more")
def _clustered(study: Study, protocol: str) -> Verdict:
    own, random = _final(study, protocol, "clustering", "random_clustering")
    verdict = Verdict(own >= 5 * random, f"{own:.3f} against {random:.3f}")
    if 5 * random > 1:
        return verdict.untestable("too few peers, since no graph exceeds 1")
    return verdict


@_claim(
    "6.4",
    "Both converge within a few cycles",
    f"From cycle {EARLY} on, in a longer run, both stay within a tenth of their last values",
)
def _settles(study: Study, protocol: str) -> Verdict:
    since = 1
    for measure in ("path_length", "clustering"):
        cycles, values, _ = study.curve(protocol, measure, "overlay")
        astray = np.abs(values - values[-1]) > 0.1 * values[-1]
        since = cycles[1:][astray[:-1]].max(initial=since)
    verdict = Verdict(since <= EARLY, f"from cycle {since}")
    return verdict if study.cycles > EARLY else verdict.untestable(f"needs over {EARLY} cycles")


@_claim(
    "assumed",
    "No peer is overloaded",
    "The busiest peer answers at most four times as many exchanges as the mean",
)
def _fair(study: Study, protocol: str) -> Verdict:
    busiest = study.load(protocol).mean[0]
    return Verdict(busiest <= 4, f"{busiest:.1f} times the mean")


def _errs_like(study: Study, method: str, rival: str, slack: float) -> Verdict:
    own, other = (study.series("mae", "method", "mae", method=m).mean[0] for m in (method, rival))
    return Verdict(own <= (1 + slack) * other, f"{own:.3f} against {other:.3f}")


@_claim("4.2", "FRAC predicts as well as CorrCF", "Its error is at most 2% higher", FRAC)
def _as_well(study: Study, method: str) -> Verdict:
    return _errs_like(study, method, "CorrCF", 0.02)


@_claim("4.2", "FRAC is not far from Item-Item", "Its error is at most 10% higher", FRAC)
def _not_far(study: Study, method: str) -> Verdict:
    return _errs_like(study, method, "Item-Item", 0.1)


@_claim("4.1", "FRAC is faster than CorrCF", "It takes less time at every size", FRAC)
def _faster(study: Study, method: str) -> Verdict:
    fewest = min(users for users, _ in PAPER_SIZES)
    rows = [row for row in study.tables["timings"] if row["users"] >= fewest]
    if not rows:
        return Verdict(None, f"needs {fewest} timed users, the paper's fewest")
    own, other = (
        np.array([row["seconds"] for row in rows if row["method"] == name])
        for name in (method, "CorrCF")
    )
    return Verdict((own < other).all(), f"at {(own < other).sum()} of {len(own)} sizes")
