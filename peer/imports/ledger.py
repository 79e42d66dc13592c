"""Where each row of a file goes among the owner's marks."""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping

from msgspec.structs import replace

from peer.items import naming
from peer.items.catalog import Catalog
from peer.items.domains import BOOKS
from peer.items.index import Grounds, Match
from peer.ratings.lookalikes import Lookalikes
from peer.ratings.marks import Mark, combined, moved
from peer.ratings.matching import free_id

_MAX_NAMESAKES = 8  # items remembered for one alias, so that time stays linear


class Ledger:
    """One domain's marks as the file's rows go in. It decides which item a row is, and no more.

    Removed marks take part like the others, so that a row finds them in the same ways.
    """

    def __init__(
        self,
        marks: Mapping[str, Mark],
        catalog: Catalog,
        removed: Mapping[str, Mark] | None = None,
        foreign: Container[str] = (),
    ) -> None:
        self.before = marks
        self.marks = {**(removed or {}), **marks}
        self.catalog = catalog
        self.foreign = foreign  # the ids of other domains
        self.entered: dict[str, Mark] = {}  # what the file itself says of each item
        self.rows: dict[str, Mark] = {}  # each item's row as it was read, in the file's order
        self.inexact: dict[str, Mark] = {}  # the rows that only resemble their catalog item
        self._held = dict(marks)
        self._removed = dict(removed or {})
        self._bearers: dict[str, list[str]] = defaultdict(list)
        self._private = Lookalikes(mark for mark in self.marks.values() if mark.private)
        for mark in (*marks.values(), *self._removed.values()):
            self._note_aliases(mark)

    def held(self, item: str) -> tuple[Mark | None, bool]:
        """What the owner had for an item, and whether they had removed it."""
        if item in self._held:
            return self._held[item], False
        return self._removed.get(item), item in self._removed

    def free_id(self, aliases: tuple[str, ...], *taken: Container[str]) -> str:
        return free_id(aliases, self.catalog.domain, self.marks, self.catalog, self.foreign, *taken)

    def enter(self, rows: Iterable[Mark]) -> None:
        """The best matches go first, so that a weaker one cannot take a film from its own row."""
        rows = _folded(rows)
        matched = [(self._look_up(row), row) for row in rows]
        items = {}
        for match, row in sorted(matched, key=lambda pair: pair[0].grounds):
            twin = self.twin(row)
            if twin and twin.item not in self.catalog and not twin.settled:
                known = combined(twin, row).described._replace(item=row.item)
                if known.aliases != row.aliases:  # the twin may know an id that the row lacks
                    match = self.catalog.look_up(known)
            items[row.item] = self._place(row, match, twin).item
        self.rows = {items[row.item]: row for row in rows}

    def _place(self, row: Mark, match: Match, twin: Mark | None) -> Mark:
        if not row.aliases:
            listed = self.catalog.get(row.item)
            return self.put(moved(row, listed) if listed else row)
        if twin and (twin.settled or (twin.item in self.catalog and not match.sure)):
            return self.put(replace(row, item=twin.item, title=twin.title))
        if match.sure and not self._taken(match, row, twin):
            listed = self.catalog[match.sure]
            if match.grounds > Grounds.OUTSIDE_ID and not naming.is_exact(row.described, listed):
                self.inexact[listed.item] = row
            return self.put(moved(row, listed), twin)
        if twin and twin.item not in self.catalog:
            title = twin.title or row.title
            return self.put(replace(row, item=twin.item, title=title, candidates=match.items))
        holder = self.marks.get(row.item)
        free = not (row.item in self.catalog or row.item in self.foreign)
        item = row.item if (not holder.aliases if holder else free) else self.free_id(row.aliases)
        return self.put(replace(row, item=item, candidates=match.items))

    def _look_up(self, row: Mark) -> Match:
        """Of a film that the catalog lists twice, the id that the owner has marked is taken."""
        if not row.aliases:
            return Match((row.item,), Grounds.OUTSIDE_ID)
        match = self.catalog.look_up(row.described)
        twins = self.catalog.twins.get(match.sure, ()) if match.sure else ()
        marked = tuple(item for item in twins if item in self.marks)
        return match._replace(items=marked[:1]) if marked else match

    def _taken(self, match: Match, row: Mark, twin: Mark | None) -> bool:
        """Whether another item has the match already, in this file or from an earlier one."""
        if twin and twin.candidates == match.items and match.items[0] in self.marks:
            return True
        # The owner took this row away, so it must not come back as a guess at another of theirs.
        gone = twin and twin.item in self._removed and twin.item not in self._held
        held = self._held.get(match.items[0])
        if gone and held and match.grounds > Grounds.TITLE and not {*row.aliases} & {*held.aliases}:
            return True
        other = self.entered.get(match.items[0])
        return other is not None and (match.grounds > Grounds.TITLE or _distinct(row, other))

    def twin(self, row: Mark) -> Mark | None:
        """The owner's mark for the same item, by a shared alias.

        A title shared with a catalog item proves nothing, since the catalog may have two of it.
        """
        ids = naming.ids_of(row.aliases)
        for alias in row.aliases:
            for mark in filter(None, map(self.marks.get, self._bearers.get(alias, ()))):
                # A merged mark has two ids of one kind. Those that it shares with the row count.
                theirs = sorted(mark.aliases, key=lambda other: other not in row.aliases)
                if (
                    (naming.is_id(alias) or mark.settled or mark.item not in self.catalog)
                    and not naming.contradict(ids, naming.ids_of(theirs))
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
            self.inexact.pop(held.item, None)
            return held
        unshared = not (old and old.value) if row.value else row.state == "seen" and not old
        if unshared and self._private.include(row.item, [row.described], self.catalog):
            row = replace(row, private=True)
        if twin and twin.item not in self.catalog and twin.item != row.item:
            old = combined(self.marks.pop(twin.item), old) if old else self.marks.pop(twin.item)
            if len(twin.candidates) > 1:  # the row answers the question that the title left open
                row = replace(row, settled=True)
            self.entered.pop(twin.item, None)
            for had in (self._held, self._removed):
                if mark := had.pop(twin.item, None):
                    had[row.item] = combined(mark, had[row.item]) if row.item in had else mark
        self.entered[row.item] = combined(self.entered.get(row.item), row)
        self.marks[row.item] = combined(old, row)
        self._note_aliases(self.marks[row.item])
        return self.marks[row.item]

    def _shows_aliases(self, mark: Mark) -> bool:
        """Whether others have received them, and the file has not changed it."""
        unchanged = self.before.get(mark.item) is mark
        return unchanged and mark.is_public and mark.item not in self.catalog

    def _note_aliases(self, mark: Mark) -> None:
        for alias in mark.aliases:
            bearers = self._bearers[alias]
            if mark.item not in bearers and len(bearers) < _MAX_NAMESAKES:
                bearers.append(mark.item)


def _distinct(one: Mark, other: Mark) -> bool:
    """Within one file, even two ids of editions or pages mean two items, but for books."""
    ours, theirs = (naming.ids_of(mark.aliases, editions=True) for mark in (one, other))
    return naming.contradict(ours, theirs) and naming.domain_in(one.aliases) != BOOKS


def _folded(rows: Iterable[Mark]) -> list[Mark]:
    """One row for each item that the file names, under the same aliases, more than once."""
    ledger = Ledger({}, Catalog())
    for row in rows:
        twin = ledger.twin(row)
        ledger.put(replace(row, item=twin.item) if twin else row)
    return list(ledger.marks.values())
