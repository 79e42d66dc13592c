"""Commands that bring files in and take everything out."""

import io
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import click

from peer import limits
from peer.cli.client import Client, with_client
from peer.cli.marks import at_terminal, domain_option, name_of, verdict_of
from peer.cli.output import emit_json, json_option, plain, say, table
from peer.errors import InputError
from peer.store.home import is_stream, write_whole

_LISTED = 10
_MAX_FILES = 1000
_EFFECTS = {"new": "new", "same": "", "removed": "stays removed"}

Row = dict[str, Any]


def _files(paths: Sequence[Path]) -> Iterator[tuple[Path, str]]:
    """Each file with its name in the zip. A folder may matter, like Letterboxd's `deleted`."""
    for path in paths:
        if not path.is_dir():
            yield path, path.name
            continue
        for file in sorted(islice(path.rglob("*"), 100 * _MAX_FILES)):
            inner = file.relative_to(path)
            if file.is_file() and not any(part.startswith(".") for part in inner.parts):
                yield file, inner.as_posix()


def _packed(paths: Sequence[Path], name: str) -> bytes:
    """Several files, or a large one, travel as one zip."""
    import zipfile

    files = list(islice(_files(paths), _MAX_FILES + 1))
    if not files:
        raise InputError(f"{name} holds no files.")
    sizes = [file.stat().st_size for file, _ in files]
    if len(files) > _MAX_FILES or sum(sizes) > limits.MAX_UNPACKED_BYTES:
        raise InputError(f"{name} holds too much for one import: give only the export's files.")
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for number, (file, inner) in enumerate(files, 1):
            inner = click.format_filename(inner)
            archive.write(file, f"{number}/{inner}" if inner in archive.NameToInfo else inner)
            if out.tell() > limits.MAX_UPLOAD_BYTES:
                break
    return out.getvalue()


def _upload(files: Sequence[str]) -> tuple[str, bytes]:
    """The import's name and its bytes."""
    paths = [Path(file) for file in dict.fromkeys(files)]
    name = click.format_filename(paths[0].absolute().name)
    if len(paths) > 1:
        name = f"{name[:200]} and {len(paths) - 1} more"
    large = paths[0].is_file() and paths[0].stat().st_size > limits.MAX_UPLOAD_BYTES
    if len(paths) > 1 or paths[0].is_dir() or large:
        data = _packed(paths, name)
    else:
        with click.open_file(files[0], "rb") as source:
            data = source.read(limits.MAX_UPLOAD_BYTES + 1)
    if len(data) > limits.MAX_UPLOAD_BYTES:
        allowed = limits.MAX_UPLOAD_BYTES // limits.MIB
        raise InputError(f"{name} is larger than the {allowed} MiB allowed.")
    return name, data


@click.command("import")
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, allow_dash=True))
@click.option("--dry-run", is_flag=True, help="Show each row, and change nothing.")
@click.option("--private", is_flag=True, help="Keep these ratings on this peer.")
@domain_option
@click.option("--columns", metavar="title=NAME,rating=NAME", help="Which column holds what.")
@click.option("--scale", metavar="MIN:MAX", help="The ratings' range, if the file does not tell.")
@click.option("--as", type=click.Choice(["seen", "want"]), help="What a list without ratings is.")
@click.option("--overwrite", is_flag=True, help="Let it replace newer ratings, and removals.")
@json_option
@with_client
def import_files(client: Client, files: tuple[str, ...], as_json: bool, **query: object) -> None:
    """Import a site's export or a plain table. Several FILES or a folder are one import."""
    name, data = _upload(files)
    report = client.call("POST", "/v1/import", data, name=name, **query)
    if as_json:
        return emit_json(report)
    if query["dry_run"] and report["rows"]:
        headers = ["In the file", "Domain", "Matched to", "Rating", "Date", "Effect", "Shared"]
        table(headers, map(_cells, report["rows"]))
    summarise(report)
    if query["dry_run"]:
        return say(f"{report['changed']:,} would change.")
    if report["changed"]:
        say("`swarmix undo` takes this import back.")
    return say(f"{report['changed']:,} changed.")


def _effect(row: Row) -> str:
    if row["effect"] in _EFFECTS:
        return _EFFECTS[row["effect"]]
    was = verdict_of(row["was"])
    return f"replaces {was}" if row["effect"] == "replaces" else f"your newer {was} stays"


def _cells(row: Row) -> list[str | None]:
    listed = f"{row['matched'] or ''} [{row['item']}]"
    matched = {"exact": listed, "inexact": f"{listed} (inexact)"}.get(row["match"])
    matched = matched or ("(to settle)" if row["match"] == "ambiguous" else "(not in the catalog)")
    shared = f"yes: {row['shared']:g}" if row["shared"] else "no"
    title = " by ".join(filter(None, (row["title"], row["creator"])))
    return [title, row["domain"], matched, verdict_of(row), row["date"], _effect(row), shared]


def summarise(report: Row) -> None:
    def having(*effects: str) -> list[str]:
        rows = (row for row in report["rows"] if row["effect"] in effects)
        return [f"{row['title']}: {verdict_of(row)} ({_effect(row)})" for row in rows]

    matched = f": {report['matched']:,} matched in the catalog" if report["matched"] else ""
    say(f"Read as {report['format']}{matched}.")
    inexact = [f"{row['title']} -> {row['matched']} [{row['item']}]" for row in report["inexact"]]
    _list("matched inexactly (`swarmix settle ID none` takes one back)", inexact, len(inexact))
    _list("kept outside the catalog", report["outside_titles"])
    ambiguous = [name_of(row) for row in report["ambiguous_rows"]]
    _list("ambiguous, and not recommended until you run `swarmix settle`", ambiguous)
    _list("in place of what you had", having("replaces"))
    _list("older than what you said since (--overwrite takes them)", having("older", "removed"))
    _list("skipped", [f"line {s['line']}: {s['title']} ({s['reason']})" for s in report["skipped"]])
    counts = {"seen": "seen but not rated", "wanted": "for your watchlist", "visits": "visits"}
    for count, what in counts.items():
        if report[count]:
            say(f"{report[count]:,} {what}.")
    kept = {row["state"] for row in report["rows"] if not row["shared"]}
    for state, option in (("seen", "seen"), ("visited", "interest")):
        if state in kept:
            say(f"What you have {state} is private. `swarmix prefer --share-{option}` shares it.")
    for note in report["notes"]:
        say(note)
    for name, value in report["preferences"].items():
        say(f"The file sets the preference {name} to {value}. See `swarmix prefer`.")


def _list(heading: str, lines: list[str], shown: int = _LISTED) -> None:
    if lines:
        say(f"{len(lines):,} {heading}:")
    for line in lines[:shown]:
        say(f"  {line}")
    if len(lines) > shown:
        say("  ... (--json lists all)")


@click.command()
@click.argument("file", required=False, type=click.Path(dir_okay=False, path_type=Path))
@json_option
@with_client
def export(client: Client, file: Path | None, as_json: bool) -> None:
    """Write everything that you entered to FILE, or print it. `swarmix import` restores it."""
    if as_json and not file:
        return emit_json(client.get("/v1/export.json"), indent=None)
    data = client.send("GET", "/v1/export")
    if not file:
        return click.echo(data, nl=False)
    if file.is_file() and at_terminal(as_json):
        click.confirm(plain(f"Replace {file}?"), abort=True)
    write_whole(file, data)
    if as_json:
        return emit_json({"file": str(file)})
    return say(f"Wrote {file}.", err=is_stream(file))
