#!/usr/bin/env python3
"""Measure the protocol against its targets: see docs/research.md."""

from pathlib import Path

import click

from bootstrap.lab.bench import measure_all
from bootstrap.lab.targets import SECTIONS
from bootstrap.lab.verdicts import data_option, reading, show
from peer.cli.output import json_option


@click.command()
@click.argument("sections", nargs=-1, type=click.Choice(list(SECTIONS)))
@data_option
@click.option("--jobs", type=click.IntRange(1), help="Simulations at once; by default one a core.")
@click.option("--cycles", type=click.IntRange(2, 100), default=100, help="Fewer, for a quick try.")
@click.option("--peers", type=click.IntRange(30), help="The first N users, for a quick try.")
@json_option
def main(
    sections: tuple[str, ...],
    data: Path,
    jobs: int | None,
    cycles: int,
    peers: int | None,
    as_json: bool,
) -> None:
    """Measure the named sections, or all of them."""
    chosen = [section for name, section in SECTIONS.items() if name in sections or not sections]
    needs = [need for section in chosen for need in section.needs]
    with reading(data, (run.data for run, *_ in needs)):
        results = measure_all(needs, data, jobs, cycles, peers)
    show([row for section in chosen for row in section.rows(results)], as_json=as_json)


if __name__ == "__main__":
    main()
