"""The owner's choice, when the swarm holds a version of this peer that it did not sign."""

import time
from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal

from msgspec.structs import replace

from peer.errors import InputError
from peer.gossip.record import Record, domain_of
from peer.items.described import Described
from peer.profile import STEPS_PER_STAR, Profile
from peer.ratings import days
from peer.ratings.edit import Edit
from peer.ratings.marks import Changes, Mark, seen
from peer.ratings.owner import Owner
from peer.ratings.shelf import Shelf

if TYPE_CHECKING:
    from peer.service.peer import Peer


def conflict(peer: Peer) -> str | None:
    if not peer.node.author.rivals:
        return None
    return (
        "The swarm has a newer version of this peer: this folder is an old backup, or a copy of it"
        " is running elsewhere. It shares nothing until you choose. Stop any other copy, then run"
        " `swarmix keep swarm` to take the swarm's version, or `swarmix keep this`."
    )


async def choose(peer: Peer, keep: Literal["swarm", "this"]) -> None:
    author = peer.node.author
    if not author.rivals:
        raise InputError("There is nothing to choose: the swarm has no other version of this peer.")
    if keep == "swarm":
        rivals = list(author.rivals.values())
        until = author.lineage.yielded if author.has_yielded else int(time.time() * 1000)
        await peer.edit(lambda owner: _following(owner, rivals))
        peer.node.tick(time.time())
        author.yield_to(rivals, until)
    else:
        peer.node.tick(time.time())
        author.prevail()
    peer.react()
    await peer.saver.flush()


def _following(owner: Owner, rivals: Iterable[Record]) -> Edit:
    """Share no more than the rivals do. What they lack may have been taken back on purpose."""
    changes: Changes = {}
    stricter: dict[str, object] = {}
    unshared = set(owner.preferences.unshared)
    for rival in rivals:
        if (domain := domain_of(rival.topic)) is None:
            continue
        shelf, theirs = owner.shelf(domain), rival.profile
        listed = _marks_in(shelf, theirs, owner.last_place)
        unlisted = [m for item, m in shelf.marks.items() if item not in listed and not m.private]
        sent = [mark for mark in unlisted if shelf.shared_value(mark.item)]
        changes |= {mark.item: replace(mark, private=True) for mark in sent} | listed
        if not shelf.interest.keys() <= theirs.ratings().keys():
            stricter["share_interest"] = False
        if len(theirs) and shelf.shared.order.any() and not theirs.order.any():
            stricter["share_dates"] = False
        if rival.withdrawn and len(shelf.shared):
            unshared.add(domain)
            stricter["unshared"] = tuple(sorted(unshared))
    return Edit(changes).preferring(owner, stricter)


def _marks_in(shelf: Shelf, theirs: Profile, last_place: int) -> dict[str, Mark]:
    """The marks under which this peer would share that profile, but for what its visits give."""
    marks = {}
    rows = zip(theirs.keys.tolist(), theirs.values.tolist(), theirs.days.tolist(), strict=True)
    for order, (key, value, day) in zip(theirs.order.tolist(), rows, strict=True):
        known = theirs.named.get(key) or Described(theirs.item(key))
        item = shelf.resolve(known.item, titles=False)
        old = shelf.marks.get(item)
        if old and abs((shelf.shared_value(item) or 0) - value) < 1 / STEPS_PER_STAR:
            marks[item] = old
        elif old or item not in shelf.interest:
            mark = old or seen(shelf.catalog.get(item) or known._replace(item=item), shelf.domain)
            date, place = days.named(day), last_place + order if order else 0
            marks[item] = replace(mark, state="rated", value=value, date=date, place=place)
    return marks
