"""The targets. A section names the runs that it needs, and makes rows of their results."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from bootstrap.lab.baselines import EASE, RECENT_EASE, TREND, best
from bootstrap.lab.hits.runs import Answer, Result, Run
from bootstrap.lab.targets import row
from bootstrap.lab.verdicts import Row
from peer.gossip.settings import Settings

TWEETS, ML_100K, ML_SMALL = "movietweetings-100k", "ml-100k", "ml-latest-small"
NEXT: Answer = "next", False
RIDGE: Answer = "ridge", False
VOTES: Answer = "most-frequent", False
NEXT_WITH: Answer = "next", True
RIDGE_WITH: Answer = "ridge", True

# The hit rate of release 0.1.0's ridge, measured once with its own code on the runs of `friends`.
FIRST_RELEASE_AMONG_FRIENDS = 0.059


class Section(NamedTuple):
    runs: Sequence[Run]
    rows: Callable[[Sequence[Result]], Iterator[Row]]


def _hit_rate(results: Sequence[Result], answer: Answer) -> float:
    return float(np.mean([result.lists[answer].hit_rate for result in results]))


def _central(results: Sequence[Result], name: str) -> float:
    return best([result.baselines for result in results])[name].quality.hit_rate


def _figures(title: str, results: Sequence[Result]) -> Iterator[Row]:
    yield Row(title, "hit rate; NDCG; coverage")
    for method, published in results[0].lists:
        means = np.mean([result.lists[method, published] for result in results], axis=0)
        yield Row(f"  {method}, {'with an' if published else 'no'} edition", _shown(means))
    if settled := [result.settled for result in results if result.settled]:
        method, _ = next(iter(results[0].lists))
        yield Row(f"  {method}, no edition, exact caches", _shown(np.mean(settled, axis=0)))
    for name, (setting, quality) in best([result.baselines for result in results]).items():
        yield Row(f"  central {name}" + (f" ({setting:g})" if setting else ""), _shown(quality))


def _shown(quality: Iterable[float]) -> str:
    return "; ".join(f"{value:.3f}" for value in quality)


def _ratio(what: str, above: float, below: float, least: float | None) -> Row:
    return row(f"  {what}", above / below if below else np.nan, "{:.3f}", least)


def _future(results: Sequence[Result]) -> Iterator[Row]:
    yield from _figures(f"{TWEETS}, the future", results)
    ours = _hit_rate(results, NEXT)
    yield _ratio("next over most-frequent", ours, _hit_rate(results, VOTES), 2)
    yield _ratio("next over EASE", ours, _central(results, EASE), 1.7)
    yield _ratio("next over the best trend", ours, _central(results, TREND), 1)


def _last(data: str, least: float, results: Sequence[Result]) -> Iterator[Row]:
    yield from _figures(f"{data}, the last", results)
    ours, central = _hit_rate(results, NEXT), _central(results, RECENT_EASE)
    yield _ratio("next over EASE with recency", ours, central, least)


def _amazon(results: Sequence[Result]) -> Iterator[Row]:
    """The target is for gossiped caches, which are only made if cycles are asked for."""
    gossiped = results[0].settled is not None
    yield from _figures(
        f"amazon-beauty, the last{'' if gossiped else ', on exact caches'}", results
    )
    if gossiped:
        yield row("  next's hit rate", _hit_rate(results, NEXT), "{:.3f}", 0.085)
    else:
        yield Row("  next's hit rate on gossiped caches", "give --cycles 50", "≥ 0.085")


def _friends(results: Sequence[Result]) -> Iterator[Row]:
    yield from _figures("Eight random friends and an edition 60 days old, the future", results)
    ours = _hit_rate(results, NEXT_WITH)
    yield _ratio("next over the first release's ridge", ours, FIRST_RELEASE_AMONG_FRIENDS, 1.25)


def _random(title: str, alone: float | None, results: Sequence[Result]) -> Iterator[Row]:
    yield from _figures(f"{title}, a random item", results)
    central = _central(results, EASE)
    yield _ratio("ridge over EASE, no edition", _hit_rate(results, RIDGE), central, alone)
    yield _ratio("ridge over EASE, with an edition", _hit_rate(results, RIDGE_WITH), central, 1)


def _costs(results: Sequence[Result]) -> Iterator[Row]:
    ours, paper = results
    yield row(
        f"{ML_100K}: traffic over the paper's",
        ours.bytes_per_peer / paper.bytes_per_peer,
        "{:.3f}",
        most=0.1,
    )
    yield row("  most-frequent's recall", ours.recall, "{:.4f}", 0.995)
    for answer, words in (NEXT, "no"), (NEXT_WITH, "with an"):
        taken = ours.seconds[answer] * 1000
        yield row(
            f"  first next answer after a change, {words} edition", taken, "{:.1f} ms", most=10
        )


_TIMELY = NEXT, NEXT_WITH, VOTES
_TASTE = RIDGE, RIDGE_WITH, VOTES
_FEW = 100.0, 300.0, 1000.0  # values of λ, where each costs seconds


def _taste(
    data: str, seeds: int, *, title: str = "", alone: float | None = None, **more: Any
) -> Section:
    runs = [Run(data, seed=seed, answers=_TASTE, **more) for seed in range(seeds)]
    return Section(runs, partial(_random, title or data, alone))


# Slowest first, so that no core is left waiting at the end.
SECTIONS: Mapping[str, Section] = {
    "amazon": Section([Run("amazon-beauty", "last", 0, 0, _TIMELY, ())], _amazon),
    "future": Section(
        [Run(TWEETS, "future", cut, 36, (NEXT, VOTES), _FEW) for cut in range(3)], _future
    ),
    "last-tweets": Section(
        [Run(TWEETS, "last", 0, 36, (NEXT, VOTES), _FEW)], partial(_last, TWEETS, 1)
    ),
    "costs": Section(
        [
            Run(ML_100K, cycles=100, answers=(NEXT, NEXT_WITH), penalties=(), closely=True),
            Run(ML_100K, cycles=100, settings=Settings.of("paper")),
        ],
        _costs,
    ),
    "random-tweets": _taste(TWEETS, 1, cycles=12, penalties=_FEW),
    "last-100k": Section(
        [Run(ML_100K, "last", seed, 32, _TIMELY) for seed in range(3)], partial(_last, ML_100K, 1.1)
    ),
    "random-100k": _taste(ML_100K, 3, alone=0.95),
    "random-small": _taste(ML_SMALL, 3, alone=0.95),
    "random-lastfm": _taste("hetrec2011-lastfm-2k", 1),
    "random-1m": _taste(
        "ml-1m", 1, title="ml-1m, 1,500 users not in the edition", cycles=12, outsiders=1500
    ),
    "random-books": _taste("book-crossing", 2, title="book-crossing (held back)", cycles=15),
    "random-steam": _taste("steam", 1, title="steam (held back)", cycles=15),
    "friends": Section(
        [
            Run(TWEETS, "future", cut, answers=(NEXT, NEXT_WITH, RIDGE, RIDGE_WITH), friends=True)
            for cut in range(3)
        ],
        _friends,
    ),
}
