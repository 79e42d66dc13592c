"""JSON lists and RSS feeds as sheets, so that one kind of layout describes every file."""

import io
from itertools import chain
from typing import Any
from xml.etree import ElementTree

import msgspec

from peer.errors import InputError
from peer.imports.reading import UnreadError
from peer.imports.sheet import Record, Sheet
from peer.imports.tables import heading

_MAX_NODES = 1_000_000  # objects, lists or tags: each costs far more memory than its bytes
_SAMPLE = 100  # objects whose keys make the header


class _Object(Record):
    """Only the cells that are asked for become text. `movie.ids.imdb` names a nested one."""

    def __init__(self, place: int, fields: dict[str, Any], keys: dict[str, str]) -> None:
        self.line = place
        self._fields = fields
        self._keys = keys  # by heading

    def get(self, *columns: str) -> str:
        for column in columns:
            first, _, path = column.partition(".")
            value = self._fields.get(self._keys.get(first, first))
            for key in path.split(".") if path else ():
                value = value.get(key) if isinstance(value, dict) else None
            if isinstance(value, (str, int, float)) and (cell := str(value).strip()):
                return cell
        return ""


def from_json(text: str, name: str) -> Sheet:
    """An object's place in the list stands for its line."""
    _check_size(text.count("{") + text.count("["), name)
    try:
        objects = msgspec.json.decode(text, type=list[dict[str, Any]])
    except msgspec.ValidationError:
        raise UnreadError(f"{name} is JSON, but no list of ratings or plays") from None
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{name} is damaged JSON ({error}): download it again") from None
    if not objects:
        raise UnreadError(f"{name} is empty")
    header = list(dict.fromkeys(chain.from_iterable(map(_keys, objects[:_SAMPLE]))))
    keys = {heading(key): key for key in sorted(set().union(*objects))}
    return Sheet(name, header, (_Object(at, one, keys) for at, one in enumerate(objects, 1)))


def _keys(fields: dict[str, Any]) -> list[str]:
    nested = [(key, value) for key, value in fields.items() if isinstance(value, dict)]
    return [*fields, *(f"{key}.{inner}" for key, value in nested for inner in value)]


def from_rss(text: str, name: str) -> Sheet:
    """The header is the namespaces that the feed declares, so that an empty one is known too."""
    if "<rss" not in text[:2000]:
        raise UnreadError(f"{name} is XML or a web page, and no feed: give the site's own export")
    if "<!ENTITY" in text:
        raise InputError(f"{name} defines XML entities, which no feed needs")
    _check_size(text.count("<"), name)
    header: list[str] = []
    records: list[Record] = []
    try:
        for event, node in ElementTree.iterparse(io.StringIO(text), ("start-ns", "end")):
            if event == "start-ns":
                header.append(f"xmlns:{node[0]}")
            elif node.tag == "item":
                cells = {heading(c.tag.rpartition("}")[2]): (c.text or "").strip() for c in node}
                records.append(Record(len(records) + 1, cells))
    except ElementTree.ParseError as error:
        raise InputError(f"{name} is a damaged feed ({error})") from None
    return Sheet(name, header, records)


def _check_size(nodes: int, name: str) -> None:
    if nodes > _MAX_NODES:
        raise InputError(f"{name} has more than {_MAX_NODES:,} parts: import it in pieces")
