"""An edition's content: from a data set, or from the profiles that a swarm's members share."""

import asyncio
import secrets
from contextlib import aclosing, suppress

from bootstrap.data.dataset import Dataset
from bootstrap.frac.tuning import tuned
from peer.errors import RefusedError
from peer.gossip.address import LOCAL, may_dial
from peer.gossip.ages import DAY
from peer.gossip.envelope import NONCE_BYTES, Envelopes
from peer.gossip.partners import Partner
from peer.gossip.record import PROFILE, Record
from peer.gossip.wire import EVERYTHING, Message, Section
from peer.items.catalog import Catalog
from peer.items.domains import FILMS
from peer.items.sources import Source
from peer.members.identity import Identity
from peer.members.invite import Invite
from peer.profile import Profile
from peer.ratings.unifier import Unifier
from peer.service.edition import Content
from peer.transport.dialler import Dialler, UnansweredError
from peer.transport.traffic import Traffic

MAX_GATHERED = 20_000
_AT_ONCE = 32


def content_of(
    data: Dataset, count: int = 64, *, catalog: bool = True, sources: tuple[Source, ...] = ()
) -> Content:
    listed = Catalog(data.described if catalog else (), data.domain)
    return Content(listed, tuned(data, count), sources)


async def gather(invite: str, *addresses: str, domain: str = FILMS) -> Dataset:
    """FRAC's upload step: ask each member that answers for its cache, and keep the newest of each.

    Caches also hold the members who are asleep or cannot be dialled.
    """
    swarm, known, key, *_ = Invite.decode(invite)
    surveyor = Identity(secrets.token_bytes(32))
    envelopes, topic = Envelopes(surveyor, swarm, lambda: key), PROFILE + domain
    ask = Message(surveyor.key, sections=[Section(topic, want=EVERYTHING)], survey=True)
    records: dict[bytes, Record] = {}
    asked: set[str] = set()
    turn = asyncio.Semaphore(_AT_ONCE)

    def follow(address: str, local: bool) -> None:
        if address not in asked and len(asked) < MAX_GATHERED and may_dial(address, local=local):
            asked.add(address)
            visits.create_task(visit(Partner(address, local)))

    async def visit(partner: Partner) -> None:
        with suppress(UnansweredError, RefusedError):
            nonce = secrets.token_bytes(NONCE_BYTES)
            async with turn:
                sealed, host = await dialler.send(partner, envelopes.seal(ask, nonce))
            sections = envelopes.open(sealed, Message, nonce).sections
            for parcel in (parcel for section in sections for parcel in section.parcels):
                record = Record(swarm, parcel.head, parcel.body, parcel.admission)
                held = records.get(record.author)
                news = record.follows(held) if held else len(records) < MAX_GATHERED
                if news and record.topic == topic and record.whole and record.genuine:
                    _ = record.profile  # decoded now, since it may be malformed
                    records[record.author] = record
                follow(record.address, host == LOCAL and not parcel.route)

    dialler = Dialler(envelopes.check, Traffic())
    async with aclosing(dialler), asyncio.TaskGroup() as visits:
        for address in (*addresses, *known):
            follow(address, True)
    sharing = sorted(author for author, record in records.items() if not record.withdrawn)
    heard = [records[author].profile for author in sharing]
    unified = Unifier(Catalog(domain=domain)).unified({}, heard)
    profiles = dict(zip((author.hex() for author in sharing), unified.profiles, strict=True))
    ratings = {user: profile.ratings() for user, profile in profiles.items()}
    times = {user: _times(profile) for user, profile in profiles.items()}
    dated = times if any(any(own.values()) for own in times.values()) else None
    return Dataset.from_ratings("the swarm", ratings, unified.described.values(), dated, domain)


def _times(profile: Profile) -> dict[str, float]:
    """Each rating's day, and its place in the order as seconds into that day."""
    rows = zip(profile.ratings(), profile.days.tolist(), profile.order.tolist(), strict=True)
    return {item: day * DAY + min(place, DAY - 1) if day else 0 for item, day, place in rows}
