"""What is new in a member's feed."""

from collections.abc import Sequence
from hashlib import blake2b

from peer.errors import InputError
from peer.imports import documents
from peer.imports.layouts.letterboxd import FEED
from peer.imports.merging import merged
from peer.imports.parts import read_part
from peer.imports.reading import Options, Reading
from peer.imports.tables import decode
from peer.ratings.marks import Mark

_REMEMBERED = 1000  # entries that have left the feed, in case they return


def news(data: bytes, known: Sequence[bytes]) -> tuple[Reading, list[bytes]]:
    """The entries that are not known, and the fingerprints by which all are known from now on.

    An entry is imported once, so that reading it again cannot revert an edit or an undo.
    """
    sheet = documents.from_rss(decode(data, "it"), "it")
    if not FEED.fits(sheet.columns):
        raise InputError("it is not a Letterboxd member's feed")
    reading = merged([read_part(sheet, FEED, Options())])
    entries = {_fingerprint(mark): mark for mark in reading.marks}
    imported = set(known)
    reading.marks = [mark for fingerprint, mark in entries.items() if fingerprint not in imported]
    left = [fingerprint for fingerprint in known if fingerprint not in entries]
    return reading, [*left[-_REMEMBERED:], *entries]


def _fingerprint(mark: Mark) -> bytes:
    return blake2b(f"{mark.item} {mark.value} {mark.date}".encode(), digest_size=8).digest()
