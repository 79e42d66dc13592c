"""`swarmix publish`: the founder gives the swarm a catalog and communities."""

import click

from bootstrap.data.options import DataChoice, data_options
from peer.cli.client import Client, with_client
from peer.cli.output import emit_json, json_option, say
from peer.errors import InputError
from peer.items.domains import FILMS


@click.command()
@data_options(required=False)
@click.option("--from-swarm", is_flag=True, help="Build communities from what members share.")
@click.option(
    "--count", type=click.IntRange(1, 512), default=64, show_default=True, help="Communities."
)
@json_option
@with_client
def publish(
    client: Client, data: DataChoice | None, from_swarm: bool, count: int, as_json: bool
) -> None:
    """Give your swarm the titles and communities of one domain. Only an admin can."""
    if (data is not None) == from_swarm:
        raise click.UsageError("Give either --data or --from-swarm.")
    domain = click.get_current_context().params["domain"]  # which --from-swarm takes too
    status = client.get("/v1/status")
    if not status["admin"]:
        raise InputError("Only the peer that founded the swarm, or an admin, can publish.")
    if from_swarm and status["state"] == "alone":  # asking it would pass for a member's call
        raise InputError("A community needs five people, and nobody else is in this swarm yet.")
    import asyncio

    from rich.console import Console

    from bootstrap.publishing import content_of, gather

    everybody = data.load() if data else None
    with Console(stderr=True).status("Gathering profiles") as progress:
        everybody = everybody or asyncio.run(
            gather(client.get("/v1/invite")["invite"], status["address"], domain=domain)
        )
        progress.update("Finding communities")
        content = content_of(everybody, count, catalog=not from_swarm)
    people = len(everybody.users)
    if content.communities is None and not len(content.catalog):
        advice = "Try `swarmix publish --data ml-latest-small`."
        if domain != FILMS:
            advice = "Give --data a data set that has titles."
        raise InputError(
            f"There is nothing to publish: a community needs five people with items in common, and"
            f" there are {people} in {domain}. {advice}"
        )
    answer = client.call("POST", f"/v1/edition?domain={domain}", content.encode()) | {
        "people": people
    }
    if as_json:
        return emit_json(answer)
    source = f"communities from {people:,} people" if content.communities else "no new communities"
    size = f"{answer['bytes'] / 1000:,.0f} kB"
    return say(f"Published {answer['catalog']:,} titles and {source} ({size}), for {domain}.")
