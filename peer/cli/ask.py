"""Commands that ask the peer something, or change its place in the swarm."""

import os
from datetime import datetime
from pathlib import Path

import click

from peer.cli.client import Client, with_client
from peer.cli.options import METHODS, dir_option, option
from peer.cli.output import emit_json, json_option, say, table
from peer.errors import InputError
from peer.service.home import Home


@click.command()
@click.option(
    "-n", "--count", "n", type=click.IntRange(1), default=10, show_default=True, help="How many."
)
@click.option("--method", type=click.Choice(METHODS), help="Instead of the peer's usual one.")
@json_option
@with_client
def recommend(client: Client, n: int, method: str | None, as_json: bool) -> None:
    """Show what you would probably like."""
    answer = client.get("/v1/recommendations", n=str(n), method=method, explain=True)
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
@dir_option
@option("--api", metavar="HOST:PORT", hidden=True)
def token(dir: Path | None, api: str | None, as_json: bool) -> None:
    """Print the API's token."""
    home = Home(dir)
    running = home.running()
    secret = running.token if running else os.environ.get("SWARMIX_API_TOKEN")
    if not (secret or home.database.exists()):
        raise InputError(f"No peer has run in {home.folder}. Start one with `swarmix run`.")
    secret = secret or home.token()
    return emit_json({"token": secret}) if as_json else say(secret)


@click.command("open")
@json_option
@with_client
def open_page(client: Client, as_json: bool) -> None:
    """Open the peer's page in your browser."""
    import webbrowser

    url = f"http://{client.api}/#ticket={client.call('POST', '/v1/tickets')['token']}"
    if as_json:
        return emit_json({"url": url})
    say(url)
    if not webbrowser.open(url):
        say("Open that link within five minutes. It works once.", err=True)
    return None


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
