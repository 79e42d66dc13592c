"""What the requests about items and the owner's marks have in common."""

import asyncio
from collections.abc import Callable

from peer.errors import NotFoundError
from peer.items.described import Described
from peer.items.domains import FILMS
from peer.items.titles import spoken, year_in
from peer.ratings.edit import Edit
from peer.ratings.owner import Owner
from peer.ratings.shelf import Shelf
from peer.service import schema
from peer.service.advice import Advice
from peer.service.peer import Peer


async def edited[T](peer: Peer, plan: Callable[[Owner], tuple[Edit, T]]) -> T:
    """Make the edit that `plan` gives, and hand back what it gives beside that."""
    results = []

    def edit(owner: Owner) -> Edit:
        planned, result = plan(owner)
        results.append(result)
        return planned

    await peer.edit(edit)
    return results[0]


def advice_by_domain(peer: Peer) -> dict[str, Advice]:
    """For each domain that the owner or a neighbour has."""
    return {domain: peer.advice(domain) for domain in peer.domains}


def advice_in(peer: Peer, domain: str | None) -> list[Advice]:
    """For the domain that is asked for, or else for each."""
    return [peer.advice(domain)] if domain else list(advice_by_domain(peer).values())


def domains_to_try(peer: Peer, text: str, asked: str | None) -> list[str]:
    """Where the item that an id or a title names may be, the likeliest domain first."""
    certain = peer.owner.domain_of(text)
    if text.isdecimal():  # `17` is a film's id, and short for `books:17` only if books are asked
        return list(dict.fromkeys([asked or certain or FILMS, certain or FILMS]))
    return list(dict.fromkeys([certain or asked or FILMS, *peer.domains]))


async def found_item(peer: Peer, text: str, domain: str | None) -> tuple[Advice, Described]:
    """The item that an id or a whole title names, in `domain` before any other."""
    for name in domains_to_try(peer, text, domain):
        advice = peer.advice(name)
        if known := await asyncio.to_thread(advice.known.find, text):
            return advice, known
    raise NotFoundError(f"No single item that is known here has the id or the title {text!r}.")


def marked(shelf: Shelf, known: Described) -> schema.Marked:
    """An item as the API shows it, with whatever the owner has entered about it."""
    item, catalog = known.item, shelf.catalog
    mark = shelf.marks.get(item)
    known = mark.described if mark else shelf.visited.get(item) or known
    listed = catalog.get(item) or known
    shown = schema.Marked(
        item,
        spoken(listed.title or known.title) or None,
        shared=shelf.shared_value(item),
        domain=shelf.domain,
        creator=listed.creator,
        genres=listed.genres,
        year=year_in(listed.title),
    )
    if mark:
        shown.state, shown.value, shown.date = mark.state, mark.value, mark.date
        shared_seen = mark.state == "seen" and shelf.preferences.share_seen and not mark.private
        shown.private = not (mark.is_public or shared_seen)
        shown.candidates = [
            schema.Candidate(one.item, one.title or None, one.creator, one.genres, one.aliases)
            for one in filter(None, map(catalog.get, mark.candidates))
        ]
        shown.aliases = () if item in catalog else mark.aliases
        if mark.guess:
            shown.matched_from = mark.guess.entered.title or mark.guess.entered.item
    elif item in shelf.derived:
        shown.state, shown.value = "visited", shelf.derived[item]
        shown.private = not shelf.preferences.share_interest
    return shown


def marked_item(owner: Owner, item: str) -> schema.Marked:
    return marked(owner.shelf(owner.domain_of(item) or FILMS), Described(item))
