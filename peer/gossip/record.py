"""A record: what one author last said on one topic, signed. All that gossip spreads is records."""

from collections.abc import Callable
from functools import cached_property
from typing import Annotated

from msgspec import Meta

from peer import codec, limits
from peer.errors import InputError, RefusedError
from peer.gossip import wire
from peer.gossip.address import may_dial
from peer.items import domains
from peer.members.admission import Chain, chain_of
from peer.members.identity import SIGNATURE_BYTES, Identity, fingerprint, is_signed
from peer.members.swarm import Swarm
from peer.profile import EMPTY, Profile

CARD = "card"  # says only that its author is there, which lists a member who shares nothing
PROFILE = "profile/"  # these two are followed by a domain
EDITION = "edition/"
DECREE = "decree"

_PURPOSE = b"swarmix record"
_UNSIGNED = bytes(SIGNATURE_BYTES)


class Head(codec.Shape):
    """The signed part. It holds the body's hash, so it can be renewed and travel alone."""

    key: codec.Key
    topic: wire.Topic
    version: codec.Stamp  # milliseconds, compared only with the same author's
    unchanged: codec.Stamp  # the version, less the one at which the body last changed
    running: codec.Stamp  # the version, less the one with which the author's peer started
    body_hash: Annotated[bytes, Meta(max_length=16)]  # empty in a withdrawal
    address: wire.AddressText = ""  # empty if the author cannot be dialled
    name: Annotated[str, Meta(max_length=limits.MAX_NAME_LENGTH)] = ""
    admitted: Annotated[bytes, Meta(max_length=16)] = b""  # the hash of the author's admission


class Record:
    """Immutable. A profile's record is the paper's item: (id, profile, timestamp, address)."""

    def __init__(
        self, swarm: Swarm, head: bytes, body: bytes | None, admission: bytes = b""
    ) -> None:
        fields = codec.decode(head[SIGNATURE_BYTES:], Head)
        if max(fields.unchanged, fields.running) > fields.version:
            raise RefusedError("malformed")
        if body is not None and fingerprint(body) != fields.body_hash:
            raise RefusedError("forged")
        self.swarm = swarm
        self.head = head
        self.body = body
        self.key = fields.key
        self.author = fingerprint(fields.key)
        self.topic = fields.topic
        self.version = fields.version
        self.edited = fields.version - fields.unchanged
        # Which of two versions is the newer. A backup that signs an old body again stays the older.
        self.rank = self.edited, self.version
        self.run = fields.version - fields.running
        self.body_hash = fields.body_hash
        self.address = fields.address
        self.name = fields.name if fields.name.isprintable() else ""
        self.withdrawn = not fields.body_hash
        self.admission = admission
        self.admitted = fields.admitted
        has_admission = hash_of(admission) == fields.admitted
        self.whole = has_admission and (self.withdrawn or body is not None)
        # Kept from storage format 1: it is good to recommend from, but nobody else would take it.
        self.former = head.startswith(_UNSIGNED)
        self.words = self.author[:8] + head[:8]  # what a digest tells apart

    def follows(self, other: Record) -> bool:
        """A former record does not say when its body was edited."""
        return self.version > other.version if other.former else self.rank > other.rank

    @cached_property
    def profile(self) -> Profile:
        domain = domain_of(self.topic)
        if self.body is None or domain is None:
            return EMPTY
        return Profile.decode(self.body, domain)

    @cached_property
    def is_signed(self) -> bool:
        return is_signed(self.head, _PURPOSE + self.swarm.id, self.key)

    @cached_property
    def chain(self) -> Chain:
        """Who invited whom, down to the author. Empty if the admission does not prove it."""
        return chain_of(self.key, self.admission, self.swarm) or ()

    @property
    def genuine(self) -> bool:
        return self.is_signed and bool(self.chain)

    @cached_property
    def dialable_from(self) -> tuple[bool, bool]:
        """Whether the address may be dialled: on a remote peer's word, and on a local one's."""
        return may_dial(self.address, local=False), may_dial(self.address, local=True)

    @property
    def notice(self) -> wire.Notice:
        version = self.version
        author = self.author[: wire.SHORT_ID]
        return wire.Notice(author, version, version - self.edited, version - self.run)


Read = Callable[[bytes, bytes | None, bytes], Record]  # from a head, a body and an admission


def sign(
    author: Identity, swarm: Swarm, head: Head, body: bytes | None, admission: bytes = b""
) -> Record:
    """The signature names the swarm, so that a record is worth nothing in another."""
    head.admitted = hash_of(admission)
    return Record(swarm, author.sign(_PURPOSE + swarm.id, codec.encode(head)), body, admission)


def hash_of(admission: bytes) -> bytes:
    return fingerprint(admission) if admission else b""


def former_head(head: Head) -> bytes:
    return _UNSIGNED + codec.encode(head)


def domain_of(topic: str, kind: str = PROFILE) -> str | None:
    """The domain that a topic is about, if the topic is of that kind."""
    try:
        return domains.checked(topic.removeprefix(kind)) if topic.startswith(kind) else None
    except InputError:
        return None
