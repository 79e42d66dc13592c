"""The SQLite file: making, checking and migrating it, and transactions.

Every change goes through `transaction`. One thread at a time may use the connection, but any may
take a snapshot.
"""

import sqlite3
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress

import msgspec

from peer import limits
from peer.errors import RefusedError, StorageError
from peer.store import stamps
from peer.store.home import Home, sync_names

APPLICATION = int.from_bytes(b"SWMX")
_MAX_LOG_BYTES = 4 * limits.MIB
_DAMAGE = sqlite3.SQLITE_ERROR, sqlite3.SQLITE_IOERR_SHORT_READ  # a lost table, or a cut file

Step = Callable[[sqlite3.Connection], None]


class Database:
    def __init__(self, home: Home, fill: Step | None, migrations: Mapping[int, Step]) -> None:
        """Open the folder's database. If there never was one, `fill` writes its first content.

        `migrations` maps each earlier format to the step that brings it to the next. A step runs
        inside a transaction, so it may not commit, as `executescript` would.
        """
        self.path = home.database
        self.format = max(migrations, default=0) + 1
        self._log = home.log
        self._turn = threading.RLock()
        self._log_is_stamped = False
        self._may_equal_a_backup = True  # until the file takes in a stamp of this run
        self._scrubbed_at = -1  # the connection's count of changes
        with self.explained():
            if not self.path.exists():
                if not fill or home.token_file.exists() or self._log.exists():
                    raise self.damaged("it is missing")
                self._create(fill)
            self._check_files()
            self.connection = sqlite3.connect(self.path, check_same_thread=False)
            try:
                self._check()
                if fill:
                    self._migrate(migrations)
                for setting in ("journal_mode = WAL", "wal_autocheckpoint = 0", "cache_size = -64"):
                    self._pragma(setting)
            except BaseException:
                self.connection.close()
                raise

    @classmethod
    def as_it_is(cls, home: Home) -> Database:
        """To read or copy a database of any format: with no `fill`, none is made or migrated."""
        return cls(home, None, {})

    def _create(self, fill: Step) -> None:
        """Whole or not at all, so that a file that lacks anything is known to be damaged."""
        draft = self.path.with_suffix(".new")
        draft.unlink(missing_ok=True)
        draft.touch(0o600)
        with closing(sqlite3.connect(draft)) as connection:
            connection.execute("PRAGMA journal_mode = MEMORY")
            connection.execute(f"PRAGMA application_id = {APPLICATION}")
            connection.execute(f"PRAGMA user_version = {self.format}")
            with connection:
                fill(connection)
        draft.replace(self.path)
        sync_names(self.path.parent)

    def _check_files(self) -> None:
        """What SQLite would get wrong merely by opening the database."""
        if not self.path.stat().st_size:  # it would start afresh, and discard the log
            raise self.damaged("it is empty")
        if self._log_bytes() and not stamps.continues(self._log, self.path):
            raise StorageError(
                f"{self._log} was left by another copy of {self.path.name}. If you have copied a"
                f" backup into this folder, delete {self._log.name} and start again."
            )

    def _check(self) -> None:
        self._pragma("locking_mode = EXCLUSIVE")
        self._pragma("cache_size = -128")  # KiB: the peer holds what it has read
        self._pragma("secure_delete = ON")  # builds of SQLite differ in their default
        self._pragma("fullfsync = ON")
        if self._pragma("application_id") != APPLICATION:
            raise self.damaged("it is not a Swarmix database")
        if self._pragma("quick_check(1)") != "ok":
            raise self.damaged("it fails SQLite's check")
        (page,) = self.connection.execute("PRAGMA page_size").fetchone()
        if self.path.stat().st_size % page and not self._log_bytes():  # that check may miss it
            raise self.damaged("it is cut short")

    def _migrate(self, migrations: Mapping[int, Step]) -> None:
        (found,) = self.connection.execute("PRAGMA user_version").fetchone()
        if found == self.format:
            return
        if found not in migrations:
            raise StorageError(
                f"{self.path} has format {found}, and this Swarmix reads {self.format}. Upgrade it."
            )
        self._pragma("journal_mode = DELETE")  # so that no log is ever without its stamp
        for earlier in range(found, self.format):
            with self.connection:
                self.connection.execute("BEGIN")
                migrations[earlier](self.connection)
                self._pragma(f"user_version = {earlier + 1}")
        self.scrub()

    def _pragma(self, text: str) -> object:
        row = self.connection.execute(f"PRAGMA {text}").fetchone()
        return row and row[0]

    def damaged(self, why: object) -> StorageError:
        return StorageError(
            f"{self.path} is damaged: {why}. Restore the folder from a backup (`swarmix restore"
            " FILE`), or move it aside to start afresh."
        )

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.OperationalError, OSError) as error:
            if getattr(error, "sqlite_errorcode", None) in _DAMAGE:
                raise self.damaged(error) from error
            raise StorageError(
                f"Cannot use {self.path}: {error}. Check the disk's free space; nothing that was"
                " acknowledged is lost."
            ) from error
        except (sqlite3.DatabaseError, msgspec.DecodeError, UnicodeError, RefusedError) as error:
            raise self.damaged(error) from error

    def close(self) -> None:
        with self._turn:
            self.connection.close()

    def snapshot(self) -> bytes:
        """The database as one file, between two transactions, with nothing that was deleted."""
        with self.explained(), closing(sqlite3.connect(":memory:")) as copy:
            with self._turn:
                self.connection.backup(copy)
            copy.execute("VACUUM")
            return copy.serialize()

    @contextmanager
    def transaction(self, synchronous: str) -> Iterator[None]:
        with self._turn, self.explained():
            self._pragma(f"synchronous = {synchronous}")
            changes = self.connection.total_changes
            with self.connection:
                yield
                if self.connection.total_changes == changes:
                    return
                if not self._log_is_stamped:
                    stamps.stamp(self.connection)
            self._log_is_stamped = True
            if self._may_equal_a_backup or self._log_bytes() > _MAX_LOG_BYTES:
                with suppress(sqlite3.OperationalError):  # no room: the log keeps it until there is
                    self._checkpoint()

    def scrub(self) -> bool:
        """Leave nothing that was deleted or replaced in the files. False if the disk is full.

        This rewrites the whole database, because `secure_delete` misses the copies that rows leave
        behind when they move from one page to another.
        """
        if self.connection.total_changes == self._scrubbed_at:
            return True
        try:
            with self._turn:
                self._checkpoint()  # needs the least room, and erases nearly all
                self.connection.execute("VACUUM")
                self._checkpoint()
        except sqlite3.OperationalError:
            return False
        self._scrubbed_at = self.connection.total_changes
        return True

    def _checkpoint(self) -> None:
        """Move the log into the file, and empty it."""
        self._pragma("wal_checkpoint(TRUNCATE)")
        if self._log_is_stamped:
            self._log_is_stamped = self._may_equal_a_backup = False

    def _log_bytes(self) -> int:
        try:
            return self._log.stat().st_size
        except FileNotFoundError:
            return 0
