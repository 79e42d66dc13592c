"""Commands that give access to the peer's API and page."""

import os
from pathlib import Path

import click

from peer.cli.client import Client, with_client
from peer.cli.options import dir_option, option
from peer.cli.output import emit_json, json_option, say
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
