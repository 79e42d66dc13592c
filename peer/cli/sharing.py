"""Commands that show and choose what the owner shares."""

import click

from peer.cli.client import Client, with_client
from peer.cli.output import emit_json, json_option, say, table
from peer.recommend.methods import METHODS


@click.command()
@click.option("--method", type=click.Choice([*METHODS, "auto"]), help="Your usual recommender.")
@click.option("--share", type=click.Choice(["all", "none"]), help="With none, no rating is sent.")
@click.option("--share-interest/--no-share-interest", default=None, help="Ratings from visits.")
@json_option
@with_client
def prefer(client: Client, as_json: bool, **chosen: str | bool | None) -> None:
    """Show or change your method, and what you share."""
    body = {k: None if v == "auto" else v for k, v in chosen.items() if v is not None}
    answer = client.call("PATCH", "/v1/preferences", body)
    if as_json:
        return emit_json(answer)
    return table(
        ["Preference", "Value"], [(k, "auto" if v is None else v) for k, v in answer.items()]
    )


@click.command()
@json_option
@with_client
def shared(client: Client, as_json: bool) -> None:
    """Show exactly what other peers receive about you."""
    answer = client.get("/v1/shared")
    if as_json:
        return emit_json(answer)
    items = answer["items"]
    say(f"Others receive your id {answer['id']}, your address, and {len(items):,} ratings.")
    rows = [(i["title"], f"{i['value']:g}", i["item"], " ".join(i["aliases"])) for i in items]
    return table(["Title", "Rating", "Item", "Aliases"], rows) if rows else None
