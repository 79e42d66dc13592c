"""Commands that give access to the peer's API and page."""

import io
import os
import time
from pathlib import Path

import click

from peer.cli.client import Client, item_path, with_client
from peer.cli.options import dir_option, option
from peer.cli.output import emit_json, json_option, say, table
from peer.errors import InputError
from peer.store.home import Home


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
@click.option("--qr", is_flag=True, help="Pair a phone instead. The peer needs --public-url.")
@click.option("--name", default="phone", metavar="NAME", help="What to list that phone as.")
@json_option
@with_client
def open_page(client: Client, qr: bool, name: str, as_json: bool) -> None:
    """Open the peer's page in your browser, or on your phone."""
    import webbrowser

    if qr:
        url = client.call("POST", "/v1/devices", {"name": name})["url"]
    else:
        url = f"http://{client.api}/#ticket={client.call('POST', '/v1/tickets')['token']}"
    if as_json:
        return emit_json({"url": url})
    if qr:
        _draw_code(url)
    say(url)
    if qr or not webbrowser.open(url):
        say("Open that link within five minutes. It works once.", err=True)
    return None


def _draw_code(url: str) -> None:
    import segno

    drawing = io.StringIO()
    segno.make_qr(url).terminal(drawing, compact=True)
    for line in drawing.getvalue().splitlines():  # its blocks are the light parts, in any theme
        click.secho(line, fg="bright_white", bg="black")


@click.command()
@click.option("--revoke", metavar="ID", help="Shut this device out.")
@json_option
@with_client
def devices(client: Client, revoke: str | None, as_json: bool) -> None:
    """List the devices that `swarmix open --qr` has paired."""
    if revoke is not None:
        client.call("DELETE", item_path("devices", revoke))
    answer = client.get("/v1/devices")
    if as_json:
        return emit_json(answer)
    if revoke is not None:
        return say(f"Revoked {revoke}.")
    if not answer["devices"]:
        return say("No device is paired. `swarmix open --qr` pairs one.")
    rows = [
        (device["id"], device["name"], _day(device["paired"]), _day(device["last_used"]))
        for device in answer["devices"]
    ]
    return table(["Id", "Name", "Paired", "Last used"], rows)


def _day(when: int) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(when))
