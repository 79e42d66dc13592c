"""Which item the owner means: by a typed title, or by a mark made before the catalog came."""

import re
from collections.abc import Iterable, Mapping
from itertools import chain

from msgspec.structs import replace

from peer.errors import InputError
from peer.items import naming, titles
from peer.items.catalog import Catalog
from peer.items.described import Described
from peer.items.index import Evidence, Match, MatchIndex, SearchIndex
from peer.profile import key_of
from peer.ratings.marks import Changes, Mark, seen

_BARE_YEAR = re.compile(r"(.+?),? (\d{4})")
_STRENGTH = {"want": 0, "seen": 1, "not-interested": 2, "rated": 3}


def named(
    text: str, catalog: Catalog, marks: Mapping[str, Mark], heard_of: Iterable[Described]
) -> list[Described]:
    """The items that an id or a whole title names. Just one is safe to rate without asking."""
    text, others = text.strip(), _beyond(catalog, marks, heard_of)
    known = catalog.get(text) or others.get(text)
    if known and not text.isdecimal():
        return [known]
    titled = _titled(text, catalog, others)
    # "300" is one film's id and another's title.
    same = [other for other in titled if _spelling(other.title) == [text]]
    return list({k.item: k for k in (known, *same)}.values()) if known else titled


def _titled(text: str, catalog: Catalog, others: Mapping[str, Described]) -> list[Described]:
    index = MatchIndex(others.values())
    queries = [Described("", "", naming.as_alias(text) or (text,)), Described("", text)]
    if dated := _BARE_YEAR.fullmatch(text):
        queries.append(Described("", titles.dated(dated[1], dated[2])))
    for query in queries:
        matches = catalog.look_up(query), index.match(query)
        best = min(match.evidence for match in matches)
        if best < Evidence.DOUBTFUL:
            items = [item for match in matches if match.evidence == best for item in match.items]
            found = [others.get(item) or catalog[item] for item in items]
            typed = _spelling(query.title)  # `heat` is not `The Heat`, if there is a `Heat`
            return [known for known in found if _spelling(known.title) == typed] or found
    return []


def _spelling(title: str) -> list[str]:
    return titles.words(" ".join(titles.parse(title).names[:1]))


def search(
    text: str,
    catalog: Catalog,
    marks: Mapping[str, Mark],
    heard_of: Iterable[Described],
    limit: int,
) -> list[Described]:
    """Items of the catalog, the owner and the neighbours that fit what has been typed so far."""
    others = _beyond(catalog, marks, heard_of)
    found = {known.item: known for known in catalog.search(text, limit)} | others
    fitting = SearchIndex(found.values()).search(text, limit)
    return [found[item] for item in fitting] or catalog.mistyped(text)[:limit]


def _beyond(
    catalog: Catalog, marks: Mapping[str, Mark], heard_of: Iterable[Described]
) -> dict[str, Described]:
    """The owner's and the neighbours' items outside the catalog, each under one name."""
    others = {item: mark.described for item, mark in marks.items() if item not in catalog}
    bearers = {alias: known for known in others.values() for alias in known.aliases}
    for known in heard_of:
        if known.item in others or known.item in catalog or catalog.recall(known):
            continue
        ids = naming.ids_of(known.aliases)
        twins = (bearers[alias] for alias in known.aliases if alias in bearers)
        if all(naming.contradict(ids, naming.ids_of(twin.aliases)) for twin in twins):
            others[known.item] = known
            bearers.update(dict.fromkeys(known.aliases, known))
    return others


def moved(mark: Mark, known: Described) -> Mark:
    """The mark as one about a catalog item. It keeps its aliases, by which an import finds it."""
    aliases = naming.joined(known.aliases, mark.aliases, naming.aliases_of(known))
    title = known.title or mark.title
    return replace(mark, item=known.item, title=title, aliases=aliases, candidates=())


def combined(old: Mark | None, new: Mark) -> Mark:
    """Two marks of one item. The new one wins unless it says less, and privacy is never lost."""
    if old is None:
        return new
    winner = new if _STRENGTH[new.state] >= _STRENGTH[old.state] else old
    return replace(
        new,
        state=winner.state,
        value=winner.value,
        private=old.private or new.private,
        settled=old.settled or new.settled,
        title=new.title or old.title,
        aliases=naming.joined(old.aliases, new.aliases),
    )


def follow(
    visited: Iterable[Described], marks: Mapping[str, Mark], catalog: Catalog
) -> dict[str, Described]:
    """Each visited item, by its old id, as it stands under this catalog. `marks` are by old id too.

    It goes with its rating, unless that is private and so must not show in what visits share.
    """
    names = {}
    for known in visited:
        mark = marks.get(known.item)
        if not (mark and mark.is_public):
            mark = seen(spelled_out(known, catalog))
            mark = rematch({mark.item: mark}, catalog)[mark.item]
        names[known.item] = mark.described
    return names


def spelled_out(known: Described, catalog: Catalog) -> Described:
    bare = not (known.title or known.aliases or known.item in catalog)
    return naming.implied(known.item) if bare else known


def rematch(marks: Mapping[str, Mark], catalog: Catalog) -> dict[str, Mark]:
    """Each mark, by its old id, as it stands under this catalog. Two may have become one."""
    if not len(catalog):
        return dict(marks)
    placed: dict[str, Mark] = {}
    loose: list[tuple[Match, Mark]] = []
    for item, mark in marks.items():
        known, worded = catalog.get(item), naming.worded(mark.described)
        if known and naming.same_meaning(mark.described, known):
            current = mark.title == known.title and mark.aliases and not mark.candidates
            placed[item] = mark if current else moved(mark, known)
        elif not (worded.title.strip() or worded.aliases) or (
            mark.settled and not _borrowed(item, catalog)
        ):
            placed[item] = mark
        else:
            loose.append((catalog.look_up(worded), mark))
    places = {item: item for item in placed}
    for match, mark in sorted(loose, key=lambda pair: (pair[0].evidence, pair[1].item)):
        if match.sure and _can_join(mark, match, placed.get(match.sure)):
            new = combined(placed.get(match.sure), moved(mark, catalog[match.sure]))
        else:
            new = replace(mark, candidates=match.items)
            if _borrowed(mark.item, catalog):
                aliases = naming.aliases_of(mark.described)
                item = free_id(aliases, placed, marks, catalog)
                new = replace(new, item=item, aliases=aliases, settled=False)
        placed[new.item], places[mark.item] = new, new.item
    return {item: placed[place] for item, place in places.items()}


def _borrowed(item: str, catalog: Catalog) -> bool:
    """Whether an id is one that only a catalog can give a meaning."""
    return item in catalog or key_of(item) >= 0


def _can_join(mark: Mark, match: Match, there: Mark | None) -> bool:
    """Not if a rating would be lost, or if the two look like different items: the owner decides."""
    if there is None:
        return True
    ours, theirs = (naming.ids_of(m.aliases, editions=True) for m in (mark, there))
    return (
        len({mark.value, there.value} - {None}) < 2
        and match.evidence <= Evidence.TITLE
        and not naming.contradict(ours, theirs)
    )


def free_id(aliases: tuple[str, ...], *taken: Mapping[str, Mark] | Catalog) -> str:
    """The best alias that is nobody's id yet, numbered if need be."""
    numbered = (f"{aliases[0][:180]}#{n}" for n in range(2, sum(map(len, taken)) + 3))
    return next(name for name in chain(aliases, numbered) if not any(name in t for t in taken))


def changes_between(old: Mapping[str, Mark], new: Mapping[str, Mark]) -> Changes:
    removed: Changes = {item: None for item in old if item not in new}
    return removed | {item: mark for item, mark in new.items() if old.get(item) != mark}


def settle(marks: Mapping[str, Mark], item: str, chosen: str | None, catalog: Catalog) -> Changes:
    """The owner says which catalog item a mark means, or None for none of them."""
    mark = marks.get(item)
    if mark is None or item in catalog:
        raise InputError(f"{item!r} is not one of your items outside the catalog")
    settled = replace(mark, candidates=(), settled=True)
    if chosen is None:
        return {item: settled}
    if chosen not in catalog:
        listed = " or ".join(filter(catalog.__contains__, mark.candidates))
        advice = f": choose {listed}" if listed else ""
        raise InputError(f"{chosen!r} is not an id in the catalog{advice}")
    return {item: None, chosen: combined(marks.get(chosen), moved(settled, catalog[chosen]))}
