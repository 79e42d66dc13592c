"""Deltas: a new body, told as pieces of an old one that the receiver has.

A holder keeps no old body, since that would keep retracted ratings alive. It keeps only which
stretches of the present body stood where in the old ones.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from peer import limits
from peer.errors import RefusedError
from peer.gossip import wire

SMALL = 1024  # bytes: a body up to this size travels whole
MAX_BASES = 32
_PROBE = 24  # bytes that are looked up in the old body, to find where the two agree again
_MAX_PROBES = 400
_MAX_SEARCHED = 64 * limits.MIB
_MAX_STRETCHES = wire.MAX_PARTS // 2 - 1


class Stretch(NamedTuple):
    """Bytes that two bodies have in common."""

    new: int
    old: int
    length: int


Bases = Mapping[int, list[Stretch]]  # by the `edited` of each old body


def succeed(bases: Bases, edited: int, old: bytes, new: bytes) -> Bases:
    """The bases of `new`, which replaces `old` and its bases."""
    if len(new) <= SMALL:
        return {}
    step = _in_common(old, new)
    found = {base: list(_through(step, earlier)) for base, earlier in bases.items()}
    found[edited] = step
    useful = [pair for pair in found.items() if 0 < len(pair[1]) <= _MAX_STRETCHES]
    return dict(useful[-MAX_BASES:])


def make(body: bytes, base: int, stretches: list[Stretch]) -> wire.Delta:
    parts: list[bytes | tuple[int, int]] = []
    done = 0
    for new, old, length in stretches:
        if new > done:
            parts.append(body[done:new])
        parts.append((old, length))
        done = new + length
    if done < len(body):
        parts.append(body[done:])
    return wire.Delta(base, parts)


def apply(delta: wire.Delta, base: bytes) -> bytes:
    """Stretches must ascend, so that a small delta cannot make a huge body."""
    pieces, used = [], 0
    for part in delta.parts:
        if isinstance(part, bytes):
            pieces.append(part)
            continue
        start, length = part
        if start < used:
            raise RefusedError("malformed")
        used = start + length
        pieces.append(base[start:used])
    if sum(map(len, pieces)) > limits.MAX_PROFILE_BYTES:
        raise RefusedError("oversized")
    return b"".join(pieces)


def _in_common(old: bytes, new: bytes) -> list[Stretch]:
    """Find a place where the bodies agree, extend it both ways, and repeat on either side of it."""
    ours, theirs = np.frombuffer(new, np.uint8), np.frombuffer(old, np.uint8)
    stretches, searched = [], 0
    gaps = [(0, len(new), 0, len(old))]
    for _ in range(_MAX_PROBES):
        if not gaps or searched > _MAX_SEARCHED:
            break
        start, end, old_start, old_end = gaps.pop(0)
        searched += old_end - old_start
        anchor = _anchor(new, start, end, old, old_start, old_end)
        if anchor is None:
            continue
        here, there = anchor
        before = _agreement(ours[start:here][::-1], theirs[old_start:there][::-1])
        after = _agreement(ours[here:end], theirs[there:old_end])
        stretches.append(Stretch(here - before, there - before, before + after))
        gaps.append((start, here - before, old_start, there - before))
        gaps.append((here + after, end, there + after, old_end))
    return sorted(stretches)


def _anchor(
    new: bytes, start: int, end: int, old: bytes, old_start: int, old_end: int
) -> tuple[int, int] | None:
    """A place in each body where the same bytes stand.

    A profile repeats itself, so of several such places, the one that has moved least is taken.
    """
    if min(end - start, old_end - old_start) < _PROBE:
        return None
    for eighths in (4, 2, 6, 0, 8):
        here = start + (end - start - _PROBE) * eighths // 8
        probe, expected = new[here : here + _PROBE], min(old_start + here - start, old_end)
        later = old.find(probe, expected, old_end)
        earlier = old.rfind(probe, old_start, min(expected + _PROBE, old_end))
        if found := [there for there in (later, earlier) if there >= 0]:
            return here, min(found, key=lambda there: abs(there - expected))
    return None


def _agreement(one: np.ndarray, other: np.ndarray) -> int:
    """For how many bytes from their starts two arrays agree."""
    length = min(len(one), len(other))
    differing = one[:length] != other[:length]
    return int(differing.argmax()) if differing.any() else length


def _through(step: list[Stretch], earlier: list[Stretch]) -> Iterator[Stretch]:
    """What the new body has in common with an earlier one, by way of the body between them."""
    first = 0
    for new, between, length in step:
        while first < len(earlier) and earlier[first].new + earlier[first].length <= between:
            first += 1
        for place in range(first, len(earlier)):
            was, old, size = earlier[place]
            start, end = max(between, was), min(between + length, was + size)
            if start >= end:
                break
            yield Stretch(new + start - between, old + start - was, end - start)
