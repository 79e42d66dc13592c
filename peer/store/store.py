"""What the database holds besides the owner's side: named facts, records and editions."""

import sqlite3
from collections.abc import Mapping
from typing import NamedTuple

import msgspec

from peer.store.database import Database
from peer.store.home import Home
from peer.store.migrations import MIGRATIONS
from peer.store.prepared import PreparedFiles
from peer.store.tables import SCHEMA, get_fact, put_facts


class RecordRow(NamedTuple):
    place: str  # in a cache, or among the owner's
    head: bytes
    born: float
    notes: bytes  # what else the holder knows of it, as msgpack
    body: bytes | None


RecordRows = dict[tuple[str, bytes], RecordRow]  # by topic and author


class EditionRow(NamedTuple):
    domain: str
    version: int
    head: bytes | None  # None in an edition of format 1, which can be used but not passed on
    hashes: bytes | None
    content: bytes


class Store:
    def __init__(self, home: Home, first_facts: Mapping[str, object]) -> None:
        """Open the folder's database, or make one with `first_facts` if there never was one."""

        def fill(connection: sqlite3.Connection) -> None:
            for statement in SCHEMA:
                connection.execute(statement)
            put_facts(connection, first_facts)

        self.database = Database(home, fill, MIGRATIONS)
        self.prepared = PreparedFiles(home.folder)
        self._db = self.database.connection
        self._rows: RecordRows = {}
        self.needs_scrub = bool(self.fact("needs scrub", bool))

    def close(self) -> None:
        self.database.close()

    def fact[T](self, name: str, kind: type[T]) -> T | None:
        with self.database.explained():
            return get_fact(self._db, name, kind)

    def holds(self, name: str, value: object) -> bool:
        query = "SELECT 1 FROM facts WHERE name = ? AND value = ?"
        with self.database.explained():
            return bool(self._db.execute(query, (name, msgspec.msgpack.encode(value))).fetchone())

    def required[T](self, name: str, kind: type[T]) -> T:
        if (value := self.fact(name, kind)) is None:
            raise self.database.damaged(f"it has no {name}")
        return value

    def write(self, facts: Mapping[str, object]) -> None:
        """All or nothing, and on the disk before this returns."""
        with self.database.transaction("FULL"):
            put_facts(self._db, facts)

    def records(self) -> RecordRows:
        with self.database.explained():
            rows = self._db.execute("SELECT * FROM records ORDER BY rowid")
            self._rows = {(topic, author): RecordRow(*rest) for topic, author, *rest in rows}
        return self._rows

    def write_gossip(self, rows: RecordRows, facts: Mapping[str, object], *, synced: bool) -> None:
        """Unless it is synced, it is safe from a kill but not from a power cut."""
        gone = self._rows.keys() - rows.keys()
        new = {key: row for key, row in rows.items() if self._rows.get(key) != row}
        replaced = any(self._rows.get(key, row).body != row.body for key, row in new.items())
        needs_scrub = self.needs_scrub or replaced or bool(gone)
        with self.database.transaction("FULL" if synced else "NORMAL"):
            put_facts(self._db, {**facts, "needs scrub": needs_scrub})
            self._db.executemany("DELETE FROM records WHERE topic = ? AND author = ?", gone)
            values = [(*key, *row) for key, row in new.items()]
            self._db.executemany("REPLACE INTO records VALUES (?, ?, ?, ?, ?, ?, ?)", values)
        self._rows, self.needs_scrub = rows, needs_scrub

    def scrub(self) -> None:
        """Erase the bodies that have gone from the table. On a full disk it stays needed."""
        self.needs_scrub = not self.database.scrub()

    def editions(self) -> list[EditionRow]:
        with self.database.explained():
            return [EditionRow(*row) for row in self._db.execute("SELECT * FROM editions")]

    def put_edition(self, edition: EditionRow) -> None:
        """Inside the transaction that matches the owner's marks to its catalog."""
        self._db.execute("REPLACE INTO editions VALUES (?, ?, ?, ?, ?)", edition)

    def forget(self, facts: Mapping[str, object], *, records: bool) -> None:
        """Drop the editions, and with `records` all that came by gossip."""
        with self.database.transaction("FULL"):
            self._db.execute("DELETE FROM editions")
            if records:
                self._db.execute("DELETE FROM records")
                self._rows = {}
            put_facts(self._db, facts)
        self.prepared.forget()
        self.database.scrub()
