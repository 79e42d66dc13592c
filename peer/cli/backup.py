"""Commands that copy a whole peer, and bring it back."""

import os
from pathlib import Path

import click

from peer.cli.client import Client, dir_flag
from peer.cli.options import api_option, dir_option
from peer.cli.output import emit_json, json_option, say
from peer.errors import InputError
from peer.store.home import Home, is_stream, write_whole


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, readable=False, path_type=Path))
@json_option
@dir_option
@api_option
def backup(file: Path, dir: Path | None, api: str | None, as_json: bool) -> None:
    """Copy the whole peer to FILE, with its identity and swarm.

    The peer may be running or stopped. Whoever has the file can act as you, so keep it private.
    """
    home = Home(dir)
    if home.owns(Path(os.path.realpath(file))):
        raise InputError(f"{file} is one of the peer's own files. Choose another name.")
    if home.running() or (api and not dir):
        data = Client(dir, api).send("GET", "/v1/backup")
    else:
        from peer.store.backup import pack_stopped

        data = pack_stopped(home)
    write_whole(file, data)
    if is_stream(file):
        return None
    if as_json:
        return emit_json({"file": str(file), "bytes": len(data)})
    return say(f"Wrote {file}. It holds this peer's keys: keep it private.")


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--replace", is_flag=True, help="Even if the folder's peer holds ratings.")
@json_option
@dir_option
def restore(file: Path, replace: bool, dir: Path | None, as_json: bool) -> None:
    """Become the peer that `swarmix backup` copied to FILE.

    A peer that the folder already holds is moved to a folder within it, and never deleted.
    """
    from peer.store import backup

    home = Home(dir)
    marks, set_aside = backup.restore(file, home, replace=replace)
    if as_json:
        moved = str(set_aside) if set_aside else None
        return emit_json({"dir": str(home.folder), "marks": marks, "replaced": moved})
    say(f"Restored the peer into {home.folder}, with {marks:,} ratings or other marks.")
    if set_aside:
        say(f"The peer that was there is now in {set_aside}.")
    return say(f"Stop any other copy of it, then start it with `swarmix run{dir_flag(home)}`.")
