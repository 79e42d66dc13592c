"""`swarmix communities`: the groups of like taste in a data set."""

from typing import TYPE_CHECKING

import click

from bootstrap.data.options import DataChoice, data_options
from peer.cli.output import emit_json, json_option, table
from peer.errors import InputError
from peer.items.titles import spoken

if TYPE_CHECKING:
    from bootstrap.frac.tree import Centre


@click.command()
@data_options()
@click.option(
    "--count",
    type=click.IntRange(min=1),
    default=64,
    show_default=True,
    help="How many communities at most.",
)
@click.option(
    "--centre",
    type=click.Choice(["mean", "correlation"]),
    default="mean",
    show_default=True,
    help="The members' plain mean, or their mean weighted by correlation.",
)
@click.option("--balanced", is_flag=True, help="Make the communities equal in size.")
@json_option
def communities(
    data: DataChoice, count: int, centre: Centre, balanced: bool, as_json: bool
) -> None:
    """Show a data set's communities, and their telling titles."""
    from bootstrap.frac.build import build
    from bootstrap.frac.summary import summarise
    from peer.recommend.communities import MIN_MEMBERS, MIN_RATERS

    dataset = data.load()
    built = build(dataset, count, centre=centre, balanced=balanced)
    if built is None:
        raise InputError(
            f"{dataset.name} is too small: a community needs {MIN_MEMBERS} users "
            f"who have an item that {MIN_RATERS} or more rated"
        )
    items = dict(zip(dataset.keys.tolist(), dataset.items, strict=True))
    titles = {known.item: spoken(known.title) for known in dataset.described}
    found, rows = [], []
    for index, (size, keys) in enumerate(summarise(built)):
        telling = [items[key] for key in keys.tolist()]
        names = [titles.get(item) or item for item in telling]
        found.append({"index": index, "size": size, "items": telling, "titles": names})
        rows.append((index, size, "; ".join(names)))
    if as_json:
        emit_json({"communities": found})
    else:
        table(["Community", "Members", "Telling titles"], rows)
