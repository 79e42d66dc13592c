"""Commands by which the owner enters, lists and takes away their ratings."""

import os
import re
import sys
from pathlib import Path
from typing import Any

import click

from peer import limits
from peer.cli.client import Client, item_path, with_client
from peer.cli.output import emit_json, json_option, plain, say, table
from peer.errors import InputError

_DATED = re.compile(r".+\(\d{4}\)")
_LISTED = 10

new_option = click.option("--new", is_flag=True, help="It is not in the catalog: add it as typed.")
id_option = click.option("--id", "by_id", is_flag=True, help="ITEM is an id, and not a title.")


def _name(marked: dict[str, Any]) -> str:
    return str(marked["title"] or marked["item"])


def _one_of(text: str, candidates: list[dict[str, Any]], advice: str) -> InputError:
    for candidate in candidates:
        say(f"  {candidate['item']:>8}  {candidate['title'] or ''}", err=True)
    fits = "could be any of" if len(candidates) > 1 else "is not exactly"
    return InputError(f"{text!r} {fits} the above. {advice}")


def _what(marked: dict[str, Any]) -> str:
    return f"{marked['value']:g}" if marked["value"] else str(marked["state"]).replace("-", " ")


def _at_terminal(as_json: bool) -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty() and not as_json


def _confirm_number(text: str, marked: dict[str, Any] | None, as_json: bool) -> None:
    """`1917` is one film's id, and the title of another that the catalog may lack.

    A program means the id. A person is asked.
    """
    if text.isdecimal() and _at_terminal(as_json):
        title = (marked and marked["title"]) or "whichever item a catalog gives it to"
        now = f", now {_what(marked)}" if marked and marked["state"] else ""
        if not click.confirm(plain(f"{text} is the id of {title}{now}. Do you mean that?")):
            raise InputError(f"Nothing changed. For the title, write '{text} (Year)'.")


def _find(client: Client, text: str, found: dict[str, Any], new: bool) -> tuple[str, str]:
    """The item that the text names, and a title for it if nobody knows it yet. Never a guess."""
    exact = found["exact"]
    if len(exact) == 1 and not new:
        return exact[0]["item"], ""
    if exact and not new:
        raise _one_of(text, exact, "Give its id with --id, or its title with the year.")
    if not (new or _DATED.fullmatch(text)):
        no_catalog = not client.get("/v1/status")["catalog"]
        if (no_catalog and " " not in text) or (text.isdecimal() and not found["items"]):
            return text, ""
        if found["items"]:
            raise _one_of(text, found["items"], "Give its id or whole title, or add --new.")
        if not no_catalog:
            raise InputError(
                f"No title is like {text!r}. To add it, write 'Title (Year)' or add --new."
            )
    return (found["new"]["item"], found["new"]["title"]) if found["new"] else (text, "")


def _report_mark(marked: dict[str, Any], as_json: bool, *notes: str) -> None:
    if as_json:
        return emit_json(marked)
    if marked["private"]:
        notes += ("private",)
        if marked["shared"]:
            notes += (f"your visits still share {marked['shared']:g}",)
    notes += ("it may be a catalog item: run `swarmix settle`",) * bool(marked["candidates"])
    return say(f"{_name(marked)}: {_what(marked)}" + (f" ({'; '.join(notes)})" if notes else ""))


@click.command()
@click.argument("item")
@click.argument("value")
@click.option("--private/--shared", default=None, help="Whether it stays on this peer.")
@id_option
@new_option
@json_option
@with_client
def rate(
    client: Client,
    item: str,
    value: str,
    private: bool | None,
    by_id: bool,
    new: bool,
    as_json: bool,
) -> None:
    """Rate ITEM, a title or an id. VALUE is 0.5 to 5, `seen` or `not-interested`."""
    body: dict[str, object]
    if value.lower() in ("seen", "not-interested"):
        collection, body = "marks", {"state": value.lower()}
    else:
        try:
            stars = float(value.replace(",", "."))
        except ValueError:
            stars = 0
        if not limits.MIN_RATING <= stars <= limits.MAX_RATING:
            raise InputError(f"{value!r} is not a rating. Give 0.5 to 5, seen or not-interested.")
        collection, body = "ratings", {"value": stars, "private": private}
    text = item.strip()
    found = client.get("/v1/search", q=text)
    item, title = (text, "") if by_id else _find(client, text, found, new)
    known = {other["item"]: other for other in found["exact"]}
    if item == text and not by_id:
        _confirm_number(text, known.get(item), as_json)
    marked = client.call("PUT", item_path(collection, item), {**body, "title": title})
    notes = ["added as typed"] * (bool(title) and marked["item"] == item)
    if collection == "marks" and marked["value"]:
        notes.append(f"your rating stays: unrate it first to mark it {value.lower()}")
    if (old := known.get(marked["item"])) and old["state"] and _what(old) != _what(marked):
        notes.append(f"was {_what(old)}")
        marked["was"] = {"state": old["state"], "value": old["value"]}
    _report_mark(marked, as_json, *notes)


@click.command()
@click.argument("item")
@id_option
@json_option
@with_client
def unrate(client: Client, item: str, by_id: bool, as_json: bool) -> None:
    """Remove the rating or mark of ITEM, a title or an id."""
    found = client.get("/v1/search", q=item, n=100)
    exact, alike = ([m for m in found[kind] if m["state"]] for kind in ("exact", "items"))
    if by_id:
        exact, alike = [m for m in exact if m["item"] == item or not item.isdecimal()], []
    if len(exact) != 1 and (exact or alike):
        raise _one_of(item, exact or alike, "Give its id with --id.")
    if not exact:
        raise InputError(f"You have not rated {item!r}. `swarmix ratings` lists what you have.")
    [old] = exact
    if old["state"] == "visited":
        raise InputError(f"{_name(old)} has only visits. Rate it to overrule them.")
    if old["item"] == item and old["title"] and not by_id:
        _confirm_number(item, old, as_json)
    client.call("DELETE", item_path("ratings", old["item"]))
    if as_json:
        return emit_json({"item": old["item"]})
    return say(f"Removed {_name(old)} (was {_what(old)}).")


def _privacy(marked: dict[str, Any]) -> str:
    if marked["private"] and marked["shared"]:
        return f"yes, but your visits share {marked['shared']:g}"
    return "yes" if marked["private"] else ""


@click.command()
@json_option
@with_client
def ratings(client: Client, as_json: bool) -> None:
    """List what you rated, marked or visited."""
    answer = client.get("/v1/marks")
    if as_json:
        return emit_json(answer)
    if not answer["marks"]:
        return say("Nothing yet. Use `swarmix rate` or `swarmix import`.")
    rows = [
        (_name(m), m["value"] and f"{m['value']:g}", m["state"], _privacy(m), m["item"])
        for m in sorted(answer["marks"], key=_name)
    ]
    return table(["Title", "Rating", "State", "Private", "Item"], rows)


@click.command()
@click.argument("item", required=False)
@click.argument("choice", required=False)
@json_option
@with_client
def settle(client: Client, item: str | None, choice: str | None, as_json: bool) -> None:
    """Say which catalog film an ITEM is: CHOICE is that film's id, or `none`.

    With no arguments, asks about each in turn, or lists them if there is no terminal.
    """

    def choose(item: str, choice: str) -> None:
        body = {"item": None if choice == "none" else choice}
        _report_mark(client.call("PUT", item_path("choices", item), body), as_json)

    if item and choice:
        return choose(item, choice)
    marks = client.get("/v1/marks")["marks"]
    open_marks = [m for m in marks if m["candidates"] and item in (None, m["item"])]
    if as_json:
        return emit_json({"marks": open_marks})
    for mark in open_marks:
        say(f"{_name(mark)}  [{mark['item']}]")
        for candidate in mark["candidates"]:
            say(f"  {candidate['item']:>8}  {candidate['title']}")
        if sys.stdin.isatty():
            answers = [plain(candidate["item"]) for candidate in mark["candidates"]]
            answer = click.prompt(
                "Which", type=click.Choice([*answers, "none", "skip"]), default="skip"
            )
            if answer != "skip":
                choose(mark["item"], answer)
    return None if open_marks else say("There is nothing to settle.")


@click.command("import")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, allow_dash=True))
@click.option("--dry-run", is_flag=True, help="Report, and change nothing.")
@click.option("--private", is_flag=True, help="Keep these ratings on this peer.")
@click.option("--scale", metavar="MIN:MAX", help="A plain table's range, if not 0.5 to 5.")
@json_option
@with_client
def import_file(client: Client, file: str, as_json: bool, **query: object) -> None:
    """Import from Letterboxd, IMDb, MovieLens, Trakt, Goodreads, Swarmix or a plain table."""
    with click.open_file(file, "rb") as source:
        data = source.read(limits.MAX_UPLOAD_BYTES + 1)
    if len(data) > limits.MAX_UPLOAD_BYTES:
        raise InputError(
            f"{file} is larger than the {limits.MAX_UPLOAD_BYTES // limits.MIB} MiB allowed."
        )
    report = client.call(
        "POST", "/v1/import", data, name=click.format_filename(file, True), **query
    )
    if as_json:
        return emit_json(report)
    say(f"Read as {report['format']}: {report['matched']:,} matched in the catalog.")
    ambiguous = [_name(row) for row in report["ambiguous_rows"]]
    skipped = [f"line {s['line']}: {s['title']} ({s['reason']})" for s in report["skipped"]]
    for heading, lines in (
        ("kept outside the catalog", report["outside_titles"]),
        ("ambiguous, and not recommended until you run `swarmix settle`", ambiguous),
        ("skipped", skipped),
    ):
        if lines:
            say(f"{len(lines):,} {heading}:")
            for line in lines[:_LISTED] + ["... (--json lists all)"] * (len(lines) > _LISTED):
                say(f"  {line}")
    for count, what in ((report["seen"], "seen but not rated"), (report["visits"], "visits")):
        if count:
            say(f"{count:,} {what}.")
    for name, value in report["preferences"].items():
        say(f"The file sets the preference {name} to {value}. See `swarmix prefer`.")
    return say(f"{report['changed']:,} {'would change' if query['dry_run'] else 'changed'}.")


@click.command()
@click.argument("file", required=False, type=click.Path(dir_okay=False, path_type=Path))
@json_option
@with_client
def export(client: Client, file: Path | None, as_json: bool) -> None:
    """Write everything that you entered to FILE, or print it. `swarmix import` restores it."""
    if as_json and not file:
        return emit_json(client.get("/v1/export.json"), indent=None)
    data = client.send("GET", "/v1/export")
    if file:
        if file.is_file() and _at_terminal(as_json):
            click.confirm(plain(f"Replace {file}?"), abort=True)
        with open(file, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as out:
            out.write(data)
        return emit_json({"file": str(file)}) if as_json else say(f"Wrote {file}.")
    return click.echo(data, nl=False)
