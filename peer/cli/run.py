"""`swarmix run`: one peer, in this process."""

import os
import shlex
import signal
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from peer.cli.client import dir_flag
from peer.cli.options import dir_option, option, protocol_options
from peer.cli.output import emit_json, json_option, say
from peer.service import process
from peer.store.home import Home

if TYPE_CHECKING:
    from peer.service.api import Api
    from peer.service.options import Options


def _interval(text: str) -> float | str:
    return text if text == "auto" else click.FLOAT(text)


@click.command()
@dir_option
@option("--name", metavar="NAME", help="What the other members see you as.")
@option("--mailbox", metavar="FOLDER", help="Meet through a synced folder. `none` stops that.")
@option("--listen", metavar="HOST:PORT", help="Where to take gossip.  [default: 127.0.0.1:7470]")
@option("--api", metavar="HOST:PORT", help="Where to serve you.  [default: 127.0.0.1:7471]")
@option("--advertise", metavar="ADDRESS", help="Where others reach you: HOST:PORT or https://HOST.")
@option("--proxy", metavar="IP", help="Where an HTTPS proxy connects from, if not this machine.")
@option("--map-port/--no-map-port", default=None, help="Ask your router to forward a port.")
@option("--public-url", metavar="URL", help="Where your phone reaches the page, through HTTPS.")
@option("--buddy", multiple=True, metavar="INVITE_OR_ADDRESS", help="Join through this peer.")
@option("--open", metavar="NAME", help="Use a swarm that anyone who knows its name can join.")
@option(
    "--interval",
    type=_interval,
    metavar="SECONDS",
    help="Between cycles.  [default: auto, which is 10, and up to 480 while nothing changes]",
)
@protocol_options()
@option("--share", type=click.Choice(["all", "none"]), help="With none, no rating is sent.")
@option("--no-auth", is_flag=True, help="Serve the API without a token, to any local program.")
@json_option
def run(
    dir: Path | None, buddy: tuple[str, ...], no_auth: bool, as_json: bool, **given: Any
) -> None:
    """Run a peer: found a swarm, or join one with --buddy.

    The peer remembers every option but --no-auth, so a restart needs none.
    """
    process.limit_blas()
    process.return_freed_memory()
    signal.signal(signal.SIGTERM, lambda *_: os._exit(0))  # until there is something to close
    import logging

    import uvloop

    from peer.service.options import Options

    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S")
    token = os.environ.get("SWARMIX_API_TOKEN") or None
    options = Options(buddies=buddy, auth=not no_auth, token=token, **given)
    uvloop.run(_run(dir, options, as_json))


async def _run(folder: Path | None, options: Options, as_json: bool) -> None:
    import asyncio

    from peer.service.daemon import serve

    process.favour_the_loop()
    async with serve(folder, options) as api:
        process.keep_trimming()
        for stop in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(stop, api.stopped.set)
        node = api.peer.node
        if as_json:
            emit_json(
                {"id": node.identity.id.hex(), "address": node.reach.address, "api": api.address},
                indent=None,
            )
        else:
            _greet(api, Home(folder), options)
        await api.stopped.wait()
    # All is stored and closed. A thread that is still resolving a name must not delay the exit.
    os._exit(0)


def _greet(api: Api, home: Home, options: Options) -> None:
    """The lines name the token and the invite without showing them, since they end up in logs."""
    from peer.service.status import nowhere_to_dial

    peer, flag = api.peer, dir_flag(home)
    token = "$SWARMIX_API_TOKEN" if options.token else f"$(cat {shlex.quote(str(home.token_file))})"
    header = f' -H "Authorization: Bearer {token}"' if options.auth else ""
    role = "founder of its swarm" if peer.node.is_founder else "member of a swarm"
    say(f"Swarmix peer {peer.node.identity.id.hex()}, {role}")
    say(f"  Folder   {home.folder}")
    say(f"  Gossip   {peer.node.reach.address}")
    say(f"  API      http://{api.address}")
    say(f"  Page     swarmix open{flag}")
    say(f"  Invite   swarmix invite{flag}")
    stranded = None if peer.has_mailbox else nowhere_to_dial(peer)
    if not stranded and (warning := api.invite_warning()):
        say(f"           {warning.replace('This invite', 'For now it')}")
    say(f"  Try      curl{header} {shlex.quote(f'http://{api.address}/v1/recommendations')}")
    if stranded:
        say(stranded, err=True)
