"""Reads what release 0.1 stored, and brings it to format 2."""

import sqlite3
from collections import defaultdict
from itertools import accumulate
from typing import NamedTuple

import msgspec

from peer import codec
from peer.gossip.record import PROFILE, Head, former_head
from peer.items.described import Described
from peer.items.domains import FILMS
from peer.items.naming import domain_in
from peer.members.identity import SIGNATURE_BYTES, fingerprint
from peer.members.membership import Membership
from peer.members.roster import Roster
from peer.members.swarm import Swarm
from peer.profile import STEPS_PER_STAR, Profile
from peer.store import gossip
from peer.store.owner import migrate_owner
from peer.store.tables import GOSSIP_SCHEMA, get_fact, put_facts


class _Swarm(msgspec.Struct):
    key: bytes
    founder: bytes


class _Heartbeat(NamedTuple):
    key: bytes
    timestamp: int
    address: str
    profile_hash: bytes


_Partners = list[tuple[str, bool]]


def migrate(db: sqlite3.Connection) -> None:
    for statement in GOSSIP_SCHEMA:
        db.execute(statement)
    migrate_owner(db)
    roster = _cache(db)
    if edition := get_fact(db, "edition", tuple[bytes, bytes]):
        version, _ = codec.decode(edition[0][SIGNATURE_BYTES:], tuple[int, list[bytes]])
        db.execute(
            "INSERT INTO editions VALUES (?, ?, NULL, NULL, ?)", (FILMS, version, edition[1])
        )
    if membership := get_fact(db, "membership", tuple[_Swarm, list[str]]):
        swarm, buddies = membership
        upgraded = Swarm.upgraded(swarm.key, swarm.founder)
        put_facts(db, {"membership": Membership.by_key(upgraded)._replace(buddies=tuple(buddies))})
    answered, lost = get_fact(db, "acquaintances", tuple[_Partners, _Partners]) or ([], [])
    has_met = bool(get_fact(db, "met", bool))
    memory = gossip.Memory(has_met, roster=roster, answered=answered, lost=lost)
    put_facts(db, {gossip.FACT: memory})
    db.execute("DELETE FROM facts WHERE name IN ('edition', 'acquaintances', 'met', 'own')")
    db.execute("DROP TABLE entries")


def _cache(db: sqlite3.Connection) -> Roster:
    """Each profile becomes a former record in each of its domains. A signed one replaces it."""
    roster = Roster()
    query = "SELECT heartbeat, born, route, profile FROM entries WHERE profile NOT NULL"
    for heartbeat, born, route, encoded in db.execute(f"{query} AND NOT retired").fetchall():
        owner = codec.decode(heartbeat[SIGNATURE_BYTES:], _Heartbeat)
        roster.hear(fingerprint(owner.key), 0, born)
        notes = codec.encode(gossip.Notes(msgspec.json.decode(route, type=tuple[int, ...])))
        for profile in _profiles(encoded):
            topic, body = PROFILE + profile.domain, profile.encoded
            head = former_head(Head(owner.key, topic, 1, 0, 0, fingerprint(body), owner.address))
            row = topic, fingerprint(owner.key), "cache", head, born, notes, body
            db.execute("INSERT INTO records VALUES (?, ?, ?, ?, ?, ?, ?)", row)
    return roster


def _profiles(encoded: bytes) -> list[Profile]:
    gaps, named, steps = codec.decode(encoded, tuple[list[int], list[Described], bytes])
    items = [*named, *(Described(str(number)) for number in accumulate(gaps))]
    ratings: dict[str, dict[str, float]] = defaultdict(dict)
    for known, step in zip(items, steps, strict=True):
        ratings[domain_in(known.aliases)][known.item] = step / STEPS_PER_STAR
    return [Profile.of(own, named, domain=domain) for domain, own in ratings.items()]
