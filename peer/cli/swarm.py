"""Commands about the peer's place in its swarm."""

import click

from peer.cli.client import Client, with_client
from peer.cli.output import emit_json, json_option, say
from peer.errors import InputError


@click.command()
@json_option
@with_client
def status(client: Client, as_json: bool) -> None:
    """Show how the peer is doing."""
    now = client.get("/v1/status")
    if as_json:
        return emit_json(now)
    community = now["community"]
    lines = {
        "Id": now["id"] + (" (founder)" if now["founder"] else ""),
        "Address": now["address"] + (" (nobody dials in)" if now["behind_nat"] else ""),
        "Ratings": f"{now['ratings']:,} given; others receive {now['shared']:,}",
        "Unsettled": now["unsettled"] and f"{now['unsettled']}: run `swarmix settle`",
        "Cache": f"{now['cache']} entries, of which {now['voters']} vote",
        "Catalog": f"{now['catalog']:,} titles" if now["catalog"] else "none published",
        "Community": community and f"number {community['index']}, of {community['size']} people",
        "Gossip": f"cycle {now['cycle']:,}, {now['bytes_sent'] / 1000:,.0f} kB sent,"
        f" {now['bytes_received'] / 1000:,.0f} kB received",
    }
    for name, text in lines.items():
        if text:
            say(f"{name:<10} {text}")
    return say(now["summary"])


@click.command()
@json_option
@with_client
def invite(client: Client, as_json: bool) -> None:
    """Print the invite that a friend passes to `swarmix run --buddy`. Keep it secret."""
    answer = client.get("/v1/invite")
    if as_json:
        return emit_json(answer)
    if answer["warning"]:
        say(answer["warning"], err=True)
    return say(answer["invite"])


@click.command()
@json_option
@with_client
def leave(client: Client, as_json: bool) -> None:
    """Withdraw your profile from the swarm, and stop the peer. Your ratings stay with you."""
    answer = client.call("POST", "/v1/leave")
    if as_json:
        emit_json(answer)
    if not answer["left"]:
        raise InputError(
            "No other peer answered, so nobody has your withdrawal yet. The peer now shares nothing"
            " and keeps trying: run `swarmix leave` again once a friend has been online."
        )
    if not as_json:
        say(f"Left the swarm. Exchanges that passed your withdrawal on: {answer['told']}.")
