"""Swarmix's own formats: its export, and a log of visits. One bad row refuses the file."""

import re

import msgspec

from peer.errors import InputError
from peer.imports import dates
from peer.imports.reading import Reading
from peer.imports.sheet import Record, Sheet, item_in
from peer.imports.tables import number
from peer.items.described import Described
from peer.ratings.export import PREFERENCE, VISIT, read_list, read_text
from peer.ratings.interest import MAX_VISITS, Visit
from peer.ratings.marks import Mark
from peer.ratings.owner import Entered, Preferences

TIME_COLUMNS = ("time", "timestamp", "date")
_VISIT_NUMBERS = {
    "seconds": ("seconds", "secondsspent"),
    "size": ("size",),
    "links_followed": ("linksfollowed",),
    "links_offered": ("linksoffered",),
}
_FAVORITE_COLUMNS = ("favorite", "favourite")
VISIT_COLUMNS = {*_FAVORITE_COLUMNS, *(c for cs in _VISIT_NUMBERS.values() for c in cs)}
_YES, _NO = ("true", "yes", "y", "1", "1.0", "x"), ("false", "no", "n", "0", "0.0", "")


def events(sheet: Sheet) -> Reading:
    return Reading("events", visits=_visits(sheet, sheet.records, escaped=False))


def exported(sheet: Sheet) -> Reading:
    visits = [record for record in sheet.records if record.get("state").lower() == VISIT]
    reading = Reading("swarmix", visits=_visits(sheet, visits, escaped=True))
    for record in sheet.records:
        try:
            naming = read_text(record.get("item")), read_text(record.get("title"))
            known = msgspec.convert((*naming, read_list(record.get("aliases"))), Described)
            if record.get("state").lower() == VISIT:
                reading.visited[known.item] = known
            elif record.get("state").lower() == PREFERENCE:
                reading.preferences = _preferring(reading.preferences, known.item, known.title)
            else:
                reading.marks.append(_mark(known, record))
        except ValueError as error:
            raise sheet.error(record.line, error) from None
    return reading


def exported_json(text: str, name: str) -> Reading:
    try:
        entered = msgspec.json.decode(text, type=Entered)
        marks = list(map(_consistent, entered.marks))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is not what `swarmix export --json` writes: {error}") from None
    visited = {known.item: known for known in entered.visited}
    return Reading("swarmix", marks, [], entered.visits, visited, entered.preferences)


def _preferring(before: Preferences, name: str, cell: str) -> Preferences:
    fields = msgspec.structs.asdict(before) | {name.lower(): cell.lower()}
    return msgspec.convert(fields, Preferences, strict=False)


def _mark(known: Described, record: Record) -> Mark:
    fields = known._asdict() | {
        "value": number(record.get("rating")) if record.get("rating") else None,
        "state": record.get("state").lower(),
        "private": _flag(record.get("private")),
        "candidates": read_list(record.get("candidates")),
        "settled": _flag(record.get("settled")),
    }
    return _consistent(msgspec.convert(fields, Mark))


def _consistent(mark: Mark) -> Mark:
    if (mark.value is None) == (mark.state == "rated"):
        raise ValueError("a row must have a rating exactly when its state is `rated`")
    return mark


def _visits(sheet: Sheet, records: list[Record], *, escaped: bool) -> list[Visit]:
    if len(records) > MAX_VISITS:
        raise sheet.error(records[MAX_VISITS].line, f"a log holds at most {MAX_VISITS:,} visits")
    cells = [(record.line, record.get(*TIME_COLUMNS)) for record in records]
    try:
        readings = dates.readings(cells)
    except ValueError as error:
        raise sheet.error(*error.args) from None
    columns = [column for choices in _VISIT_NUMBERS.values() for column in choices]
    commas = any("," in record.get(column) for record in records for column in columns)
    visits = []
    for record, time, other in zip(records, readings[0], readings[-1], strict=True):
        try:
            if time != other:
                raise ValueError(dates.ambiguity(record.get(*TIME_COLUMNS)))
            item = read_text(record.get("item")) if escaped else _item(record)
            fields = {"item": item, "time": time, "favorite": _flag(record.get(*_FAVORITE_COLUMNS))}
            for field, choices in _VISIT_NUMBERS.items():
                if cell := record.get(*choices):
                    fields[field] = number(cell) if escaped else _amount(cell, commas)
            visits.append(msgspec.convert(fields, Visit, strict=False))
        except ValueError as error:
            raise sheet.error(record.line, error) from None
    return list(dict.fromkeys(visits))


def _item(record: Record) -> str:
    return item_in(record.get("item", "itemid"))


def _amount(cell: str, commas: bool) -> float:
    """Where numbers hold commas, either mark may be the one between thousands."""
    if commas and re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", cell):
        raise ValueError(f"{cell!r} is ambiguous: write numbers without thousands separators")
    return number(cell)


def _flag(cell: str) -> bool:
    if cell.lower() not in _YES + _NO:
        raise ValueError(f"{cell[:40]!r} is neither true nor false")
    return cell.lower() in _YES
