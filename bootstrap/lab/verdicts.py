"""A benchmark's results beside their targets."""

from collections.abc import Sequence
from typing import NamedTuple

from peer.cli.output import emit_json, table

_WORDS = {True: "met", False: "MISSED", None: ""}


class Row(NamedTuple):
    what: str
    measured: str
    target: str = ""
    met: bool | None = None


def show(rows: Sequence[Row], *, as_json: bool) -> None:
    if as_json:
        emit_json([row._asdict() for row in rows])
    else:
        table(["", "Measured", "Target", ""], ([*row[:3], _WORDS[row.met]] for row in rows))
