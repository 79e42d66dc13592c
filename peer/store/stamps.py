"""Ties SQLite's write-ahead log to the file that it continues.

SQLite replays whatever log lies beside a database, so a backup copied over a crashed folder would
get pages of another time. Therefore the first transaction of each log writes one row: the stamp
that the file had until then, and a new one. The file holds the older of the two both before and
after it has taken the log in, and no earlier or later copy of the file does.

The files are searched as bytes, since SQLite cannot read one without the other.
"""

import mmap
import re
import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_LABEL = b"\xffswarmix stamp\xff"
_SIZE = 16
_OLDER = re.compile(_LABEL + b"(.{%d})" % _SIZE, re.DOTALL)
_CHECKPOINT_SECONDS = 2


def stamp(connection: sqlite3.Connection) -> None:
    """Call this within the first transaction of a log."""
    connection.execute("CREATE TABLE IF NOT EXISTS stamp (id INTEGER PRIMARY KEY, pair BLOB)")
    row = connection.execute("SELECT pair FROM stamp").fetchone()
    # A file with no stamp yet is known only by its first bytes, as any other database is.
    older = row[0][-_SIZE:] if row else b"SQLite format 3\0"
    pair = _LABEL + older + secrets.token_bytes(_SIZE)
    connection.execute("REPLACE INTO stamp VALUES (1, ?)", (pair,))


def continues(log: Path, database: Path) -> bool:
    """Whether a log was written on top of this very file. Neither may be empty."""
    with _mapped(log) as logged, _mapped(database) as stored:
        if stamps := _OLDER.findall(logged):
            return any(stored.find(older) >= 0 for older in stamps)
    # Release 0.1 wrote no stamps. But it changed the file only just after it had written the log.
    return database.stat().st_ctime < log.stat().st_ctime + _CHECKPOINT_SECONDS


@contextmanager
def _mapped(path: Path) -> Iterator[mmap.mmap]:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        yield content
