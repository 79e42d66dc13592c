#!/usr/bin/env python3
"""Measure four domains in one swarm against four swarms: see docs/research.md."""

from functools import partial
from pathlib import Path

import click

from bootstrap.lab import domains, jobs
from bootstrap.lab.verdicts import data_option, reading, show
from peer.cli.output import json_option


@click.command()
@data_option
@click.option("--peers", type=click.IntRange(30, 943), default=943, show_default=True)
@click.option("--cycles", type=click.IntRange(1), default=100, show_default=True)
@json_option
def main(data: Path, peers: int, cycles: int, as_json: bool) -> None:
    swarms = [domains.DATA_SETS, *([name] for name in domains.DATA_SETS)]
    work = [partial(domains.measure, names, data, peers, cycles) for names in swarms]
    with reading(data, domains.DATA_SETS):
        together, *alone = jobs.run(work, "Swarms", None, None)
    show(list(domains.rows(together, alone)), as_json=as_json)


if __name__ == "__main__":
    main()
