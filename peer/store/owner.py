"""The owner's side of the database: marks, visits and preferences."""

from collections.abc import Iterable
from typing import TypeVar

import msgspec

from peer.errors import InputError
from peer.items.catalog import Catalog
from peer.items.described import Described
from peer.ratings.edit import Edit
from peer.ratings.interest import Visit, interest
from peer.ratings.marks import Mark
from peer.ratings.owner import Owner, Preferences
from peer.store.store import Store, put_facts

T = TypeVar("T")


def read_owner(store: Store, catalog: Catalog, now: float) -> Owner:
    marks = {mark.item: mark for mark in _decoded(store, "SELECT mark FROM marks", Mark)}
    visits = tuple(_decoded(store, "SELECT visit FROM visits", Visit))
    preferences = store.fact("preferences", Preferences) or Preferences()
    visited = {known.item: known for known in store.fact("visited", list[Described]) or ()}
    return Owner(marks, visits, interest(visits, now), preferences, catalog, visited)


def _decoded(store: Store, query: str, kind: type[T]) -> list[T]:
    decoder = msgspec.json.Decoder(kind)
    with store.database.explained():
        return [decoder.decode(text) for (text,) in store.database.connection.execute(query)]


def prepare(edit: Edit, old: Owner, now: float) -> tuple[Edit, Owner]:
    """The edit as it will be stored, and the owner that it makes. Bad values are refused here."""
    edit = edit.gathering(old)
    check_readable(filter(None, edit.changes.values()), Mark)
    check_readable(edit.visits, Visit)
    if edit.preferences:
        check_readable([edit.preferences], Preferences)
    return edit, edit.applied(old, now)


def write_edit(store: Store, edit: Edit, old: Owner, new: Owner) -> None:
    """All or nothing, and on the disk before this returns."""
    facts, db = dict(edit.facts), store.database.connection
    if edit.preferences:
        facts["preferences"] = edit.preferences
    if new.visited != old.visited:
        facts["visited"] = list(new.visited.values())
    with store.database.transaction("FULL"):
        put_facts(db, facts)
        removed = [(item,) for item, mark in edit.changes.items() if mark is None]
        db.executemany("DELETE FROM marks WHERE item = ?", removed)
        marks = [(item, _json(mark)) for item, mark in edit.changes.items() if mark]
        db.executemany("REPLACE INTO marks VALUES (?, ?)", marks)
        if edit.clear_visits:
            db.execute("DELETE FROM visits")
        db.executemany("REPLACE INTO visits VALUES (?)", [(_json(v),) for v in edit.visits])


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
