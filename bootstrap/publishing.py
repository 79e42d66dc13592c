"""An edition's content: from a data set, or from the profiles that a swarm's members share."""

import asyncio
import secrets
from contextlib import aclosing, suppress

from bootstrap.data.dataset import Dataset
from bootstrap.frac.build import build
from peer.errors import RefusedError
from peer.gossip.address import LOCAL, may_dial
from peer.gossip.entry import Item
from peer.gossip.partners import Partner
from peer.gossip.wire import EVERYTHING, SENDER_BYTES, Message
from peer.items.catalog import Catalog
from peer.members.swarm import NONCE_BYTES, Invite
from peer.ratings.aliases import unify
from peer.service.edition import Content
from peer.transport.dialler import Dialler, UnansweredError
from peer.transport.traffic import Traffic

MAX_GATHERED = 20_000
_AT_ONCE = 32


def content_of(data: Dataset, count: int = 64, *, catalog: bool = True) -> Content:
    return Content(Catalog(data.described if catalog else ()), build(data, count))


async def gather(invite: str, *addresses: str) -> Dataset:
    """FRAC's upload step: ask each member that answers for its cache, and keep the newest of each.

    Caches also hold the members who are asleep or cannot be dialled.
    """
    swarm, known = Invite.decode(invite)
    items: dict[bytes, Item] = {}
    asked: set[str] = set()
    turn = asyncio.Semaphore(_AT_ONCE)
    ask = Message(bytes(SENDER_BYTES), want=EVERYTHING)

    def follow(address: str, local: bool) -> None:
        if address not in asked and len(asked) < MAX_GATHERED and may_dial(address, local=local):
            asked.add(address)
            visits.create_task(visit(Partner(address, local)))

    async def visit(partner: Partner) -> None:
        with suppress(UnansweredError, RefusedError):
            async with turn:
                nonce = secrets.token_bytes(NONCE_BYTES)
                answer, host = await dialler.send(partner, swarm.seal(ask, nonce))
            reply = swarm.open(answer, nonce)
            for parcel in reply.parcels or ():
                item = Item(parcel.heartbeat, parcel.profile)
                held = items.get(item.id)
                news = item.timestamp > held.timestamp if held else len(items) < MAX_GATHERED
                if news and item.whole and item.genuine and (item.rated or held or item.withdrawn):
                    items[item.id] = item
                follow(item.address, host == LOCAL and not parcel.route)

    dialler = Dialler(swarm.check, Traffic())
    async with aclosing(dialler), asyncio.TaskGroup() as visits:
        for address in (*addresses, *known):
            follow(address, True)
    sharing = sorted(owner for owner, item in items.items() if item.rated)
    unified = unify({}, [items[owner].profile for owner in sharing], Catalog())
    ratings = {o.hex(): p.ratings() for o, p in zip(sharing, unified.profiles, strict=True)}
    return Dataset.from_ratings("the swarm", ratings, unified.described.values())
