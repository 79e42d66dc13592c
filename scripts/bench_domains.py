#!/usr/bin/env python3
"""Measure four domains in one swarm against four swarms: see docs/research.md."""

from functools import partial
from pathlib import Path

import click

from bootstrap.lab import domains, jobs
from bootstrap.lab.verdicts import show
from peer.cli.output import json_option
from peer.errors import SwarmixError


@click.command()
@click.option("--data", required=True, type=Path, help="The folder with the four data sets.")
@click.option("--peers", type=click.IntRange(30, 943), default=943, show_default=True)
@click.option("--cycles", type=click.IntRange(1), default=100, show_default=True)
@json_option
def main(data: Path, peers: int, cycles: int, as_json: bool) -> None:
    swarms = [domains.DATA_SETS, *([name] for name in domains.DATA_SETS)]
    work = [partial(domains.measure, names, data, peers, cycles) for names in swarms]
    try:
        together, *alone = jobs.run(work, "Swarms", None, None)
    except SwarmixError as error:
        raise click.ClickException(str(error)) from error
    show(list(domains.rows(together, alone)), as_json=as_json)


if __name__ == "__main__":
    main()
