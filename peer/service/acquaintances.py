"""What the owner has decided about other members, and the invites given. It stays on the peer."""

import asyncio
import time
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence

from msgspec import Struct, field
from msgspec.structs import replace

from peer.gossip.node import Node
from peer.gossip.record import Record
from peer.items import titles
from peer.members import trust
from peer.members.decrees import Revocation
from peer.service.writer import Writer
from peer.store.store import Store

FACT = "acquaintances"
OWNER = "you"

# Cyrillic and Greek letters, and digits, that look like Latin letters in one case or the other.
_LOOKALIKES = str.maketrans(
    "авекмнорстухѕіјԁӏαβεζηικμνορτυχi10",
    "abekmhopctyxsljdlabezhlkmnoptyxllo",
)


class Note(Struct, frozen=True, omit_defaults=True):
    nickname: str = ""
    trust: float | None = None
    name: str = ""  # their own, as last heard, for when no record of theirs is held


class Invitation(Struct, frozen=True):
    seed: bytes  # from which the ticket's secret derives
    ticket: bytes  # its id
    name: str  # of whom it is for
    once: bool
    era: int
    made: float


class Book(Struct, frozen=True):
    notes: dict[bytes, Note] = field(default_factory=dict)
    invitations: tuple[Invitation, ...] = ()


class Acquaintances:
    def __init__(self, node: Node, store: Store, writer: Writer) -> None:
        self._node = node
        self._store = store
        self._writer = writer
        self._turn = asyncio.Lock()
        self._use(store.fact(FACT, Book) or Book())

    def _use(self, book: Book) -> None:
        self.book = book
        self._chosen = {m: note.trust for m, note in book.notes.items() if note.trust is not None}
        self._single_use = {one.ticket for one in book.invitations if one.once}
        self._meant_for = {one.ticket: one.name for one in book.invitations if one.name}
        self._node.pin(frozenset(m for m, level in self._chosen.items() if level > trust.USUAL))

    async def change(self, changed: Callable[[Book], Book]) -> None:
        async with self._turn:
            book = changed(self.book)
            await self._writer.store(lambda: self._store.write({FACT: book}))
            self._use(book)

    async def note(self, member: bytes, **fields: object) -> None:
        def changed(book: Book) -> Book:
            note = replace(book.notes.get(member, Note()), **fields)
            return replace(book, notes=book.notes | {member: note})

        await self.change(changed)

    def revoke_spent_invites(self) -> None:
        """Once a single-use invite of ours is used, tell everybody by whom."""
        node, spent = self._node, self._node.gate.roster.spent
        for ticket in self._single_use.intersection(spent):
            self._single_use.discard(ticket)
            if not node.gate.standing.is_revoked(node.identity.id, ticket):
                node.decree(Revocation(ticket, only=spent[ticket]), time.time())

    def records(self) -> dict[bytes, Record]:
        """The newest record of each member who is listed: those cached, and those we invited."""
        own_id, newest = self._node.identity.id, dict[bytes, Record]()
        for cache in self._node.caches:
            invited = (e for e in cache.guests.values() if _inviter(e.record) == own_id)
            for entry in (*cache.cache.values(), *invited):
                record = entry.record
                if record.version >= newest.get(record.author, record).version:
                    newest[record.author] = record
        return newest

    def nickname(self, record: Record) -> str:
        """The owner's name for a member: as given, or else whom their invite was for."""
        ticket = record.chain[-1].ticket if record.chain else None
        given = self.book.notes.get(record.author, Note()).nickname
        return given or ("" if record.name or not ticket else self._meant_for.get(ticket.id, ""))

    def labels(self, records: Sequence[Record]) -> dict[str, str]:
        """What to call each, by id. A name that could pass for another's gets the id."""
        names = {record.author.hex(): self.nickname(record) or record.name for record in records}
        others = [record for member, record in self.records().items() if member.hex() not in names]
        taken = [*names.values(), *(self.nickname(record) or record.name for record in others)]
        counts = Counter(map(_likeness, [*taken, self._node.name, OWNER, ""]))
        return {
            member: name
            if counts[_likeness(name)] == 1 and "#" not in unicodedata.normalize("NFKC", name)
            else f"{name} #{member[:8]}".strip()
            for member, name in names.items()
        }

    def label(self, member: bytes) -> str:
        if member == self._node.identity.id:
            return OWNER
        if record := self.records().get(member):
            return self.labels([record])[member.hex()]
        note = self.book.notes.get(member, Note())
        return f"{note.nickname or note.name} #{member.hex()[:8]}".strip()

    def weights(self, records: Sequence[Record]) -> dict[str, float]:
        chains = [record.chain for record in records]
        found = trust.weights(self._node.gate.chain, chains, self._chosen)
        return {record.author.hex(): say for record, say in zip(records, found, strict=True)}


def _inviter(record: Record) -> bytes | None:
    return record.chain[-2].member if len(record.chain) > 1 else None


def _likeness(name: str) -> str:
    """The same for names that read alike."""
    return ("".join(titles.words(name)) or name.strip()).translate(_LOOKALIKES)
