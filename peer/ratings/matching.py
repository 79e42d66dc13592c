"""Which item the owner means: by a typed title, or by a mark made before the catalog came."""

from collections.abc import Container, Iterable, Mapping
from itertools import chain, count

from msgspec.structs import replace

from peer.items import naming, titles
from peer.items.catalog import Catalog
from peer.items.described import Described
from peer.items.index import Grounds, Match, SearchIndex
from peer.profile import is_numbered
from peer.ratings.marks import Changes, Guess, Mark, combined, moved, seen
from peer.ratings.unlisted import Unlisted


def named(text: str, catalog: Catalog, others: Unlisted) -> list[Described]:
    """The items that an id or a whole title names. Just one is safe to rate without asking."""
    text = text.strip()
    known = catalog.get(text) or others.items.get(text)
    if known and not text.isdecimal():
        return [known]
    titled = _titled(text, catalog, others)
    # "300" is one film's id and another's title.
    same = [other for other in titled if _spelling(other.title) == [text]]
    return list({k.item: k for k in (known, *same)}.values()) if known else titled


def _titled(text: str, catalog: Catalog, others: Unlisted) -> list[Described]:
    queries = [Described("", "", naming.as_alias(text) or (text,)), Described("", text)]
    for query in queries:
        matches = catalog.look_up(query), others.matches.match(query)
        best = min(match.grounds for match in matches)
        if best < Grounds.DOUBTFUL:
            items = [item for match in matches if match.grounds == best for item in match.items]
            found = [others.items.get(item) or catalog[item] for item in items]
            # `heat` is not `The Heat`, if there is a `Heat`.
            typed = _spelling(text), _spelling(titles.bracketed(text) or text)
            return [known for known in found if _spelling(known.title) in typed] or found
    return []


def _spelling(title: str) -> list[str]:
    return titles.words(" ".join(titles.parse(title).names[:1]))


def search(text: str, catalog: Catalog, others: Unlisted, limit: int) -> list[Described]:
    """Items of the catalog, the owner and the neighbours that fit what has been typed so far."""
    listed, unlisted = catalog.search(text, limit), others.search(text, limit)
    if not (listed and unlisted):
        return listed or unlisted or catalog.mistyped(text, limit)
    found = {known.item: known for known in (*listed, *unlisted)}
    return [found[item] for item in SearchIndex(found.values()).search(text, limit)]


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
            mark = seen(spelled_out(known, catalog), catalog.domain)
            mark = rematch({mark.item: mark}, catalog)[mark.item]
        names[known.item] = mark.described
    return names


def spelled_out(known: Described, catalog: Catalog) -> Described:
    bare = not (known.title or known.aliases or known.item in catalog)
    return naming.implied(known.item, catalog.domain) if bare else known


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
    for match, mark in sorted(loose, key=lambda pair: (pair[0].grounds, pair[1].item)):
        if match.sure and _can_join(mark, match, placed.get(match.sure)):
            there, listed = placed.get(match.sure), catalog[match.sure]
            new = combined(there, moved(mark, listed))
            if not naming.is_exact(naming.worded(mark.described), listed):
                new = replace(new, guess=Guess(replace(mark, guess=None), there))
        else:
            new = replace(mark, candidates=match.items)
            if _borrowed(mark.item, catalog):
                aliases = naming.aliases_of(mark.described)
                item = free_id(aliases, catalog.domain, placed, marks, catalog)
                new = replace(new, item=item, aliases=aliases, settled=False)
        placed[new.item], places[mark.item] = new, new.item
    return {item: placed[place] for item, place in places.items()}


def _borrowed(item: str, catalog: Catalog) -> bool:
    """Whether an id is one that only a catalog can give a meaning."""
    return item in catalog or is_numbered(item, catalog.domain)


def _can_join(mark: Mark, match: Match, there: Mark | None) -> bool:
    """Not if a rating would be lost, or if the two look like different items: the owner decides."""
    if mark.candidates == match.items:  # the owner has been asked just this
        return False
    if there is None:
        return True
    ours, theirs = (naming.ids_of(m.aliases, editions=True) for m in (mark, there))
    return (
        len({mark.value, there.value} - {None}) < 2
        and match.grounds <= Grounds.TITLE
        and not naming.contradict(ours, theirs)
    )


def free_id(aliases: tuple[str, ...], domain: str, *taken: Container[str]) -> str:
    """An id that is nobody's yet, made of the best alias and numbered if need be."""
    names = [naming.id_from(alias, domain) for alias in aliases]
    numbered = (f"{names[0][:180]}#{n}" for n in count(2))
    return next(name for name in chain(names, numbered) if not any(name in t for t in taken))


def changes_between(old: Mapping[str, Mark], new: Mapping[str, Mark]) -> Changes:
    removed: Changes = {item: None for item in old if item not in new}
    return removed | {item: mark for item, mark in new.items() if old.get(item) != mark}
