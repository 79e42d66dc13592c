"""Where each row of a file goes among the owner's marks."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from peer.items import naming
from peer.items.catalog import Catalog
from peer.items.index import Evidence, Match
from peer.ratings.lookalikes import Lookalikes
from peer.ratings.marks import Mark
from peer.ratings.matching import combined, free_id, moved

_MAX_NAMESAKES = 8  # items remembered for one alias, so that time stays linear


class Ledger:
    """The owner's marks as the file's rows go in."""

    def __init__(self, marks: Mapping[str, Mark], catalog: Catalog) -> None:
        self.marks = dict(marks)
        self.catalog = catalog
        self.entered: dict[str, Mark] = {}  # what the file itself says of each item
        self._bearers: dict[str, list[str]] = defaultdict(list)
        self._before = marks
        self._private = Lookalikes((mark for mark in marks.values() if mark.private), catalog)
        for mark in marks.values():
            self._note_aliases(mark)

    def enter(self, rows: Iterable[Mark]) -> None:
        """The best matches go first, so that a weaker one cannot take a film from its own row."""
        rows = _folded(rows)
        matched = [(self._look_up(row), row) for row in rows]
        for match, row in sorted(matched, key=lambda pair: pair[0].evidence):
            twin = self.twin(row)
            if twin and twin.item not in self.catalog and not twin.settled:
                known = combined(twin, row).described._replace(item=row.item)
                if known.aliases != row.aliases:  # the twin may know an id that the row lacks
                    match = self.catalog.look_up(known)
            if not row.aliases:
                known_there = self.catalog.get(row.item)
                self.put(moved(row, known_there) if known_there else row)
            elif twin and (twin.settled or (twin.item in self.catalog and not match.sure)):
                self.put(replace(row, item=twin.item, title=twin.title))
            elif match.sure and not self._taken(match, row, twin):
                self.put(moved(row, self.catalog[match.sure]), twin)
            elif twin and twin.item not in self.catalog:
                title = twin.title or row.title
                self.put(replace(row, item=twin.item, title=title, candidates=match.items))
            else:
                bare = row.item in self.marks and not self.marks[row.item].aliases
                names = (row.item, *row.aliases)
                item = row.item if bare else free_id(names, self.marks, self.catalog)
                self.put(replace(row, item=item, candidates=match.items))

    def _look_up(self, row: Mark) -> Match:
        if not row.aliases:
            return Match((row.item,), Evidence.OUTSIDE_ID)
        return self.catalog.look_up(row.described)

    def _taken(self, match: Match, row: Mark, twin: Mark | None) -> bool:
        """Whether another item has the match already, in this file or from an earlier one."""
        if twin and twin.candidates == match.items and match.items[0] in self.marks:
            return True
        other = self.entered.get(match.items[0])
        return other is not None and (match.evidence > Evidence.TITLE or _distinct(row, other))

    def twin(self, row: Mark) -> Mark | None:
        """The owner's mark for the same item, by a shared alias.

        A title shared with a catalog item proves nothing, since the catalog may have two of it.
        """
        ids = naming.ids_of(row.aliases)
        for alias in row.aliases:
            for mark in filter(None, map(self.marks.get, self._bearers.get(alias, ()))):
                if (
                    (naming.is_id(alias) or mark.settled or mark.item not in self.catalog)
                    and not naming.contradict(ids, naming.ids_of(mark.aliases))
                    and not (mark.item in self.entered and _distinct(row, self.entered[mark.item]))
                ):
                    return mark
        return None

    def put(self, row: Mark, twin: Mark | None = None) -> Mark:
        """A twin outside the catalog comes along, so that its rating and privacy are kept."""
        old = self.marks.get(row.item)
        if (held := old or twin) and not row.value and self._shows_aliases(held):
            # That it was seen is private, so it must not show as a new alias of the rating.
            self.entered.setdefault(held.item, replace(row, item=held.item))
            return held
        first_rating = row.value and not (old and old.value)
        if first_rating and self._private.include(row.item, [row.described]):
            row = replace(row, private=True)
        if twin and twin.item not in self.catalog and twin.item != row.item:
            old = combined(self.marks.pop(twin.item), old) if old else self.marks.pop(twin.item)
            self.entered.pop(twin.item, None)
        self.entered[row.item] = combined(self.entered.get(row.item), row)
        self.marks[row.item] = combined(old, row)
        self._note_aliases(self.marks[row.item])
        return self.marks[row.item]

    def _shows_aliases(self, mark: Mark) -> bool:
        """Whether others have received them, and the file has not changed it."""
        unchanged = self._before.get(mark.item) is mark
        return unchanged and mark.is_public and mark.item not in self.catalog

    def _note_aliases(self, mark: Mark) -> None:
        for alias in mark.aliases:
            bearers = self._bearers[alias]
            if mark.item not in bearers and len(bearers) < _MAX_NAMESAKES:
                bearers.append(mark.item)


def _distinct(one: Mark, other: Mark) -> bool:
    """Within one file, even two ids of editions or pages mean two films."""
    ours, theirs = (naming.ids_of(mark.aliases, editions=True) for mark in (one, other))
    return naming.contradict(ours, theirs) and not naming.is_book(one.aliases)


def _folded(rows: Iterable[Mark]) -> list[Mark]:
    """One row for each item that the file names, under the same aliases, more than once."""
    ledger = Ledger({}, Catalog())
    for row in rows:
        twin = ledger.twin(row)
        ledger.put(replace(row, item=twin.item) if twin else row)
    return list(ledger.marks.values())
