"""`swarmix backup` and `swarmix restore`, as someone who moves to a new laptop uses them."""

import io
import json
import shutil
import signal
import sqlite3
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from peer.errors import InputError
from peer.store.backup import pack_stopped, restore
from peer.store.home import Home
from tests.disks import fill
from tests.peers import SWARMIX, swarmix, wait_for

RATINGS = {f"film {n}": 4 for n in range(500)}


def ratings(peer):
    return peer.get("/v1/ratings")["ratings"]


def zipped(content):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("swarmix.db", content)
    return packed.getvalue()


def test_a_peer_moves_to_a_new_folder_and_stays_the_same_member(peers, tmp_path):
    friend, file = peers(ratings={"film 1": 4}), tmp_path / "swarmix.zip"
    mover = peers(friend, ratings=RATINGS)
    identity = mover.id
    mover.stop(signal.SIGKILL)
    mover.command("backup", file)
    assert file.stat().st_mode & 0o777 == 0o600
    shutil.rmtree(mover.folder)
    mover.folder = tmp_path / "new" / "laptop"
    assert "500 ratings" in mover.command("restore", file).stdout
    assert (mover.start().id, ratings(mover)) == (identity, RATINGS)
    mover.rate(dict.fromkeys(list(RATINGS)[2:]) | {"film 0": None, "tip": 5})
    wait_for(lambda: friend.recommended() == ["tip"])
    assert list(friend.neighbors()) == [identity]


def test_backups_of_a_peer_that_is_writing_are_each_of_one_moment(peers, tmp_path):
    peer = peers()

    def write():
        for number in range(60):
            peer.rate(
                {f"{number - 1}-{n}": None for n in range(50)}
                | {f"{number}-{n}": 4 for n in range(50)}
            )

    peer.rate({f"-1-{n}": 4 for n in range(50)})
    with ThreadPoolExecutor() as pool:
        writing = pool.submit(write)
        backups = [peer.request("GET", "/v1/backup").data for _ in range(15)]
        writing.result()
    for number, data in enumerate(backups):
        (tmp_path / "backup").write_bytes(data)
        assert restore(tmp_path / "backup", Home(tmp_path / str(number)), replace=False).marks == 50


def test_restoring_never_destroys_a_peer_and_ignores_its_crash(peers, tmp_path):
    peer, file = peers(ratings=RATINGS), tmp_path / "swarmix.zip"
    peer.command("backup", file)
    assert "own files" in peer.command("backup", peer.folder / "swarmix.db", check=False).stderr
    peer.rate(dict.fromkeys(list(RATINGS)[:35]))
    assert "Stop it" in peer.command("restore", file, "--replace", check=False).stderr
    peer.stop(signal.SIGKILL)
    crashed = shutil.copytree(peer.folder, tmp_path / "crashed")
    assert "465 ratings" in swarmix("restore", file, "--dir", crashed, check=False).stderr
    aside = json.loads(peer.command("restore", file, "--replace", "--json").stdout)["replaced"]
    assert ratings(peer.start()) == RATINGS
    peer.stop()
    peer.folder = Path(aside)
    assert len(ratings(peer.start())) == 465


def test_bad_files_are_refused_and_a_damaged_folder_is_mended(peers, tmp_path, small_disk):
    peer, file = peers(ratings=RATINGS), tmp_path / "swarmix.zip"
    good, export = (peer.request("GET", path).data for path in ("/v1/backup", "/v1/export"))
    peer.stop()
    home, before = Home(peer.folder), (peer.folder / "swarmix.db").read_bytes()
    with closing(sqlite3.connect(":memory:")) as other:
        other.execute("CREATE TABLE other (x)")
        foreign = other.serialize()
    middle = len(good) // 2
    for data, words in [
        (b"", "damaged"),
        (export, "swarmix import"),
        (good[:-30], "damaged"),
        (good[:middle] + bytes([good[middle] ^ 1]) + good[middle + 1 :], "damaged"),
        (zipped(b""), "empty"),
        (zipped(foreign), "not a Swarmix database"),
        (zipped(before[:60] + (99).to_bytes(4) + before[64:]), "format 99.*Upgrade"),
    ]:
        file.write_bytes(data)
        with pytest.raises(InputError, match=words):
            restore(file, home, replace=True)
        assert home.database.read_bytes() == before
    assert not [path for path in home.folder.iterdir() if path.is_dir()]

    file = small_disk / "swarmix.zip"
    file.write_bytes(good)
    fill(small_disk)
    assert "No space" in peer.command("backup", file, check=False).stderr
    home.database.write_bytes(before[:5000])
    peer.command("restore", file)
    assert ratings(peer.start()) == RATINGS


def test_a_folder_of_the_first_release_is_backed_up_and_left_in_its_format(tmp_path):
    old, file = Home(tmp_path), tmp_path / "swarmix.zip"
    with closing(sqlite3.connect(old.database)) as database:
        database.executescript((Path(__file__).parent / "formats/1.sql").read_text())
    file.write_bytes(pack_stopped(old))
    with pytest.raises(InputError, match="holds"):
        restore(file, old, replace=False)
    with closing(sqlite3.connect(old.database)) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (1,)
    assert restore(file, Home(tmp_path / "new"), replace=False).marks >= 3


@pytest.mark.slow
def test_a_folder_that_the_first_release_backed_up_is_copied_over_a_crash(
    peers, released, tmp_path
):
    peer = peers(ratings=RATINGS, program=released)
    assert "already running" in swarmix("run", "--dir", peer.folder, check=False).stderr
    while_running = shutil.copytree(peer.folder, tmp_path / "running")
    peer.stop()
    stopped = shutil.copytree(peer.folder, tmp_path / "stopped")
    peer.program = [SWARMIX]
    for backup in (stopped, while_running):
        peer.start().rate(dict.fromkeys(list(RATINGS)[:35]))
        peer.rate({"later": 5})
        peer.stop(signal.SIGKILL)
        shutil.copytree(backup, peer.folder, dirs_exist_ok=True)
        if backup is stopped:
            assert "delete swarmix.db-wal" in peer.command("run", check=False).stderr
            (peer.folder / "swarmix.db-wal").unlink()
        assert ratings(peer.start()) == RATINGS
        peer.stop()
