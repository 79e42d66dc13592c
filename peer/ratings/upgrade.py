"""What the first release stored and exported, in today's terms. It had no domains."""

from msgspec.structs import replace

from peer.items import naming, titles
from peer.items.described import Described
from peer.items.domains import FILMS
from peer.ratings.marks import Mark
from peer.ratings.owner import Entered


def from_first_release(entered: Entered) -> Entered:
    """Books move to their domain with their visits, and keep their ids."""
    domains = {known.item: _domain(known) for known in entered.visited}
    domains |= {mark.item: _domain(mark.described) for mark in entered.marks}
    visits = [
        replace(visit, domain=domains.get(visit.item) or _domain(Described(visit.item)))
        for visit in entered.visits
    ]
    marks = [_respelled(replace(mark, domain=domains[mark.item])) for mark in entered.marks]
    return replace(entered, marks=marks, visits=visits)


def _domain(known: Described) -> str:
    if known.item.isdecimal():  # an item of the swarm's one catalog, which stays in films
        return FILMS
    return naming.domain_in((*known.aliases, *naming.as_alias(known.item)))


def _respelled(mark: Mark) -> Mark:
    """The first release gave `Nine` the alias of `9`."""
    names, year = titles.parse(mark.title)
    keys = [titles.key(name) for name in names]
    stale = {titles.SPELLINGS[key]: key for key in keys if key in titles.SPELLINGS}
    aliases = list(mark.aliases)
    for old, new in stale.items():
        old_alias, new_alias = (f"title:{key}:{year or ''}".rstrip(":") for key in (old, new))
        if old not in keys and old_alias in aliases:
            aliases[aliases.index(old_alias)] = new_alias
    return replace(mark, aliases=naming.joined(aliases))
