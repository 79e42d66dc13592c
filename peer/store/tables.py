"""The tables of the present storage format, and the named facts that one of them holds."""

import sqlite3
from collections.abc import Mapping

import msgspec

OWNER_SCHEMA = (
    "CREATE TABLE IF NOT EXISTS marks (item TEXT PRIMARY KEY, mark TEXT NOT NULL) WITHOUT ROWID",
    "CREATE TABLE IF NOT EXISTS visits (visit TEXT PRIMARY KEY) WITHOUT ROWID",
    "CREATE TABLE IF NOT EXISTS removed (item TEXT PRIMARY KEY, mark TEXT NOT NULL) WITHOUT ROWID",
    "CREATE TABLE IF NOT EXISTS steps"
    " (number INTEGER PRIMARY KEY, named INTEGER NOT NULL, step TEXT NOT NULL)",
)
GOSSIP_SCHEMA = (
    """CREATE TABLE records (
        topic TEXT NOT NULL, author BLOB NOT NULL, place TEXT NOT NULL, head BLOB NOT NULL,
        born REAL NOT NULL, notes BLOB NOT NULL, body BLOB, PRIMARY KEY (topic, author)
    )""",
    """CREATE TABLE editions (
        domain TEXT PRIMARY KEY, version INTEGER NOT NULL, head BLOB, hashes BLOB,
        content BLOB NOT NULL
    )""",
)
SCHEMA = (
    "CREATE TABLE facts (name TEXT PRIMARY KEY, value BLOB NOT NULL)",
    *OWNER_SCHEMA,
    *GOSSIP_SCHEMA,
)


def get_fact[T](connection: sqlite3.Connection, name: str, kind: type[T]) -> T | None:
    row = connection.execute("SELECT value FROM facts WHERE name = ?", (name,)).fetchone()
    return msgspec.msgpack.decode(row[0], type=kind | None) if row else None


def put_facts(connection: sqlite3.Connection, facts: Mapping[str, object]) -> None:
    rows = [(name, msgspec.msgpack.encode(value)) for name, value in facts.items()]
    connection.executemany("REPLACE INTO facts VALUES (?, ?)", rows)
