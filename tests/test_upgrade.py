"""Folders that the first release made, opened by this one."""

import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.peers import ENV, SWARMIX, wait_for
from tests.test_hub import on_disk

GOODREADS = Path(__file__).with_name("exports") / "goodreads.csv"


def upgrade(peer, *flags):
    peer.stop()
    peer.program = (SWARMIX,)
    return peer.start(*flags)


def old_command(peer, *arguments):
    subprocess.run([*peer.program, *arguments, "--dir", peer.folder], env=ENV, check=True)


def entered(peer):
    marks = peer.get("/v1/marks")["marks"]
    return {(m["title"] or m["item"], m["state"], m["value"], m["private"]) for m in marks}


def test_a_swarm_upgrades_one_member_at_a_time(peers, released):
    founder = peers(program=released, ratings={"1": 5, "2": 5})
    old_command(founder, "publish", "--data", "sample")
    invite = founder.invite
    reader = peers(founder, program=released, ratings={"1": 4, "3": 5})
    late = peers(founder, program=released, ratings={"4": 5})
    old_command(reader, "import", GOODREADS)
    reader.rate({"5": 1}, private=True)
    reader.call("PUT", "/v1/marks/6", {"state": "seen"})
    reader.call("POST", "/v1/events", {"events": [{"item": "7", "time": 1e9}]})
    reader.call("PATCH", "/v1/preferences", {"method": "most-frequent"})
    books = len(reader.get("/v1/shared")["items"]) - 2
    wait_for(lambda: reader.status["catalog"] and len(reader.recommended()) == 2)
    wait_for(lambda: len(founder.recommended("method=most-frequent")) == 2 + books)
    before = reader.id, entered(reader), reader.recommended(), reader.status["catalog"]

    upgrade(reader, "--buddy", invite)  # as a service does whose command line has the old invite
    assert (
        reader.id,
        entered(reader),
        reader.recommended("domain=films"),
        reader.status["catalog"],
    ) == before
    assert reader.get("/v1/recommendations?domain=films&method=community")["items"]
    assert len(reader.get("/v1/marks?domain=books")["marks"]) >= books > 0
    assert set(reader.status["not_upgraded"]) == {founder.id, late.id}
    assert late.id[:8] in reader.command("status").stdout

    reader.stop()
    upgrade(founder)
    assert sorted(founder.recommended("method=most-frequent")) == ["3", "4"]
    assert [(one["domain"], one["cache"]) for one in founder.status["domains"]] == [
        ("films", 2),
        ("books", 1),
    ]
    reader.start().rate({"8": 5})
    wait_for(lambda: "8" in founder.recommended("method=most-frequent"))
    wait_for(lambda: founder.status["not_upgraded"] == reader.status["not_upgraded"] == [late.id])
    upgrade(late)
    wait_for(lambda: not founder.status["not_upgraded"] and not late.status["not_upgraded"])
    newcomer = peers(late)
    wait_for(lambda: newcomer.status["catalog"] == before[-1] and len(newcomer.neighbors()) == 3)
    assert not any(peer.status["conflict"] for peer in (founder, reader, late))


def test_an_open_swarm_finds_itself_again_and_is_still_joined_by_name(peers, released):
    first = peers(None, "--open", "club", program=released, ratings={"a": 5})
    second = peers(None, "--open", "club", "--buddy", first.address, program=released)
    wait_for(second.recommended)
    upgrade(first)
    upgrade(second, "--open", "club").rate({"b": 5})
    third = peers(None, "--open", "club", "--buddy", first.address)
    wait_for(lambda: sorted(third.recommended()) == ["a", "b"])


KILLED_AT = """
import os, signal, sqlite3, sys
from peer.store.home import Home
from peer.store.store import Store

connect, left = sqlite3.connect, int(sys.argv[2])

def step(statement):
    global left
    if (left := left - 1) == 0:
        os.kill(os.getpid(), signal.SIGKILL)

def traced(*arguments, **options):
    connection = connect(*arguments, **options)
    connection.set_trace_callback(step)
    return connection

sqlite3.connect = traced
Store(Home(sys.argv[1]), {})
"""


@pytest.mark.parametrize("stride", [11, pytest.param(1, marks=pytest.mark.slow)])
def test_a_migration_killed_at_any_statement_loses_nothing(peers, released, tmp_path, stride):
    friend = peers(program=released, ratings={"tip": 5})
    old = peers(friend, program=released, ratings={"a": 5, "b": 5})
    old_command(old, "import", GOODREADS)
    wait_for(lambda: old.recommended() and on_disk(old, b"tip"))
    before = entered(old)
    friend.stop()
    old.stop(signal.SIGKILL)  # so that there is a log to take in, too
    for statement in range(1, 1000, stride):
        folder = shutil.copytree(old.folder, tmp_path / f"killed{statement}")
        command = [sys.executable, "-c", KILLED_AT, folder, str(statement)]
        code = subprocess.run(command, env=ENV).returncode
        peer = peers(folder=folder)
        assert (peer.id, entered(peer), peer.recommended("domain=films")) == (
            old.id,
            before,
            ["tip"],
        )
        peer.stop()
        if code == 0:
            break
        assert code == -signal.SIGKILL
    assert code == 0 and statement > 20
