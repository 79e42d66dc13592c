"""The options that name a data set, shared by every command that reads one."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from peer.cli.options import Command
from peer.errors import InputError
from peer.imports.tables import scale_in
from peer.items.domains import FILMS, checked

if TYPE_CHECKING:
    from bootstrap.data.dataset import Dataset


@dataclass(frozen=True)
class DataChoice:
    data: str
    scale: tuple[float, float] | None = None
    counts: bool = False
    items: Path | None = None
    domain: str = FILMS
    ordered: bool = False

    def load(self) -> Dataset:
        from bootstrap.data.load import load  # numpy would slow down --help

        return load(**asdict(self))


def data_options(
    default: str | None = None, *, required: bool = True
) -> Callable[[Command], Command]:
    """Hands the command `data`: a DataChoice, or None if --data is not required and is absent."""
    # Since click 8.3 an explicit default of None satisfies a required option.
    presence: dict[str, Any] = {"default": default} if default else {"required": required}

    def decorate(command: Command) -> Command:
        @click.option(
            "--data",
            metavar="DATA",
            show_default=True,
            help="'sample', a name such as ml-100k or movietweetings-100k, a folder, a zip, "
            "or a user, item[, rating] table.",
            **presence,
        )
        @click.option(
            "--scale",
            metavar="MIN:MAX",
            callback=_scale,
            help="The range of the table's ratings, if they are not stars from 0.5 to 5.",
        )
        @click.option("--counts", is_flag=True, help="The table's values count plays or visits.")
        @click.option(
            "--items",
            metavar="FILE",
            type=click.Path(dir_okay=False, path_type=Path),
            help="An item, title table.",
        )
        @click.option(
            "--domain",
            metavar="D",
            default=FILMS,
            show_default=True,
            callback=lambda _, __, word: checked(word),
            help="What the items are, such as books, music or games.",
        )
        @click.option(
            "--ordered",
            is_flag=True,
            help="The table has no times, but each user's rows are in order of time.",
        )
        @wraps(command)
        def with_choice(
            *args: Any,
            data: str | None,
            scale: tuple[float, float] | None,
            counts: bool,
            items: Path | None,
            domain: str,
            ordered: bool,
            **others: Any,
        ) -> Any:
            if data is None and (scale or counts or items or ordered):
                raise click.UsageError("--scale, --counts, --items and --ordered need --data")
            choice = None
            if data is not None:
                choice = DataChoice(data, scale, counts, items, domain, ordered)
            return command(*args, data=choice, **others)

        return with_choice

    return decorate


def _scale(_: click.Context, __: click.Parameter, text: str | None) -> tuple[float, float] | None:
    try:
        return None if text is None else scale_in(text)
    except InputError as error:
        raise click.BadParameter(str(error)) from None
