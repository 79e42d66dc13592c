"""The SQLite file: making it, checking it, and transactions. One thread at a time may use it."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

import msgspec

from peer.errors import RefusedError, StorageError
from peer.store.home import Home

FORMAT = 1
_APPLICATION = int.from_bytes(b"SWMX")


class Database:
    def __init__(self, home: Home, fill: Callable[[sqlite3.Connection], None]) -> None:
        """Open the folder's database. If there never was one, `fill` writes its first content."""
        self.path = home.database
        with self.explained():
            if not self.path.exists():
                if home.token_file.exists() or self.path.with_suffix(".db-wal").exists():
                    raise self.damaged("it is missing")
                self._create(fill)
            self.connection = sqlite3.connect(self.path, check_same_thread=False)
            try:
                self._check()
            except BaseException:
                self.connection.close()
                raise

    def _create(self, fill: Callable[[sqlite3.Connection], None]) -> None:
        """Whole or not at all, so that a file that lacks anything is known to be damaged."""
        draft = self.path.with_suffix(".new")
        draft.unlink(missing_ok=True)
        draft.touch(0o600)
        with closing(sqlite3.connect(draft)) as connection:
            connection.execute("PRAGMA journal_mode = MEMORY")
            connection.execute(f"PRAGMA application_id = {_APPLICATION}")
            connection.execute(f"PRAGMA user_version = {FORMAT}")
            with connection:
                fill(connection)
        draft.replace(self.path)

    def _check(self) -> None:
        # SQLite would take an empty file for a new database, and discard its log.
        if not self.path.stat().st_size:
            raise self.damaged("it is empty")
        self.connection.execute("PRAGMA locking_mode = EXCLUSIVE")
        self.connection.execute("PRAGMA cache_size = -128")  # KiB: the peer holds what it has read
        if self._pragma("application_id") != _APPLICATION:
            raise self.damaged("it is not a Swarmix database")
        if (found := self._pragma("user_version")) != FORMAT:
            raise StorageError(
                f"{self.path} has format {found}, and this Swarmix reads {FORMAT}. Upgrade it."
            )
        if self._pragma("quick_check(1)") != "ok":
            raise self.damaged("it fails SQLite's check")
        for setting in ("journal_mode = WAL", "fullfsync = ON", "cache_size = -64"):
            self._pragma(setting)

    def _pragma(self, text: str) -> object:
        row = self.connection.execute(f"PRAGMA {text}").fetchone()
        return row and row[0]

    def damaged(self, why: object) -> StorageError:
        return StorageError(
            f"{self.path} is damaged: {why}. Restore the folder from a backup, or move it aside"
            " to start afresh."
        )

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.OperationalError, OSError) as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_ERROR:  # a table is gone
                raise self.damaged(error) from error
            raise StorageError(
                f"Cannot use {self.path}: {error}. Check the disk's free space; nothing that was"
                " acknowledged is lost."
            ) from error
        except (sqlite3.DatabaseError, msgspec.DecodeError, UnicodeError, RefusedError) as error:
            raise self.damaged(error) from error

    def close(self) -> None:
        self.connection.close()

    @contextmanager
    def transaction(self, synchronous: str) -> Iterator[None]:
        with self.explained():
            self.connection.execute(f"PRAGMA synchronous = {synchronous}")
            with self.connection:
                yield
