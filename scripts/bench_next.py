#!/usr/bin/env python3
"""Measure the recommenders against their targets: see docs/research.md."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import click

from bootstrap.lab import jobs
from bootstrap.lab.hits.runs import measure
from bootstrap.lab.hits.sections import SECTIONS
from bootstrap.lab.verdicts import data_option, reading, show
from peer.cli.output import json_option


@click.command()
@click.argument("sections", nargs=-1, type=click.Choice(list(SECTIONS)))
@data_option
@click.option(
    "--jobs", "cores", type=click.IntRange(1), help="Runs at once; by default one a core."
)
@click.option("--cycles", type=click.IntRange(1), help="For every run, instead of its own.")
@click.option("--peers", type=click.IntRange(30), help="The first N users, for a quick try.")
@json_option
def main(
    sections: tuple[str, ...],
    data: Path,
    cores: int | None,
    cycles: int | None,
    peers: int | None,
    as_json: bool,
) -> None:
    """Measure the named sections, or all of them."""
    chosen = [section for name, section in SECTIONS.items() if name in sections or not sections]
    runs = [run for section in chosen for run in section.runs]
    work = [
        partial(measure, replace(run, cycles=cycles or run.cycles), data, peers) for run in runs
    ]
    with reading(data, (run.data for run in runs)):
        results = dict(zip(runs, jobs.run(work, "Runs", cores, None), strict=True))
    rows = [row for each in chosen for row in each.rows([results[run] for run in each.runs])]
    show(rows, as_json=as_json)


if __name__ == "__main__":
    main()
