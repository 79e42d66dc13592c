"""The SQLite file: what is erased, how it migrates, and which log it accepts."""

import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from random import Random

import pytest

from peer.errors import StorageError
from peer.store import stamps
from peer.store.database import APPLICATION, Database
from peer.store.home import Home
from tests.disks import fill

TABLE = "CREATE TABLE notes (name TEXT PRIMARY KEY, text TEXT) WITHOUT ROWID"


def opened(folder, migrations=None):
    folder.mkdir(exist_ok=True)
    return Database(Home(folder), lambda db: db.execute(TABLE), migrations or {})


def put(database, notes):
    with database.transaction("OFF"):
        database.connection.executemany("REPLACE INTO notes VALUES (?, ?)", notes.items())


def notes_in(folder):
    with closing(opened(folder)) as database:
        return dict(database.connection.execute("SELECT * FROM notes"))


def stored(folder):
    return b"".join(path.read_bytes() for path in folder.iterdir())


def copy(source, target):
    """Of an open database, this leaves what a kill would."""
    return shutil.copytree(source, target, dirs_exist_ok=True)


@pytest.fixture
def careless_build(monkeypatch):
    """SQLite as conda-forge builds it."""
    connect = sqlite3.connect

    def careless(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.execute("PRAGMA secure_delete = OFF")
        return connection

    monkeypatch.setattr(sqlite3, "connect", careless)


def test_a_scrub_and_a_snapshot_keep_nothing_deleted_or_replaced(tmp_path, careless_build):
    rng, gone = Random(1), []
    with closing(opened(tmp_path)) as database:
        assert database.connection.execute("PRAGMA secure_delete").fetchone() == (1,)
        notes = {}
        for _ in range(60):
            new = {
                str(rng.randrange(1500)): f"<{rng.getrandbits(64)}>" * rng.choice([1, 2, 9])
                for _ in range(50)
            }
            gone += [notes[name] for name in new.keys() & notes.keys()]
            notes |= new
            put(database, new)
        with database.transaction("OFF"):
            for name in rng.sample(sorted(notes), 300):
                gone.append(notes.pop(name))
                database.connection.execute("DELETE FROM notes WHERE name = ?", (name,))
        content = database.snapshot()
        assert database.scrub()
        content += stored(tmp_path)
    assert not [text for text in gone if text[:20].encode() in content]
    assert notes_in(tmp_path) == notes


def test_a_scrub_on_a_full_disk_says_so_and_works_later(small_disk):
    with closing(opened(small_disk)) as database:
        put(database, {"a": "secret", "b": "x" * 50_000})
        put(database, {"a": "other"})
        fill(small_disk)
        assert database.scrub() is False
        (small_disk / "ballast").unlink()
        assert database.scrub()
        assert b"secret" not in stored(small_disk)


def test_migrations_run_in_order_and_leave_nothing_of_what_they_drop(tmp_path):
    with closing(opened(tmp_path)) as database:
        put(database, {"a": "secret"})
    migrations = {
        2: lambda db: db.execute("DROP TABLE notes"),
        1: lambda db: db.execute("CREATE TABLE names AS SELECT name FROM notes"),
    }
    for _ in range(2):
        with closing(opened(tmp_path, migrations)) as database:
            assert database.connection.execute("SELECT * FROM names").fetchall() == [("a",)]
            assert database.connection.execute("PRAGMA user_version").fetchone() == (3,)
            assert b"secret" not in stored(tmp_path)
    with pytest.raises(StorageError, match=r"format 3.*Upgrade"):
        opened(tmp_path)


def test_a_kill_during_a_migration_leaves_the_earlier_format_whole(tmp_path):
    notes = {str(n): "x" * 500 for n in range(2000)}
    with closing(opened(tmp_path)) as database:
        put(database, notes)
    script = f"""if True:
        import os
        from peer.store.database import Database, Home
        def step(db):
            db.execute("CREATE TABLE other AS SELECT * FROM notes")
            db.execute("DROP TABLE notes")
            os.kill(os.getpid(), 9)
        Database(Home({str(tmp_path)!r}), step, {{1: step}})
    """
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGKILL
    assert notes_in(tmp_path) == notes


def first_release(folder):
    folder.mkdir(exist_ok=True)
    connection = sqlite3.connect(folder / "swarmix.db", isolation_level=None)
    connection.executescript(
        f"PRAGMA application_id = {APPLICATION}; PRAGMA user_version = 1; {TABLE};"
        "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL;"
        "INSERT INTO notes VALUES ('a', 'backed up')"
    )
    return closing(connection)


@pytest.mark.parametrize("by_first_release", [False, True])
@pytest.mark.parametrize("edits", [2, 5])
def test_a_backup_copied_over_a_crash_is_refused_until_the_log_goes(
    tmp_path, by_first_release, edits
):
    live = tmp_path / "live"
    if by_first_release:
        with first_release(live):
            pass
    else:
        with closing(opened(live)) as database:
            put(database, {"a": "backed up"})
    backup = copy(live, tmp_path / "backup")
    with closing(opened(live)) as database:
        for number in range(edits):
            put(database, {"a": f"later {number}"})
        crashed = copy(live, tmp_path / "crashed")
    assert notes_in(copy(crashed, tmp_path / "untouched")) == {"a": f"later {edits - 1}"}
    before = stored(copy(backup, crashed))
    with pytest.raises(StorageError, match=r"delete swarmix\.db-wal"):
        opened(crashed)
    assert stored(crashed) == before
    (crashed / "swarmix.db-wal").unlink()
    assert notes_in(crashed) == {"a": "backed up"}


def test_a_copy_of_a_running_folder_opens_as_it_was_or_is_refused_if_torn(tmp_path):
    live = tmp_path / "live"
    with closing(opened(live)) as database:
        put(database, {"a": "first"})
        put(database, {"a": "backed up"})
        backup = copy(live, tmp_path / "backup")
        for number in range(6):  # enough to fill a log and begin the next
            put(database, {"a": str(number) * 900_000})
        crashed = copy(live, tmp_path / "crashed")
    torn = copy(crashed, tmp_path / "torn")
    shutil.copy(backup / "swarmix.db", torn)
    with pytest.raises(StorageError, match="another copy"):
        opened(torn)
    assert notes_in(copy(backup, crashed)) == {"a": "backed up"}


def test_a_log_of_the_first_release_counts_unless_the_file_was_replaced_since(
    tmp_path, monkeypatch
):
    with first_release(tmp_path / "live"):
        crashed, replaced = (copy(tmp_path / "live", tmp_path / name) for name in "ab")
    assert notes_in(crashed) == {"a": "backed up"}
    monkeypatch.setattr(stamps, "_CHECKPOINT_SECONDS", 0)
    os.utime(replaced / "swarmix.db")
    with pytest.raises(StorageError, match="another copy"):
        opened(replaced)
