"""Anti-entropy keeps the newest version of what the swarm's founder signed: the edition."""

from dataclasses import dataclass, field
from typing import NamedTuple, Self

from peer.errors import RefusedError
from peer.gossip import wire
from peer.gossip.gep3 import Gep3
from peer.members.identity import SIGNATURE_BYTES, Identity, fingerprint, is_signed

PRESSED = 4  # copies of an edition that a peer hurries to push

_PURPOSE = b"swarmix edition"


class Manifest(NamedTuple):
    number: wire.Stamp
    hashes: list[bytes]  # one a piece, so that each is checked as it comes, from whomever


@dataclass
class Edition:
    signed: bytes
    pieces: list[bytes] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.number, self.hashes = wire.decode(self.signed[SIGNATURE_BYTES:], Manifest)

    @classmethod
    def sign(cls, founder: Identity, number: int, content: bytes) -> Self:
        pieces = split(content)
        manifest = Manifest(number, [fingerprint(piece) for piece in pieces])
        return cls(founder.sign(_PURPOSE, wire.encode(manifest)), pieces)

    @property
    def content(self) -> bytes:
        return b"".join(self.pieces)


def split(content: bytes) -> list[bytes]:
    return [content[at : at + wire.PIECE_BYTES] for at in range(0, len(content), wire.PIECE_BYTES)]


class AntiEntropy(Gep3[bytes, Edition]):
    def __init__(self, founder: bytes) -> None:
        """With an empty key, nobody may publish."""
        super().__init__(1, lambda _: founder, lambda edition: edition.number)
        self.founder = founder
        self.partial: Edition | None = None
        self._pressed = 0, 0  # an edition's number, and how many of its pieces were pushed in haste

    def supersedes(self, new: Edition, old: Edition) -> bool:
        return new.number > old.number

    @property
    def edition(self) -> Edition | None:
        return self.cache.get(self.founder)

    @property
    def number(self) -> int:
        return self.edition.number if self.edition else 0

    def holding(self) -> wire.Holding | None:
        if not self.founder:
            return None
        if self.partial is None:
            return wire.Holding(self.number, 0, 0)
        return wire.Holding(self.number, self.partial.number, len(self.partial.pieces))

    def push(self, theirs: wire.Holding | None) -> wire.Piece | None:
        edition = self.edition
        if not (edition and theirs) or edition.number <= theirs.number:
            return None
        place = theirs.pieces if theirs.fetching == edition.number else 0
        if theirs.fetching > edition.number or place >= len(edition.pieces):
            return None
        return wire.Piece(edition.signed, place, edition.pieces[place])

    def may_press(self) -> bool:
        """Whether to go on pushing without a pause. A partner could ask for ever, so not always."""
        number, pressed = self._pressed
        self._pressed = self.number, pressed + 1 if number == self.number else 1
        return self.edition is not None and self._pressed[1] <= PRESSED * len(self.edition.pieces)

    def pull(self, piece: wire.Piece) -> None:
        edition = self.partial
        if edition is None or edition.signed != piece.manifest:
            if not (self.founder and is_signed(piece.manifest, _PURPOSE, self.founder)):
                raise RefusedError("not-the-founder")
            edition = Edition(piece.manifest)
            if edition.number <= max(self.number, self.partial.number if self.partial else 0):
                return
        if piece.place != len(edition.pieces):
            return
        if [fingerprint(piece.data)] != edition.hashes[piece.place : piece.place + 1]:
            raise RefusedError("forged")
        edition.pieces.append(piece.data)
        self.partial = edition
        if len(edition.pieces) == len(edition.hashes):
            self.partial = None
            self.absorb([edition])
