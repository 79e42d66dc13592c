"""Which format a file is in."""

import io
import re
import zipfile
import zlib
from collections.abc import Callable, Container
from functools import partial
from pathlib import PurePosixPath

from peer import limits
from peer.errors import InputError
from peer.imports import own, plain, sites
from peer.imports.sheet import Reading, Sheet
from peer.imports.tables import decode, heading, read_rows
from peer.items.catalog import Catalog
from peer.ratings.interest import MAX_VISITS

Reader = Callable[[Sheet], Reading]

_MAX_LINES = 2 * (limits.MAX_RATINGS + MAX_VISITS)  # the fullest export, with blank lines between
_HEADER_WITHIN = 20
_JSON = re.compile(rb"[\xef\xbb\xbf\xff\xfe\0\s]*(\[[\0\s]*[{\]]|\{[\0\s]*\")")
_OWN_JSON = re.compile(r'\s*\{\s*"(marks|visits|visited|preferences)"')
_ARCHIVED = ("watched.csv", "diary.csv", "ratings.csv")  # the later wins
_UNSEEN_FOLDERS = {"deleted", "orphaned", "likes", "lists", "__macosx"}


def read(
    data: bytes,
    name: str,
    catalog: Catalog,
    marked: Container[str],
    scale: tuple[float, float] | None,
) -> Reading:
    if len(data) > limits.MAX_UPLOAD_BYTES:
        raise _too_large(name)
    if data.startswith(b"PK\3\4"):
        return _archive(data, name)
    if _JSON.match(data):
        text = decode(data, name)
        return (own.exported_json if _OWN_JSON.match(text) else sites.trakt)(text, name)
    return _table(data, name, partial(plain.plain, catalog=catalog, marked=marked, scale=scale))


def _table(data: bytes, name: str, read_plain: Reader | None) -> Reading:
    if max(data.count(b"\n"), data.count(b"\r")) > _MAX_LINES:
        raise InputError(f"{name} has more than {_MAX_LINES:,} lines: import it in parts")
    rows = read_rows(data, name) if data else []
    if not rows:
        raise InputError(f"{name} is empty")
    for at, row in enumerate(rows[:_HEADER_WITHIN]):
        if reader := _reader({heading(cell) for cell in row.cells}, read_plain):
            return reader(Sheet.of(name, row.cells, rows[at + 1 :]))
    if read_plain and (sheet := plain.headerless(name, rows)):
        return read_plain(sheet)
    raise InputError(
        f"{name} is in no known format: give an export from Letterboxd, IMDb, MovieLens, Trakt, "
        "Goodreads or Swarmix, or a table with the columns item (or title) and rating"
    )


def _reader(columns: set[str], read_plain: Reader | None) -> Reader | None:
    """The reader for a table with this header, if it is a header."""

    def has(*choices: str) -> bool:
        return not columns.isdisjoint(choices)

    if columns >= {"item", "state", "aliases"}:
        return own.exported
    if columns >= {"name", "year", "letterboxduri"}:
        return sites.letterboxd
    if has("const") and has("yourrating", "yourated"):
        return sites.imdb
    if columns >= {"movieid", "imdbid", "tmdbid", "rating"}:
        return sites.movielens
    if columns >= {"bookid", "title", "myrating"}:
        return sites.goodreads
    if has(*plain.ITEM_COLUMNS) and has(*plain.RATING_COLUMNS):
        return read_plain
    if has("item", "itemid") and has(*own.TIME_COLUMNS) and has("time", *own.VISIT_COLUMNS):
        return own.events
    return None


def _archive(data: bytes, name: str) -> Reading:
    """Letterboxd's zip, also when it was unpacked and packed again inside a folder."""
    files: dict[str, bytes] = {}
    room = limits.MAX_UPLOAD_BYTES
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            for member in archive.infolist():
                path = PurePosixPath(member.filename.lower().replace("\\", "/"))
                if path.name not in _ARCHIVED or not _UNSEEN_FOLDERS.isdisjoint(path.parts):
                    continue
                if path.name in files:
                    raise InputError(f"{name} holds {path.name} twice: import one export at a time")
                # Only these two methods are unpacked a bounded piece at a time.
                if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise NotImplementedError("its compression method is not Deflate")
                room -= member.file_size
                if room < 0:
                    raise _too_large(f"unpacked, {name}")
                with archive.open(member) as file:
                    files[path.name] = file.read(member.file_size + 1)
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, ValueError) as error:
        raise InputError(f"{name} cannot be unpacked ({error}): download it again") from None
    if not files:
        raise InputError(f"{name} is not Letterboxd's zip: if it is a spreadsheet, save it as CSV")
    whole = Reading("letterboxd")
    for file_name in filter(files.get, _ARCHIVED):
        part = _table(files[file_name], f"{name}: {file_name}", None)
        whole.marks += part.marks
        whole.skipped += part.skipped
    return whole


def _too_large(name: str) -> InputError:
    return InputError(f"{name} is larger than {limits.MAX_UPLOAD_BYTES // limits.MIB} MiB")
