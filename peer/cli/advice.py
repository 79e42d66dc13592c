"""Commands that show recommendations, and whose they are."""

from datetime import datetime

import click

from peer.cli.client import Client, with_client
from peer.cli.marks import domain_option
from peer.cli.output import emit_json, json_option, say, table
from peer.recommend.methods import METHODS


@click.command()
@click.option(
    "-n", "--count", "n", type=click.IntRange(1), default=10, show_default=True, help="How many."
)
@click.option(
    "--method", type=click.Choice(METHODS), help="Instead of your preferred one, or next."
)
@domain_option
@click.option("--genre", metavar="G", help="Only items of this genre.")
@click.option("--since", type=click.IntRange(1, 9999), metavar="YEAR", help="From this year on.")
@click.option("--until", type=click.IntRange(1, 9999), metavar="YEAR", help="Up to this year.")
@json_option
@with_client
def recommend(client: Client, as_json: bool, **asked: object) -> None:
    """Show what you would probably like."""
    query = {name: str(value) for name, value in asked.items() if value is not None}
    answer = client.get("/v1/recommendations", default="next", explain=True, **query)
    if as_json:
        return emit_json(answer)
    if not answer["items"]:
        return say(answer["reason"])
    rows = [
        (rank, item["title"] or item["item"], f"{item['score']:.3g}", item["reason"])
        for rank, item in enumerate(answer["items"], 1)
    ]
    return table(["#", "Title", f"Score ({answer['method']})", "Why"], rows)


@click.command()
@domain_option
@json_option
@with_client
def neighbors(client: Client, domain: str | None, as_json: bool) -> None:
    """Show whose votes make your recommendations."""
    answer = client.get("/v1/neighbors", domain=domain)
    if as_json:
        return emit_json(answer)
    if not answer["neighbors"]:
        return say(f"No neighbours yet. {client.get('/v1/status')['summary']}")
    rows = [
        (
            n["id"][:12],
            n["name"],
            f"{n['similarity']:.3f}",
            n["ratings"],
            n["address"],
            "yes" if n["reachable"] else "no",
            f"{datetime.fromtimestamp(min(n['timestamp'], 1e11)):%Y-%m-%d %H:%M}",
        )
        for n in answer["neighbors"]
    ]
    return table(["Id", "Name", "Similarity", "Ratings", "Address", "Reachable", "Signed"], rows)
