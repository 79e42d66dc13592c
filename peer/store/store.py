"""What the database holds besides the owner's side: named facts, and the cache."""

import sqlite3
from collections.abc import Mapping
from typing import NamedTuple, TypeVar

import msgspec

from peer.gossip.entry import Entry, Item
from peer.store.database import Database
from peer.store.home import Home

T = TypeVar("T")

_SCHEMA = """
    CREATE TABLE facts (name TEXT PRIMARY KEY, value BLOB NOT NULL);
    CREATE TABLE marks (item TEXT PRIMARY KEY, mark TEXT NOT NULL) WITHOUT ROWID;
    CREATE TABLE visits (visit TEXT PRIMARY KEY) WITHOUT ROWID;
    CREATE TABLE entries (
        id BLOB PRIMARY KEY, heartbeat BLOB NOT NULL, born REAL NOT NULL, route TEXT NOT NULL,
        changed INTEGER NOT NULL, retired INTEGER NOT NULL, profile BLOB
    );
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

        def fill(connection: sqlite3.Connection) -> None:
            connection.executescript(_SCHEMA)
            put_facts(connection, first_facts)

        self.database = Database(home, fill, {})
        self._db = self.database.connection
        self._rows: dict[bytes, EntryRow] = {}
        from peer.store.owner import OWNER_SCHEMA  # until format 2 makes these tables

        with self.database.explained():
            for statement in OWNER_SCHEMA[2:]:
                self._db.execute(statement)

    def close(self) -> None:
        self.database.close()

    def fact(self, name: str, kind: type[T]) -> T | None:
        with self.database.explained():
            row = self._db.execute("SELECT value FROM facts WHERE name = ?", (name,)).fetchone()
            return msgspec.msgpack.decode(row[0], type=kind | None) if row else None

    def holds(self, name: str, value: object) -> bool:
        query = "SELECT 1 FROM facts WHERE name = ? AND value = ?"
        with self.database.explained():
            return bool(self._db.execute(query, (name, msgspec.msgpack.encode(value))).fetchone())

    def required(self, name: str, kind: type[T]) -> T:
        if (value := self.fact(name, kind)) is None:
            raise self.database.damaged(f"it has no {name}")
        return value

    def entries(self) -> tuple[list[Entry], list[Entry]]:
        """The cache, and the retired entries."""
        with self.database.explained():
            rows = self._db.execute("SELECT * FROM entries ORDER BY rowid")
            self._rows = {owner: EntryRow(*rest) for owner, *rest in rows}
            cache = [row.entry() for row in self._rows.values() if not row.retired]
            return cache, [row.entry() for row in self._rows.values() if row.retired]

    def write(self, facts: Mapping[str, object]) -> None:
        """All or nothing, and on the disk before this returns."""
        with self.database.transaction("FULL"):
            put_facts(self._db, facts)

    def write_gossip(self, rows: dict[bytes, EntryRow], facts: Mapping[str, object]) -> None:
        """Safe from a kill but not from a power cut, which costs only some gossip."""
        with self.database.transaction("NORMAL"):
            put_facts(self._db, facts)
            gone = [(owner,) for owner in self._rows.keys() - rows.keys()]
            self._db.executemany("DELETE FROM entries WHERE id = ?", gone)
            new = [(owner, *row) for owner, row in rows.items() if self._rows.get(owner) != row]
            self._db.executemany("REPLACE INTO entries VALUES (?, ?, ?, ?, ?, ?, ?)", new)
        self._rows = rows


def put_facts(connection: sqlite3.Connection, facts: Mapping[str, object]) -> None:
    rows = [(name, msgspec.msgpack.encode(value)) for name, value in facts.items()]
    connection.executemany("REPLACE INTO facts VALUES (?, ?)", rows)


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
