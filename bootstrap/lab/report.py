"""A study as one self-contained page, with its figures and tables as files beside it."""

import csv
from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from importlib.resources import files
from pathlib import Path
from string import Template

import numpy as np

from bootstrap.lab import figures
from bootstrap.lab.claims import CLAIMS, FRAC, Verdict
from bootstrap.lab.simulation import CONTENDERS
from bootstrap.lab.study import SIDE_BY_SIDE, Row, Series, Study
from peer.gossip.settings import Settings
from peer.profile import Indices

PAGE = "report.html"
FIGURES: dict[str, tuple[figures.Drawing, str]] = {
    "traffic": (figures.traffic, "Recall and hit rate against the bytes spent"),
    "recall": (figures.recall, "Recall and traffic by cycle"),
    "similarity": (figures.similarity, "Similarity and its variance by cycle"),
    "hit_rate": (figures.hit_rate, "Hit rate by cycle, against a central server's"),
    "losses": (figures.losses, "Hit rate after failures and leavings"),
    "overlay": (figures.overlay, "Path length and clustering coefficient by cycle"),
    "degrees": (figures.degrees, "The distribution of in-degrees, against random choice"),
    "load": (figures.load, "Exchanges answered by each peer"),
}


def write(study: Study, folder: Path) -> Path:
    for name, rows in (study.tables | {"claims": verdicts(study)}).items():
        with (folder / f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)
    parts = {name: escape(text) for name, text in _facts(study).items()} | _tables(study)
    for name, (drawing, description) in FIGURES.items():
        image = figures.png(drawing, study)
        (folder / f"{name}.png").write_bytes(image)
        source = f"data:image/png;base64,{b64encode(image).decode()}"
        parts[name] = f'<img alt="{escape(description)}" src="{source}">'
    template = Template(files(__package__).joinpath(PAGE).read_text(encoding="utf-8"))
    (folder / PAGE).write_text(template.substitute(parts), encoding="utf-8", errors="replace")
    return folder / PAGE


def verdicts(study: Study) -> list[Row]:
    return [
        {"section": claim.section, "claim": claim.says, "rule": claim.rule, "subject": subject}
        | {"held": None if verdict.held is None else bool(verdict.held)}
        | {"evidence": verdict.evidence, "verdict": verdict.word}
        for claim in CLAIMS
        for subject in claim.subjects
        for verdict in [claim.judge(study, subject)]
    ]


def _facts(study: Study) -> dict[str, str]:
    data, seeds = study.data, study.seeds
    folds = list(dict.fromkeys(str(row["fold"]) for row in study.tables["mae"]))
    return {
        "name": data.name,
        "size": f"{len(data.users):,} users, {len(np.unique(data.columns)):,} rated items"
        f" and {len(data.values):,} ratings",
        "trials": f"{len(seeds)} trials (seeds {seeds[0]} to {seeds[-1]})"
        if len(seeds) > 1
        else f"one trial (seed {seeds[0]}), which gives no intervals,",
        "folds": f"the data's own folds, {folds[0]} to {folds[-1]}"
        if folds[0].startswith("u")
        else f"{len(folds)} random folds of these users' ratings (seed {seeds[0]})",
        "cache": str(Settings.cache),
        "cycles": str(study.cycles),
        "halfway": str(study.cycles // 2),
    }


def _tables(study: Study) -> dict[str, str]:
    mae = study.series("mae", "method", "mae")
    return {
        "claims_table": _claims(study, SIDE_BY_SIDE),
        "frac_claims_table": _claims(study, FRAC),
        "summary_table": _table(
            ["Protocol", "Recall", "Hit rate", "Central", "Traffic per peer", "Until recall 0.95"],
            _summary(study),
        ),
        "mae_table": _table(
            ["Method", "Mean absolute error"],
            ([method, _estimate(mae, at)] for at, method in enumerate(mae.x)),
        ),
        "degrees_table": _table(
            ["Protocol", "Mean", "Median", "Highest", "Chosen by nobody", "Links to the top tenth"],
            (_degrees(protocol, np.sort(study.degrees(protocol))) for protocol in SIDE_BY_SIDE),
        ),
        "timings_table": _timings(study.tables["timings"]),
    }


def _claims(study: Study, subjects: tuple[str, ...]) -> str:
    return _table(
        ["Section", "Claim", "Held if", *subjects],
        (
            [claim.section, claim.says, claim.rule, *(claim.judge(study, s) for s in subjects)]
            for claim in CLAIMS
            if claim.subjects == subjects
        ),
    )


def _summary(study: Study) -> Iterator[list[str]]:
    for protocol in CONTENDERS:
        recall, spent = study.curve(protocol, "recall"), study.curve(protocol, "bytes_so_far").mean
        reached = (recall.mean >= 0.95).nonzero()[0]
        yield [
            protocol,
            _estimate(recall),
            _estimate(study.curve(protocol, "hit_rate")),
            _estimate(study.series("central", "protocol", "hit_rate", protocol=protocol)),
            f"{spent[-1] / 1000:,.0f} kB",
            f"{spent[reached[0]] / 1000:,.0f} kB, cycle {reached[0] + 1}"
            if len(reached)
            else "not reached",
        ]


def _degrees(protocol: str, ascending: Indices) -> list[str]:
    top_tenth = ascending[-(len(ascending) // 10) :]
    return [
        protocol,
        f"{ascending.mean():.1f}",
        f"{np.median(ascending):.0f}",
        f"{ascending[-1]:,}",
        f"{np.mean(ascending == 0):.1%}",
        f"{top_tenth.sum() / (ascending.sum() or 1):.0%}",
    ]


def _timings(rows: list[Row]) -> str:
    methods = list(dict.fromkeys(row["method"] for row in rows))
    by_size: dict[str, dict[str, str]] = {}
    for row in rows:
        size = f"{row['users']:,} × {row['items']:,}"
        by_size.setdefault(size, {})[row["method"]] = f"{row['seconds']:.3f}"
    return _table(
        ["Users × items", *methods],
        ([size, *(own.get(method, "") for method in methods)] for size, own in by_size.items()),
    )


def _estimate(series: Series, at: int = -1) -> str:
    return f"{series.mean[at]:.3f}" + (f" ± {series.margin[at]:.3f}" if series.margin[at] else "")


def _table(headers: Sequence[str], rows: Iterable[Sequence[str | Verdict]]) -> str:
    head = "".join(f"<th>{escape(header)}</th>" for header in headers)
    body = "\n".join(f"<tr>{''.join(map(_cell, row))}</tr>" for row in rows)
    return f'<div class="wide"><table><tr>{head}</tr>\n{body}</table></div>'


def _cell(value: str | Verdict) -> str:
    if isinstance(value, str):
        return f"<td>{escape(value)}</td>"
    mark = f'<b class="{value.word.replace(" ", "-")}">{value.word.capitalize()}</b>'
    return f"<td>{mark}<br>{escape(value.evidence)}</td>"
