"""The owner's side of the database: marks, removals, visits, preferences and the steps to undo."""

import sqlite3
import time
from collections.abc import Iterable, Mapping
from dataclasses import replace

import msgspec

from peer.errors import InputError
from peer.items.catalog import Catalog
from peer.items.described import Described
from peer.ratings import days, upgrade
from peer.ratings.edit import Edit, interest_by_domain
from peer.ratings.interest import Visit
from peer.ratings.marks import Changes, Mark
from peer.ratings.owner import Entered, Owner, Preferences
from peer.ratings.step import MAX_STEPS, Step, step_between
from peer.store.store import Store
from peer.store.tables import OWNER_SCHEMA, put_facts


def migrate_owner(connection: sqlite3.Connection) -> None:
    """From format 1, inside the caller's transaction."""
    for statement in OWNER_SCHEMA:
        connection.execute(statement)
    marks = _decoded(connection, "SELECT mark FROM marks", Mark)
    visits = _decoded(connection, "SELECT visit FROM visits", Visit)
    row = connection.execute("SELECT value FROM facts WHERE name = 'visited'").fetchone()
    visited = msgspec.msgpack.decode(row[0], type=list[Described]) if row else []
    new = upgrade.from_first_release(Entered(marks, visits, visited, Preferences()))
    # The owner may have set any of them yesterday, so no file from before today replaces one.
    today = days.day_at(time.time())
    kept: Changes = {mark.item: msgspec.structs.replace(mark, changed=today) for mark in new.marks}
    _write_marks(connection, "marks", kept)
    _write_visits(connection, visits, new.visits)


def read_owner(store: Store, catalogs: Mapping[str, Catalog], now: float) -> Owner:
    db = store.database.connection
    with store.database.explained():
        marks = {mark.item: mark for mark in _decoded(db, "SELECT mark FROM marks", Mark)}
        removed = {mark.item: mark for mark in _decoded(db, "SELECT mark FROM removed", Mark)}
        visits = tuple(_decoded(db, "SELECT visit FROM visits", Visit))
        if db.execute("SELECT 1 FROM steps WHERE NOT json_valid(step)").fetchone():
            raise store.database.damaged("its history of edits cannot be read")
    preferences = store.fact("preferences", Preferences) or Preferences()
    visited = {known.item: known for known in store.fact("visited", list[Described]) or ()}
    interest = interest_by_domain(visits, now)
    owner = Owner(marks, visits, interest, preferences, dict(catalogs), visited, removed)
    return replace(owner, revision=int(now * 1000))  # so that no two runs use the same revision


def _decoded[T](db: sqlite3.Connection, query: str, kind: type[T]) -> list[T]:
    decoder = msgspec.json.Decoder(kind)
    return [decoder.decode(text) for (text,) in db.execute(query)]


def last_steps(store: Store) -> list[Step]:
    """The latest steps, back to the latest with a name."""
    query = """
        SELECT step FROM steps WHERE number >= (SELECT max(number) FROM steps WHERE named)
        ORDER BY number DESC
    """
    with store.database.explained():
        return _decoded(store.database.connection, query, Step)


def prepare(edit: Edit, old: Owner, now: float) -> tuple[Edit, Owner]:
    """The edit as it will be stored, and the owner that it makes. Bad values are refused here."""
    edit = edit.gathering(old)
    check_readable(filter(None, edit.changes.values()), Mark)
    check_readable(edit.visits, Visit)
    check_readable(edit.visited.values(), Described)
    if edit.preferences:
        check_readable([edit.preferences], Preferences)
    new = edit.applied(old, now)
    if edit.name or edit.catalogs:
        edit = replace(edit, step=step_between(old, new, edit.name, edit.changes, edit.removed))
    return edit, new


def write_edit(store: Store, edit: Edit, old: Owner, new: Owner) -> None:
    """Inside the caller's transaction."""
    facts, db = dict(edit.facts), store.database.connection
    if edit.preferences:
        facts["preferences"] = edit.preferences
    if new.visited != old.visited:
        facts["visited"] = list(new.visited.values())
    put_facts(db, facts)
    _write_marks(db, "marks", edit.changes)
    _write_marks(db, "removed", edit.removed)
    if new.visits is not old.visits:
        _write_visits(db, old.visits, new.visits)
    _write_steps(db, edit)


def _write_marks(db: sqlite3.Connection, table: str, changes: Changes) -> None:
    gone = [(item,) for item, mark in changes.items() if mark is None]
    db.executemany(f"DELETE FROM {table} WHERE item = ?", gone)
    marks = [(item, _json(mark)) for item, mark in changes.items() if mark]
    db.executemany(f"REPLACE INTO {table} VALUES (?, ?)", marks)


def _write_visits(db: sqlite3.Connection, old: Iterable[Visit], new: Iterable[Visit]) -> None:
    before, after = set(old), set(new)
    if before - after:  # a row is its own key, and equal visits may be spelled `1` or `1.0`
        db.execute("DELETE FROM visits")
        before = set()
    db.executemany("REPLACE INTO visits VALUES (?)", [(_json(v),) for v in after - before])


def _write_steps(db: sqlite3.Connection, edit: Edit) -> None:
    if edit.drop_steps:
        latest = "SELECT number FROM steps ORDER BY number DESC LIMIT ?"
        db.execute(f"DELETE FROM steps WHERE number IN ({latest})", (edit.drop_steps,))
    if edit.step:
        db.execute("INSERT INTO steps VALUES (NULL, ?, ?)", (bool(edit.name), _json(edit.step)))
        kept = "SELECT number FROM steps WHERE named ORDER BY number DESC LIMIT ?"
        oldest = f"SELECT coalesce(min(number), 1e18) FROM ({kept})"
        db.execute(f"DELETE FROM steps WHERE number < ({oldest})", (MAX_STEPS,))


def check_readable[T](values: Iterable[T], kind: type[T]) -> None:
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
