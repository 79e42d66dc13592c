"""Printing. Titles come from files and from other peers, so they are only ever plain text."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from rich.table import Table

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for programs.")

_LONG = 300  # rows
_WIDEST = 60  # characters to which a long table's column is padded

# Terminal controls, and the marks that reorder text on the screen.
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def plain(value: object) -> str:
    return _CONTROLS.sub(" ", "" if value is None else str(value))


def say(line: str = "", *, err: bool = False) -> None:
    click.echo(plain(line), err=err)


def emit_json(value: object, indent: int | None = 2) -> None:
    click.echo(json.dumps(value, indent=indent))


def tabulate(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> Table:
    from rich import box
    from rich.table import Table
    from rich.text import Text

    made = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for header in headers:
        made.add_column(Text(plain(header)), overflow="fold")
    for row in rows:
        made.add_row(*(Text(plain(cell)) for cell in row))
    return made


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.console import Console

    rows = list(rows)
    if len(rows) > _LONG:
        return _long_table([headers, *rows])
    console = Console()
    if not console.is_terminal:
        console.width = 1000  # one row a line, for grep
    return console.print(tabulate(headers, rows))


def _long_table(rows: Sequence[Sequence[object]]) -> None:
    """Padded and never folded, since rich takes many seconds over a whole collection."""
    cells = [list(map(plain, row)) for row in rows]
    widths = [min(max(map(len, column)), _WIDEST) for column in zip(*cells, strict=True)]
    click.echo(
        "\n".join("   ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in cells)
    )
