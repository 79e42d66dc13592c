"""A peer's folder: files that are replaced whole, and the lock."""

import errno
import fcntl
import os
import subprocess
import sys

import pytest

from peer.errors import InputError, StorageError
from peer.store.home import Home, Running, write_whole
from tests.disks import fill


def test_a_full_disk_leaves_the_earlier_file_and_no_draft(small_disk):
    file = small_disk / "ratings.csv"
    write_whole(file, b"earlier")
    fill(small_disk)
    with pytest.raises(StorageError, match=r"ratings\.csv: No space"):
        write_whole(file, bytes(100_000))
    assert file.read_bytes() == b"earlier"
    assert {path.name for path in small_disk.iterdir()} == {"ballast", "ratings.csv"}


def test_a_link_stays_a_link_and_no_other_file_is_touched(tmp_path):
    link, target, other = tmp_path / "link.csv", tmp_path / ("x" * 255), tmp_path / "link.new"
    other.write_text("mine")
    link.symlink_to(target)
    for content in (b"first", b"second"):
        write_whole(link, content)
        assert link.is_symlink() and target.read_bytes() == content
    assert target.stat().st_mode & 0o777 == 0o600
    assert other.read_text() == "mine"
    with pytest.raises(StorageError, match="Is a directory"):
        write_whole(tmp_path, b"")


def test_standard_output_is_written_to_and_never_replaced(tmp_path):
    script = "from peer.store.home import *; write_whole(Path('/dev/stdout'), b'new')"
    assert subprocess.check_output([sys.executable, "-c", script]) == b"new"
    log = tmp_path / "log"
    log.write_text("old ")
    with log.open("a") as output:
        subprocess.run([sys.executable, "-c", script], stdout=output, check=True)
    assert log.read_text() == "old new"


def test_the_locks_keep_the_rule_of_nfs(tmp_path, monkeypatch):
    """From flock(2): an exclusive lock needs the file open for writing. This only imitates NFS."""
    flock = fcntl.flock

    def on_nfs(file, how):
        if how & fcntl.LOCK_EX and fcntl.fcntl(file, fcntl.F_GETFL) & os.O_ACCMODE == os.O_RDONLY:
            raise OSError(errno.EBADF, "Bad file descriptor")
        flock(file, how)

    monkeypatch.setattr(fcntl, "flock", on_nfs)
    home = Home(tmp_path)
    with home.claimed(), home.announced(Running("here", "token")):
        assert home.running() == ("here", "token")
        with pytest.raises(InputError, match="already running"), home.claimed():
            pass
    with home.claimed():
        assert home.running() is None


def test_a_running_peer_of_the_first_release_keeps_its_folder(tmp_path):
    folder = os.open(tmp_path, os.O_RDONLY)
    fcntl.flock(folder, fcntl.LOCK_EX)
    with pytest.raises(InputError, match="already running"), Home(tmp_path).claimed():
        pass
    os.close(folder)
