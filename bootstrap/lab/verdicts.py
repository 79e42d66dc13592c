"""What the benchmarks' commands share: their data, and their results beside the targets."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import click

from peer.cli.output import emit_json, table
from peer.errors import SwarmixError

data_option = click.option(
    "--data",
    required=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The folder that holds a folder for each data set.",
)

_WORDS = {True: "met", False: "MISSED", None: ""}


class Row(NamedTuple):
    what: str
    measured: str
    target: str = ""
    met: bool | None = None


@contextmanager
def reading(folder: Path, names: Iterable[str]) -> Iterator[None]:
    """A data set that is missing or unreadable ends the command with a message."""
    if missing := sorted({name for name in names if not (folder / name).is_dir()}):
        raise click.ClickException(f"{folder} lacks {', '.join(missing)}.")
    try:
        yield
    except SwarmixError as error:
        raise click.ClickException(str(error)) from error


def show(rows: Sequence[Row], *, as_json: bool) -> None:
    if as_json:
        emit_json([row._asdict() for row in rows])
    else:
        table(["", "Measured", "Target", ""], ([*row[:3], _WORDS[row.met]] for row in rows))
