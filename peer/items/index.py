"""Look-ups over a set of items: by outside id, by title and year, and as one types."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator
from enum import IntEnum
from typing import NamedTuple

from peer.items import naming, titles
from peer.items.described import Described

_TELLING_LENGTH = 8  # a shorter key turns up inside other titles by chance
_ALIKE_PERCENT = 90  # `Three Colours: Red` is like `Three Colors: Red`
_MISTYPED_PERCENT = 80
_MAX_RESPELLED_WORDS = 8  # each is compared with every word of the catalog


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


class _Entry(NamedTuple):
    """An item under one of its names."""

    item: str
    year: int | None
    name: str  # empty where only an alias gives the key
    aliases: tuple[str, ...]


class MatchIndex:
    def __init__(self, items: Iterable[Described]) -> None:
        self._by_id: dict[str, list[_Entry]] = defaultdict(list)
        self._by_key: dict[str, list[_Entry]] = defaultdict(list)
        self._by_short_key: dict[str, list[_Entry]] = defaultdict(list)
        keys_by_year: dict[int | None, list[str]] = defaultdict(list)
        for item, title, aliases, *_ in items:
            names, year = titles.parse(title)
            entry = _Entry(item, year, "", aliases)
            for alias in filter(naming.is_id, aliases):
                self._by_id[alias].append(entry)
            keyed = {k: _Entry(item, y or year, "", aliases) for k, y in naming.keys_in(aliases)}
            keyed |= {titles.key(name): _Entry(item, year, name, aliases) for name in names[::-1]}
            for key, named in keyed.items():
                self._by_key[key].append(named)
                keys_by_year[named.year].append(key)
            for key in {key for name in names for key in titles.short_keys(name)}:
                self._by_short_key[key].append(entry)
        self._keys_by_year = dict(keys_by_year)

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

    def mistyped(self, text: str) -> list[str]:
        """The items whose whole name is like the text but for a slip of the finger."""
        keys = map(titles.key, titles.parse(text).names[:1])
        known = list(self._by_key)
        alike = [
            other for key in keys for other in titles.resembling(key, known, _MISTYPED_PERCENT)
        ]
        return list(dict.fromkeys(entry.item for key in alike for entry in self._by_key[key]))

    def _attempts(self, known: Described, doubts: bool) -> Iterator[tuple[Grounds, list[_Entry]]]:
        for alias in known.aliases:
            if alias in self._by_id:
                yield Grounds.OUTSIDE_ID, self._by_id[alias]
        names, year = titles.parse(known.title)
        aliased = naming.keys_in(known.aliases)
        year = year or next((given for _, given in aliased if given), None)
        keys = dict.fromkeys([*(key for key, _ in aliased), *map(titles.key, names)])
        alike = [entries for key in keys if (entries := self._by_key.get(key))]
        if year:
            for entries in alike:
                dated = [entry for entry in entries if entry.year == year]
                if len(dated) > 1 and names:  # `The Gift` and `Gift` of one year
                    spelled = titles.words(names[0])
                    yield Grounds.TITLE, [e for e in dated if titles.words(e.name) == spelled]
                yield Grounds.TITLE, dated
        longer = [entry for key in keys for entry in self._by_short_key.get(key, ())]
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

    def _around(self, key: str, year: int) -> list[_Entry]:
        """Items named much like the key, or as `Vacation` is to `National Lampoon's Vacation`."""
        if len(key) < _TELLING_LENGTH or year not in self._keys_by_year:
            return []
        keys = self._keys_by_year[year]
        found = titles.resembling(key, keys, _ALIKE_PERCENT)
        found += [k for k in keys if key in k or (k in key and len(k) >= _TELLING_LENGTH)]
        return [entry for whole in found for entry in self._by_key[whole]]

    def _cut_from(self, names: Iterable[str]) -> list[_Entry]:
        """The items whose whole name is a prefix or subtitle of one of these."""
        keys = (key for name in names for key in titles.short_keys(name))
        return [entry for key in keys for entry in self._by_key.get(key, ())]


def _is_close(entry: _Entry, names: list[str], year: int | None) -> bool:
    """The year may be off by one, or the article differ, but not both."""
    if not naming.near(year, entry.year):
        return False
    if not (year and entry.year and names and entry.name):
        return True
    return titles.article(entry.name) in map(titles.article, names)


class SearchIndex:
    """One line of words per item, such as ` the matrix | 1999`, scanned for each query."""

    def __init__(self, items: Iterable[Described]) -> None:
        self._lines = {}
        for item, title, aliases, *_ in items:
            names, year = titles.parse(title or item)
            names += [key for key, _ in naming.keys_in(aliases)]
            spelled = [" ".join(titles.words(name)) for name in names]
            self._lines[item] = f" {' | '.join(spelled)} | {year or ''}"

    def search(self, text: str, limit: int) -> list[str]:
        """Items with a word that starts with each word typed: whole names first, then starts."""
        names, year = titles.parse(text)
        typed = titles.without_article(titles.words(names[0])) if names else []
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

    def mistyped(self, text: str, limit: int) -> list[str]:
        """As `search`, with each word that no title has replaced by the likeliest that one has."""
        known = dict.fromkeys(word for line in self._lines.values() for word in line.split())
        typed = titles.words(text)
        if len(typed) > _MAX_RESPELLED_WORDS:
            return []
        respelled = []
        for word in typed:
            alike = [] if word in known else titles.resembling(word, [*known], _MISTYPED_PERCENT)
            respelled.append(alike[0] if alike else word)
        return self.search(" ".join(respelled), limit) if respelled != typed else []
