"""Kills, full disks and damaged files: nothing acknowledged is lost, and no start is silent."""

import asyncio
import itertools
import multiprocessing
import os
import resource
import shutil
import signal
import sqlite3
import time
from contextlib import closing, suppress
from random import Random

import pytest

from peer.errors import StorageError
from peer.service.daemon import serve
from peer.service.options import Options
from peer.service.schema import RatingsPatch
from tests.disks import fill
from tests.peers import swarmix, wait_for

ANYWHERE = Options(listen="127.0.0.1:0", api="127.0.0.1:0")


def batch(number):
    """Each write replaces the one before, so any mixture of two shows."""
    return {f"{number}-{n}": 4.0 for n in range(20)} if number else {}


def write_until_killed(folder, pipe):
    async def main():
        pipe.send("starting")
        async with serve(folder, ANYWHERE) as api:
            found = api.peer.owner.ratings
            pipe.send((api.peer.node.identity.id, found))
            last = int(next(iter(found), "0").partition("-")[0])
            for number in itertools.count(last + 1):
                gone = dict.fromkeys(batch(number - 1))
                await api.patch_ratings(RatingsPatch(gone | batch(number)))
                pipe.send(number)

    asyncio.run(main())


@pytest.fixture(scope="module")
def life():
    """Starts a writing peer, kills it some time after its first words, and returns all it said."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__])  # so that a start takes milliseconds

    def live(folder, words, delay):
        ours, theirs = context.Pipe(duplex=False)
        process = context.Process(target=write_until_killed, args=(folder, theirs))
        process.start()
        theirs.close()
        try:
            said = [ours.recv() for _ in range(words)]
            time.sleep(delay)
        finally:
            process.kill()
            process.join()
        assert process.exitcode == -signal.SIGKILL
        with ours, suppress(EOFError):
            while True:
                said.append(ours.recv())
        return said[1:]

    return live


@pytest.mark.slow
def test_200_kills_during_writes_lose_nothing_acknowledged_and_tear_nothing(life, tmp_path):
    rng, ids, acknowledged = Random(9), set(), 0
    for _ in range(201):
        (identity, found), *numbers = life(tmp_path, 3, rng.uniform(0, 0.005))
        assert found in (batch(acknowledged), batch(acknowledged + 1))
        ids.add(identity)
        acknowledged = numbers[-1]
    assert len(ids) == 1


def test_a_kill_during_the_very_first_start_leaves_a_folder_that_starts(life, tmp_path):
    for attempt in range(15):
        life(tmp_path / str(attempt), 1, attempt / 1000)
        assert life(tmp_path / str(attempt), 3, 0)[1] >= 1


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_a_full_disk_refuses_writes_clearly_and_loses_nothing(small_disk, peers, stop):
    peer = peers()
    peer.stop()
    peer.folder = shutil.move(peer.folder, small_disk / "peer")
    peer.start().rate({"kept": 5})
    assert peer.invite  # the first one has to be stored, so that it can be revoked
    fill(small_disk)
    refused = peer.request("PATCH", "/v1/ratings", {"ratings": {"lost": 1}})
    assert refused.status == 507
    assert b"free space" in refused.data
    friend = peers(peer, ratings={"kept": 5, "tip": 5})
    wait_for(lambda: peer.recommended() == ["tip"])
    assert "free space" in wait_for(lambda: peer.status["problem"])
    assert peer.get("/v1/ratings")["ratings"] == {"kept": 5}

    peer.stop(stop)
    fill(small_disk)
    line = peer.command("run", check=False).stderr.splitlines()[-1]
    assert "space" in line
    assert "damaged" not in line
    (small_disk / "ballast").unlink()
    assert peer.start().get("/v1/ratings")["ratings"] == {"kept": 5}
    peer.rate({"after": 5})
    wait_for(lambda: friend.recommended() == ["after"])
    assert len(peer.log.read_text().splitlines()) < 5


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux's prlimit")
def test_writes_work_again_without_a_restart_once_there_is_room(peers):
    peer = peers(ratings={"kept": 5})
    usual = resource.prlimit(peer.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(peer.process.pid, resource.RLIMIT_FSIZE, (200_000, usual[1]))
    many = {"ratings": dict.fromkeys(map(str, range(20_000)), 3)}
    assert peer.request("PATCH", "/v1/ratings", many).status == 507
    resource.prlimit(peer.process.pid, resource.RLIMIT_FSIZE, usual)
    peer.rate({"after": 4})
    peer.stop(signal.SIGKILL)
    assert peer.start().get("/v1/ratings")["ratings"] == {"kept": 5, "after": 4}


def overwrite(database, at, data):
    with database.open("r+b") as file:
        file.seek(at)
        file.write(data)


def execute(database, statement):
    with closing(sqlite3.connect(database)) as db, db:
        db.execute(statement)


DAMAGE = {
    "missing": (lambda db: db.unlink(), "missing"),
    "empty": (lambda db: db.write_bytes(b""), "empty"),
    "truncated": (lambda db: os.truncate(db, db.stat().st_size // 2), "is damaged"),
    "last bytes cut": (lambda db: os.truncate(db, db.stat().st_size - 100), "is damaged"),
    "header": (lambda db: overwrite(db, 0, bytes(100)), "is damaged"),
    "page": (lambda db: overwrite(db, db.stat().st_size - 4096, bytes(4096)), "is damaged"),
    "row": (lambda db: execute(db, "UPDATE marks SET mark = '{' WHERE item = '7'"), "is damaged"),
    "table": (lambda db: execute(db, "DROP TABLE marks"), "is damaged"),
    "key": (lambda db: execute(db, "DELETE FROM facts WHERE name = 'secret'"), "is damaged"),
    "foreign": (lambda db: execute(db, "PRAGMA application_id = 1"), "not a Swarmix database"),
    "newer": (lambda db: execute(db, "PRAGMA user_version = 99"), "Upgrade"),
}


@pytest.mark.parametrize(("harm", "words"), DAMAGE.values(), ids=DAMAGE)
async def test_a_damaged_database_is_named_and_left_as_it_is(tmp_path, harm, words):
    async with serve(tmp_path, ANYWHERE) as api:
        await api.patch_ratings(RatingsPatch(dict.fromkeys(map(str, range(1000)), 4.0)))
    database = tmp_path / "swarmix.db"
    harm(database)
    before = database.exists() and database.read_bytes()
    with pytest.raises(StorageError, match=words) as caught:
        async with serve(tmp_path, ANYWHERE):
            pass
    assert str(database) in str(caught.value)
    assert (database.exists() and database.read_bytes()) == before


def test_the_command_reports_damage_in_one_line(tmp_path):
    (tmp_path / "swarmix.db").write_text("not a database" * 100)
    done = swarmix("run", "--dir", tmp_path, check=False)
    [line] = done.stderr.splitlines()
    assert done.returncode == 1
    assert "Restore the folder from a backup" in line
