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


class Evidence(IntEnum):
    """Why items matched, strongest first."""

    OUTSIDE_ID = 0
    TITLE = 1
    NEAR_YEAR = 2
    SHORT_TITLE = 3
    DOUBTFUL = 4  # enough to ask the owner, never enough to decide
    NONE = 5


class Match(NamedTuple):
    items: tuple[str, ...]
    evidence: Evidence

    @property
    def sure(self) -> str | None:
        return self.items[0] if len(self.items) == 1 and self.evidence < Evidence.DOUBTFUL else None


class _Entry(NamedTuple):
    item: str
    year: int | None
    name: str
    aliases: tuple[str, ...]


class MatchIndex:
    def __init__(self, items: Iterable[Described]) -> None:
        self._by_id: dict[str, list[_Entry]] = defaultdict(list)
        self._by_key: dict[str, list[_Entry]] = defaultdict(list)
        self._by_short_key: dict[str, list[_Entry]] = defaultdict(list)
        keys_by_year: dict[int | None, list[str]] = defaultdict(list)
        for item, title, aliases, *_ in items:
            names, year = titles.parse(title)
            entry = _Entry(item, year, names[0] if names else "", aliases)
            for alias in filter(naming.is_id, aliases):
                self._by_id[alias].append(entry)
            for key in {*map(titles.key, names), *(key for key, _ in naming.keys_in(aliases))}:
                self._by_key[key].append(entry)
                keys_by_year[year].append(key)
            for key in {key for name in names for key in titles.short_keys(name)}:
                self._by_short_key[key].append(entry)
        self._keys_by_year = dict(keys_by_year)

    def match(self, known: Described, *, doubts: bool = True) -> Match:
        """The items with the strongest evidence among those that no outside id rules out."""
        ids, book = naming.ids_of(known.aliases), naming.is_book(known.aliases)
        for evidence, entries in self._attempts(known, doubts):
            possible = [
                entry
                for entry in entries
                if not naming.contradict(ids, naming.ids_of(entry.aliases))
                and (evidence is Evidence.OUTSIDE_ID or _same_medium(book, entry))
            ]
            if possible:
                return Match(tuple(dict.fromkeys(entry.item for entry in possible)), evidence)
        return Match((), Evidence.NONE)

    def mistyped(self, text: str) -> list[str]:
        """The items whose whole name is like the text but for a slip of the finger."""
        keys = map(titles.key, titles.parse(text).names[:1])
        known = list(self._by_key)
        alike = [
            other for key in keys for other in titles.resembling(key, known, _MISTYPED_PERCENT)
        ]
        return list(dict.fromkeys(entry.item for key in alike for entry in self._by_key[key]))

    def _attempts(self, known: Described, doubts: bool) -> Iterator[tuple[Evidence, list[_Entry]]]:
        for alias in known.aliases:
            if alias in self._by_id:
                yield Evidence.OUTSIDE_ID, self._by_id[alias]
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
                    yield Evidence.TITLE, [e for e in dated if titles.words(e.name) == spelled]
                yield Evidence.TITLE, dated
        longer = [entry for key in keys for entry in self._by_short_key.get(key, ())]
        shorter = self._cut_from(filter(titles.may_be_cut, names))
        cut = [entry for entry in longer + shorter if year and entry.year == year]
        for entries in alike:
            if close := [entry for entry in entries if naming.near(year, entry.year)]:
                yield Evidence.NEAR_YEAR, close + cut
        yield Evidence.SHORT_TITLE, cut
        if not doubts:
            return
        doubtful = [e for entries in alike for e in entries if naming.near(year, e.year, 2)]
        doubtful += [entry for entry in longer if naming.near(year, entry.year)]
        if year:
            alike = [self._cut_from(names), *(self._around(key, year) for key in keys)]
            doubtful += [entry for entries in alike for entry in entries if entry.year == year]
        yield Evidence.DOUBTFUL, doubtful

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


def _same_medium(book: bool, entry: _Entry) -> bool:
    """A novel is not its film. A title with a year and no ids is taken for a film's."""
    if naming.is_book(entry.aliases):
        return book
    return not book or not (entry.year or naming.is_film(entry.aliases))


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
