"""The peer's SQLite file. One thread at a time may use a store."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from typing import NamedTuple, TypeVar

import msgspec

from peer.errors import InputError, RefusedError, StorageError
from peer.gossip.entry import Entry, Item
from peer.ratings.interest import Visit
from peer.ratings.marks import Changes, Mark
from peer.service.home import Home

T = TypeVar("T")

FORMAT = 1
_APPLICATION = int.from_bytes(b"SWMX")
_SCHEMA = f"""
    PRAGMA application_id = {_APPLICATION};
    PRAGMA user_version = {FORMAT};
    BEGIN;
    CREATE TABLE facts (name TEXT PRIMARY KEY, value BLOB NOT NULL);
    CREATE TABLE marks (item TEXT PRIMARY KEY, mark TEXT NOT NULL) WITHOUT ROWID;
    CREATE TABLE visits (visit TEXT PRIMARY KEY) WITHOUT ROWID;
    CREATE TABLE entries (
        id BLOB PRIMARY KEY, heartbeat BLOB NOT NULL, born REAL NOT NULL, route TEXT NOT NULL,
        changed INTEGER NOT NULL, retired INTEGER NOT NULL, profile BLOB
    );
    COMMIT;
"""


class EntryRow(NamedTuple):
    heartbeat: bytes
    born: float
    route: str  # a JSON array
    changed: bool
    retired: bool
    profile: bytes | None

    @classmethod
    def of(cls, e: Entry, retired: bool) -> "EntryRow":
        return cls(e.item.heartbeat, e.born, _json(e.route), e.changed, retired, e.item.encoded)

    def entry(self) -> Entry:
        item = Item(self.heartbeat, self.profile)
        route = msgspec.json.decode(self.route, type=tuple[int, ...])
        return Entry(item, self.born, route=route, changed=bool(self.changed))


class Store:
    def __init__(self, home: Home, first_facts: Mapping[str, object]) -> None:
        """Open the folder's database, or make one with `first_facts` if there never was one."""
        self._path = home.database
        self._rows: dict[bytes, EntryRow] = {}
        with self._explained():
            if not self._path.exists():
                if home.token_file.exists() or self._path.with_suffix(".db-wal").exists():
                    raise self._damaged("it is missing")
                self._create(first_facts)
            self._db = sqlite3.connect(self._path, check_same_thread=False)
            try:
                self._check()
            except BaseException:
                self._db.close()
                raise

    def _create(self, facts: Mapping[str, object]) -> None:
        """Whole or not at all, so that a file that lacks anything is known to be damaged."""
        draft = self._path.with_suffix(".new")
        draft.unlink(missing_ok=True)
        draft.touch(0o600)
        with closing(sqlite3.connect(draft)) as self._db:
            self._db.execute("PRAGMA journal_mode = MEMORY")
            self._db.executescript(_SCHEMA)
            with self._db:
                self._put_facts(facts)
        draft.replace(self._path)

    def _check(self) -> None:
        # SQLite would take an empty file for a new database, and discard its log.
        if not self._path.stat().st_size:
            raise self._damaged("it is empty")
        self._db.execute("PRAGMA locking_mode = EXCLUSIVE")
        self._db.execute("PRAGMA cache_size = -128")  # KiB: the peer holds what it has read
        if self._pragma("application_id") != _APPLICATION:
            raise self._damaged("it is not a Swarmix database")
        if (found := self._pragma("user_version")) != FORMAT:
            raise StorageError(
                f"{self._path} has format {found}, and this Swarmix reads {FORMAT}. Upgrade it."
            )
        if self._pragma("quick_check(1)") != "ok":
            raise self._damaged("it fails SQLite's check")
        for setting in ("journal_mode = WAL", "fullfsync = ON", "cache_size = -64"):
            self._pragma(setting)

    def _pragma(self, text: str) -> object:
        row = self._db.execute(f"PRAGMA {text}").fetchone()
        return row and row[0]

    def _damaged(self, why: object) -> StorageError:
        return StorageError(
            f"{self._path} is damaged: {why}. Restore the folder from a backup, or move it aside"
            " to start afresh."
        )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.OperationalError, OSError) as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_ERROR:  # a table is gone
                raise self._damaged(error) from error
            raise StorageError(
                f"Cannot use {self._path}: {error}. Check the disk's free space; nothing that was"
                " acknowledged is lost."
            ) from error
        except (sqlite3.DatabaseError, msgspec.DecodeError, UnicodeError, RefusedError) as error:
            raise self._damaged(error) from error

    def close(self) -> None:
        self._db.close()

    def fact(self, name: str, kind: type[T]) -> T | None:
        with self._explained():
            row = self._db.execute("SELECT value FROM facts WHERE name = ?", (name,)).fetchone()
            return msgspec.msgpack.decode(row[0], type=kind | None) if row else None

    def holds(self, name: str, value: object) -> bool:
        query = "SELECT 1 FROM facts WHERE name = ? AND value = ?"
        with self._explained():
            return bool(self._db.execute(query, (name, msgspec.msgpack.encode(value))).fetchone())

    def required(self, name: str, kind: type[T]) -> T:
        if (value := self.fact(name, kind)) is None:
            raise self._damaged(f"it has no {name}")
        return value

    def marks(self) -> dict[str, Mark]:
        return {mark.item: mark for mark in self._decoded("SELECT mark FROM marks", Mark)}

    def visits(self) -> list[Visit]:
        return self._decoded("SELECT visit FROM visits", Visit)

    def _decoded(self, query: str, kind: type[T]) -> list[T]:
        decoder = msgspec.json.Decoder(kind)
        with self._explained():
            return [decoder.decode(text) for (text,) in self._db.execute(query)]

    def entries(self) -> tuple[list[Entry], list[Entry]]:
        """The cache, and the retired entries."""
        with self._explained():
            rows = self._db.execute("SELECT * FROM entries ORDER BY rowid")
            self._rows = {owner: EntryRow(*rest) for owner, *rest in rows}
            cache = [row.entry() for row in self._rows.values() if not row.retired]
            return cache, [row.entry() for row in self._rows.values() if row.retired]

    def write(
        self,
        facts: Mapping[str, object],
        changes: Changes | None = None,
        visits: Iterable[Visit] = (),
        *,
        clear_visits: bool = False,
    ) -> None:
        """All or nothing, and on the disk before this returns."""
        changes = changes or {}
        with self._transaction("FULL"):
            self._put_facts(facts)
            removed = [(item,) for item, mark in changes.items() if mark is None]
            self._db.executemany("DELETE FROM marks WHERE item = ?", removed)
            marks = [(item, _json(mark)) for item, mark in changes.items() if mark]
            self._db.executemany("REPLACE INTO marks VALUES (?, ?)", marks)
            if clear_visits:
                self._db.execute("DELETE FROM visits")
            self._db.executemany("REPLACE INTO visits VALUES (?)", [(_json(v),) for v in visits])

    def write_gossip(self, rows: dict[bytes, EntryRow], facts: Mapping[str, object]) -> None:
        """Safe from a kill but not from a power cut, which costs only some gossip."""
        with self._transaction("NORMAL"):
            self._put_facts(facts)
            gone = [(owner,) for owner in self._rows.keys() - rows.keys()]
            self._db.executemany("DELETE FROM entries WHERE id = ?", gone)
            new = [(owner, *row) for owner, row in rows.items() if self._rows.get(owner) != row]
            self._db.executemany("REPLACE INTO entries VALUES (?, ?, ?, ?, ?, ?, ?)", new)
        self._rows = rows

    @contextmanager
    def _transaction(self, synchronous: str) -> Iterator[None]:
        with self._explained():
            self._db.execute(f"PRAGMA synchronous = {synchronous}")
            with self._db:
                yield

    def _put_facts(self, facts: Mapping[str, object]) -> None:
        rows = [(name, msgspec.msgpack.encode(value)) for name, value in facts.items()]
        self._db.executemany("REPLACE INTO facts VALUES (?, ?)", rows)


def check_readable(values: Iterable[T], kind: type[T]) -> None:
    """A constructor checks nothing, and a store with one bad value does not open again."""
    decoder = msgspec.msgpack.Decoder(kind)  # JSON would let NaN through, as null
    for value in values:
        try:
            decoder.decode(msgspec.msgpack.encode(value))
        except (ValueError, TypeError, OverflowError) as error:
            item = f" for {value.item!r:.60}" if hasattr(value, "item") else ""
            raise InputError(f"Bad {kind.__name__.lower()}{item}: {error}.") from None


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
