"""Swarmix's own formats: its export, and a log of visits. One bad row refuses the file."""

import re
from collections.abc import Mapping

import msgspec

from peer.errors import InputError
from peer.imports import dates
from peer.imports.reading import Reading
from peer.imports.sheet import Record, Sheet, item_in, whole
from peer.imports.tables import number
from peer.items.described import Described
from peer.items.domains import FILMS
from peer.ratings import upgrade
from peer.ratings.export import PREFERENCE, ROWS, VISIT, count_cell, read_list, read_text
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
    _check_whole(sheet)
    visits = [record for record in sheet.records if record.get("state").lower() == VISIT]
    entered = Entered([], _visits(sheet, visits, escaped=True), [], Preferences())
    days = _days(sheet)
    for record in sheet.records:
        try:
            naming = read_text(record.get("item")), read_text(record.get("title"))
            lists = read_list(record.get("aliases")), read_list(record.get("genres"))
            known = msgspec.convert((*naming, *lists, read_text(record.get("creator"))), Described)
            if record.get("state").lower() == VISIT:
                entered.visited.append(known)
            elif record.get("state").lower() == PREFERENCE:
                entered.preferences = _preferring(entered.preferences, known.item, known.title)
            else:
                entered.marks.append(_mark(known, record, days))
        except ValueError as error:
            raise sheet.error(record.line, error) from None
    reading = _reading(entered, has_domains="domain" in sheet.columns)
    if None in days.values():
        reading.notes.append("Some dates were left out. Write them as 2024-01-31.")
    return reading


def _check_whole(sheet: Sheet) -> None:
    """An export of the first release has no count: only a last row that is short shows a cut."""
    if ROWS in sheet.columns:  # rows that the owner added have no count
        counts = [record.get(ROWS).lower() for record in sheet.records if record.get(ROWS)]
        intact = set(counts) == {count_cell(len(counts))}
    elif sheet.records:
        *others, last = (len(record.cells) == len(sheet.columns) for record in sheet.records)
        intact = last or not (others and all(others))
    else:
        intact = sheet.columns[-1] == "linksoffered" and "domain" not in sheet.columns
    if not intact:
        raise InputError(
            f"{sheet.name} is cut short: it does not have all the rows that were exported. Export"
            f" it again or, if you removed or copied rows yourself, delete the column `{ROWS}`"
        )


def _days(sheet: Sheet) -> dict[str, str | None]:
    """The day in each cell, which a spreadsheet may have rewritten. None where that is in doubt."""
    cells = {r.get(column) for r in sheet.records for column in ("date", "changed")} - {""}
    meant = {cell: dates.cell_meanings(cell) for cell in cells}
    calendar = dates.Calendar(meant.values())
    possible = {cell: calendar.possible(meanings) for cell, meanings in meant.items()}
    return {cell: m[0].date().isoformat() if len(m) == 1 else None for cell, m in possible.items()}


def exported_json(text: str, name: str) -> Reading:
    try:
        entered = msgspec.json.decode(text, type=Entered)
        for mark in entered.marks:
            _consistent(mark)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is not what `swarmix export --json` writes: {error}") from None
    return _reading(entered, has_domains='"unshared"' in text)  # a preference that came with them


def _reading(entered: Entered, *, has_domains: bool) -> Reading:
    if not has_domains:
        entered = upgrade.from_first_release(entered)
    visited = {known.item: known for known in entered.visited}
    return Reading("swarmix", entered.marks, [], entered.visits, visited, entered.preferences)


def _preferring(before: Preferences, name: str, cell: str) -> Preferences:
    value = cell.lower().split() if name.lower() == "unshared" else cell.lower()
    fields = msgspec.structs.asdict(before) | {name.lower(): value}
    return msgspec.convert(fields, Preferences, strict=False)


def _mark(known: Described, record: Record, days: Mapping[str, str | None]) -> Mark:
    fields = known._asdict() | {
        "value": number(record.get("rating")) if record.get("rating") else None,
        "state": record.get("state").lower(),
        "private": _flag(record.get("private")),
        "candidates": read_list(record.get("candidates")),
        "settled": _flag(record.get("settled")),
        "domain": _domain(record),
        "date": days.get(record.get("date")),
        "place": int(number(record.get("place") or "0")),
        "changed": days.get(record.get("changed")),
        "former": [number(value.rstrip("*")) for value in record.get("former").split()],
    }
    return _consistent(msgspec.convert(fields, Mark))


def _domain(record: Record) -> str:
    return record.get("domain").lower() or FILMS


def _consistent(mark: Mark) -> Mark:
    if (mark.value is None) == (mark.state == "rated"):
        raise ValueError("a row must have a rating exactly when its state is `rated`")
    return mark


def _visits(sheet: Sheet, records: list[Record], *, escaped: bool) -> list[Visit]:
    if len(records) > MAX_VISITS:
        raise sheet.error(records[MAX_VISITS].line, f"a log holds at most {MAX_VISITS:,} visits")
    cells = [(record.line, record.get(*TIME_COLUMNS)) for record in records]
    try:
        readings = dates.readings(cells, dates.cell_meanings if escaped else dates.meanings)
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
            fields["domain"] = _domain(record)
            if escaped and record.get("first"):
                fields |= _span(record)
            visits.append(msgspec.convert(fields, Visit, strict=False))
        except ValueError as error:
            raise sheet.error(record.line, error) from None
    return list(dict.fromkeys(visits))


def _span(record: Record) -> dict[str, object]:
    try:
        [[first]] = dates.readings([(record.line, record.get("first"))], dates.cell_meanings)
    except ValueError:
        raise ValueError(
            f"{record.get('first')[:40]!r} is not a time like 2024-01-31 18:30"
        ) from None
    return {"first": first, "count": number(whole(record.get("count")) or record.get("count"))}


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
