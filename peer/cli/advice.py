"""Commands that show recommendations, and whose they are."""

from datetime import datetime

import click

from peer.cli.client import Client, with_client
from peer.cli.output import emit_json, json_option, say, table
from peer.recommend.methods import METHODS


@click.command()
@click.option(
    "-n", "--count", "n", type=click.IntRange(1), default=10, show_default=True, help="How many."
)
@click.option(
    "--method", type=click.Choice(METHODS), help="Instead of your preferred one, or next."
)
@json_option
@with_client
def recommend(client: Client, n: int, method: str | None, as_json: bool) -> None:
    """Show what you would probably like."""
    answer = client.get(
        "/v1/recommendations", n=str(n), method=method, default="next", explain=True
    )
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
@json_option
@with_client
def neighbors(client: Client, as_json: bool) -> None:
    """Show whose votes make your recommendations."""
    answer = client.get("/v1/neighbors")
    if as_json:
        return emit_json(answer)
    if not answer["neighbors"]:
        return say(f"No neighbours yet. {client.get('/v1/status')['summary']}")
    rows = [
        (
            n["id"][:12],
            f"{n['similarity']:.3f}",
            n["ratings"],
            n["address"],
            "yes" if n["reachable"] else "no",
            f"{datetime.fromtimestamp(min(n['timestamp'], 1e11)):%Y-%m-%d %H:%M}",
        )
        for n in answer["neighbors"]
    ]
    return table(["Id", "Similarity", "Ratings", "Address", "Reachable", "Signed"], rows)
