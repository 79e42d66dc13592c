"""What importing a file would change. The caller applies all of it or, for a dry run, none."""

import dataclasses
from typing import NamedTuple

from msgspec.structs import replace

from peer import limits
from peer.errors import InputError
from peer.imports import formats
from peer.imports.draft import Draft
from peer.imports.reading import File, Options, Reading
from peer.imports.report import Report
from peer.imports.telling import report_of
from peer.ratings import days
from peer.ratings.edit import Edit
from peer.ratings.marks import Mark
from peer.ratings.owner import Owner
from peer.ratings.preferences import Chosen


class Plan(NamedTuple):
    edit: Edit
    report: Report


def plan_import(
    file: File,
    options: Options,
    owner: Owner,
    now: float,
    *,
    private: bool = False,
    overwrite: bool = False,
) -> Plan:
    reading = formats.read([file], options, owner)
    if options.domain and reading.format != "swarmix":
        reading.visits = [replace(visit, domain=options.domain) for visit in reading.visits]
    return plan_reading(reading, owner, now, file.name, private=private, overwrite=overwrite)


def plan_reading(
    reading: Reading,
    owner: Owner,
    now: float,
    name: str,
    *,
    private: bool = False,
    overwrite: bool = False,
) -> Plan:
    """With `overwrite`, the file wins even over what is newer, and over removals."""
    if private and (reading.visits or reading.plays) and owner.preferences.share_interest:
        raise InputError(
            f"{name} holds visits, and this peer shares what it derives from all its visits. To"
            " keep them private, first run `swarmix prefer --no-share-interest`"
        )
    if len(reading.marks) > 2 * limits.MAX_RATINGS:
        raise InputError(f"{name} would make more than the {limits.MAX_RATINGS:,} ratings allowed")
    draft = Draft(owner, now, overwrite)
    rows = _stamped(reading, owner, now, private)
    edit = (
        draft.restore(rows, reading) if reading.format == "swarmix" else draft.enter(rows, reading)
    )
    preferences = _preferences(reading, owner, private)
    edit = dataclasses.replace(edit, name=f"the import of {name}").preferring(owner, preferences)
    new = edit.applied(owner, now)
    return Plan(edit, report_of(reading, draft, edit, new, preferences))


def _stamped(reading: Reading, owner: Owner, now: float, private: bool) -> list[Mark]:
    """The rows with their privacy, and with places in the order after all that the owner has."""
    today, tomorrow = days.day_at(now), days.day_at(now + 86_400)

    def past(day: str | None) -> str | None:
        """It may be tomorrow where the site is. A later day is a mistake."""
        return min(day, today) if day and day <= tomorrow else None

    rows = []
    for place, row in enumerate(reading.marks, 1):
        if reading.format == "swarmix":
            place = row.place
        elif not row.date:
            place = 0
        hidden = row.private or (private and row.state in ("rated", "seen"))
        row = replace(row, private=hidden, date=past(row.date), changed=past(row.changed))
        rows.append(replace(row, place=place and owner.last_place + place))
    return rows


def _preferences(reading: Reading, owner: Owner, private: bool) -> Chosen:
    """Those that an export sets. A file must not share what this peer keeps private."""
    chosen = reading.preferences.chosen
    if private or owner.visits:
        chosen.pop("share_interest", None)
    if private or any(mark.state == "seen" for mark in owner.marks.values()):
        chosen.pop("share_seen", None)
    if "unshared" in chosen:
        chosen["unshared"] = tuple(
            sorted({*reading.preferences.unshared, *owner.preferences.unshared})
        )
    return chosen
