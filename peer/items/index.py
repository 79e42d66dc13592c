"""Look-ups over a set of items: by outside id, by title and year, and as one types."""

import heapq
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum, StrEnum
from typing import NamedTuple

from peer.items import naming, titles
from peer.items.described import Described

_TELLING_LENGTH = 8  # a shorter key turns up inside other titles by chance
_ALIKE_PERCENT = 90  # `Three Colours: Red` is like `Three Colors: Red`


class Grounds(IntEnum):
    """Why items matched, strongest first."""

    OUTSIDE_ID = 0
    TITLE = 1
    NEAR_YEAR = 2
    SHORT_TITLE = 3
    DOUBTFUL = 4  # enough to ask the owner, never enough to decide
    NONE = 5


class Match(NamedTuple):
    items: tuple[str, ...]
    grounds: Grounds

    @property
    def sure(self) -> str | None:
        return self.items[0] if len(self.items) == 1 and self.grounds < Grounds.DOUBTFUL else None


class Entry(NamedTuple):
    """An item under one of its names."""

    item: str
    year: int | None
    name: str  # empty where only an alias gives the key
    aliases: tuple[str, ...]


class Kind(StrEnum):
    """What an item can be looked up by."""

    ID = "ids"
    KEY = "keys"
    SHORT_KEY = "short keys"


def entries_of(known: Described, parsed: titles.Parsed) -> list[tuple[Kind, str, Entry]]:
    item, aliases, (names, year) = known.item, known.aliases, parsed
    entry = Entry(item, year, "", aliases)
    keyed = {key: Entry(item, y or year, "", aliases) for key, y in naming.keys_in(aliases)}
    keyed |= {titles.key(name): Entry(item, year, name, aliases) for name in names[::-1]}
    short = {key for name in names for key in titles.short_keys(name)}
    return [
        *((Kind.ID, alias, entry) for alias in aliases if naming.is_id(alias)),
        *((Kind.KEY, key, named) for key, named in keyed.items()),
        *((Kind.SHORT_KEY, key, entry) for key in short),
    ]


class Matcher(ABC):
    """The rules of matching, over entries that are kept in any way."""

    @abstractmethod
    def _under(self, kind: Kind, term: str) -> list[Entry]: ...

    @abstractmethod
    def _keys_of_year(self, year: int) -> Sequence[str]: ...

    def match(self, known: Described, *, doubts: bool = True) -> Match:
        """The items with the strongest grounds among those that no outside id rules out."""
        dated = titles.bracketed(known.title)
        if not dated:
            return self._match(known, doubts)
        # The number that ends the title is a year only if the whole title names nothing.
        known = known._replace(aliases=tuple(filter(naming.is_id, known.aliases)))
        whole = self._match(known, doubts=False)
        return whole if whole.items else self._match(known._replace(title=dated), doubts)

    def _match(self, known: Described, doubts: bool) -> Match:
        every_id = naming.ids_of(known.aliases)
        for grounds, entries in self._attempts(known, doubts):
            # One ISBN is one book, however its author is spelled.
            ids = naming.without_creator(every_id) if grounds is Grounds.OUTSIDE_ID else every_id
            possible = [e for e in entries if not naming.contradict(ids, naming.ids_of(e.aliases))]
            if possible:
                return Match(tuple(dict.fromkeys(entry.item for entry in possible)), grounds)
        return Match((), Grounds.NONE)

    def _attempts(self, known: Described, doubts: bool) -> Iterator[tuple[Grounds, list[Entry]]]:
        for alias in known.aliases:
            if naming.is_id(alias):
                yield Grounds.OUTSIDE_ID, self._under(Kind.ID, alias)
        names, year = titles.parse(known.title)
        aliased = naming.keys_in(known.aliases)
        year = year or next((given for _, given in aliased if given), None)
        keys = dict.fromkeys([*(key for key, _ in aliased), *map(titles.key, names)])
        alike = [entries for key in keys if (entries := self._under(Kind.KEY, key))]
        if year:
            for entries in alike:
                dated = [entry for entry in entries if entry.year == year]
                if len(dated) > 1 and names:  # `The Gift` and `Gift` of one year
                    spelled = titles.words(names[0])
                    yield Grounds.TITLE, [e for e in dated if titles.words(e.name) == spelled]
                yield Grounds.TITLE, dated
        longer = [entry for key in keys for entry in self._under(Kind.SHORT_KEY, key)]
        shorter = self._cut_from(filter(titles.may_be_cut, names))
        cut = [entry for entry in longer + shorter if year and entry.year == year]
        for entries in alike:
            if close := [entry for entry in entries if _is_close(entry, names, year)]:
                yield Grounds.NEAR_YEAR, close + cut
        yield Grounds.SHORT_TITLE, cut
        if not doubts:
            return
        doubtful = [e for entries in alike for e in entries if naming.near(year, e.year, 2)]
        doubtful += [entry for entry in longer if naming.near(year, entry.year)]
        if year:
            alike = [self._cut_from(names), *(self._around(key, year) for key in keys)]
            doubtful += [entry for entries in alike for entry in entries if entry.year == year]
        yield Grounds.DOUBTFUL, doubtful

    def _around(self, key: str, year: int) -> list[Entry]:
        """Items named much like the key, or as `Vacation` is to `National Lampoon's Vacation`."""
        if len(key) < _TELLING_LENGTH:
            return []
        keys = self._keys_of_year(year)
        found = titles.resembling(key, keys, _ALIKE_PERCENT) if keys else []
        found += [k for k in keys if key in k or (k in key and len(k) >= _TELLING_LENGTH)]
        return [entry for whole in found for entry in self._under(Kind.KEY, whole)]

    def _cut_from(self, names: Iterable[str]) -> list[Entry]:
        """The items whose whole name is a prefix or subtitle of one of these."""
        keys = (key for name in names for key in titles.short_keys(name))
        return [entry for key in keys for entry in self._under(Kind.KEY, key)]


class MatchIndex(Matcher):
    """For the owner's or the neighbours' items. A catalog has a `Finder`."""

    def __init__(self) -> None:
        self._entries: dict[tuple[Kind, str], list[Entry]] = {}
        self._keys_by_year: dict[int | None, list[tuple[str, str]]] = {}  # each with its item

    def changed(self, gone: Sequence[Described], new: Sequence[Described]) -> MatchIndex:
        """A copy without some items, and with some others."""
        (old_entries, old_keys), (entries, keys) = _tables(gone), _tables(new)
        items, copy = {known.item for known in gone}, MatchIndex()
        copy._entries, copy._keys_by_year = dict(self._entries), dict(self._keys_by_year)
        for term in old_entries.keys() | entries.keys():
            kept = [entry for entry in copy._entries.pop(term, ()) if entry.item not in items]
            if listed := kept + entries.get(term, []):
                copy._entries[term] = listed
        for year in old_keys.keys() | keys.keys():
            others = [pair for pair in self._keys_by_year.get(year, ()) if pair[1] not in items]
            copy._keys_by_year[year] = others + keys.get(year, [])
        return copy

    def _under(self, kind: Kind, term: str) -> list[Entry]:
        return self._entries.get((kind, term), [])

    def _keys_of_year(self, year: int) -> Sequence[str]:
        return [key for key, _ in self._keys_by_year.get(year, ())]


def _tables(
    items: Iterable[Described],
) -> tuple[dict[tuple[Kind, str], list[Entry]], dict[int | None, list[tuple[str, str]]]]:
    entries, keys_by_year = defaultdict(list), defaultdict(list)
    for known in items:
        for kind, term, entry in entries_of(known, titles.parse(known.title)):
            entries[kind, term].append(entry)
            if kind is Kind.KEY:
                keys_by_year[entry.year].append((term, known.item))
    return entries, keys_by_year


def _is_close(entry: Entry, names: list[str], year: int | None) -> bool:
    """The year may be off by one, or the article differ, but not both."""
    if not naming.near(year, entry.year):
        return False
    if not (year and entry.year and names and entry.name):
        return True
    return titles.article(entry.name) in map(titles.article, names)


def spellings(known: Described, parsed: titles.Parsed) -> list[list[str]]:
    """The words of each name by which a search finds the item."""
    keys = [key for key, _ in naming.keys_in(known.aliases)]
    return [titles.words(name) for name in (*parsed.names, *keys)]


def typed_words(text: str) -> tuple[list[str], int | None]:
    """What a search looks for: the words of a name, and its year."""
    names, year = titles.parse(text)
    return titles.without_article(titles.words(names[0])) if names else [], year


class SearchIndex:
    """One line of words per item, such as ` the matrix | 1999`, scanned for each query."""

    def __init__(self, items: Iterable[Described] = ()) -> None:
        self._lines = {}
        for known in items:
            parsed = titles.parse(known.title or known.item)
            spelled = map(" ".join, spellings(known, parsed))
            self._lines[known.item] = f" {' | '.join(spelled)} | {parsed.year or ''}"

    def changed(self, gone: Sequence[Described], new: Sequence[Described]) -> SearchIndex:
        """A copy without some items, and with some others."""
        copy, kept = SearchIndex(new), dict(self._lines)
        for known in gone:
            del kept[known.item]
        copy._lines = dict(sorted((kept | copy._lines).items()))  # ties then go by id
        return copy

    def search(self, text: str, limit: int) -> list[str]:
        """Items with a word that starts with each word typed: whole names first, then starts."""
        typed, year = typed_words(text)
        if not typed:
            return []
        lines = list(self._lines.items())
        for word in {*typed, str(year or typed[0])}:
            start = f" {word}"
            lines = [pair for pair in lines if start in pair[1]]
        phrase = " ".join(typed)

        def rank(pair: tuple[str, str]) -> tuple[bool, bool, bool, int]:
            spelled = [" ".join(titles.without_article(n.split())) for n in pair[1].split("|")]
            starts = any(name.startswith(phrase) for name in spelled)
            return phrase not in spelled, not starts, f" {phrase} " not in pair[1], len(spelled[0])

        return [item for item, _ in heapq.nsmallest(limit, lines, key=rank)]
