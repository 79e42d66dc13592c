"""Profiles, messages, envelopes, invites and addresses, as bytes and text."""

import re
from pathlib import Path

import msgpack
import pytest
from hypothesis import given
from hypothesis import strategies as st

from peer import codec
from peer.errors import InputError, RefusedError
from peer.gossip import wire
from peer.gossip.address import LOCAL, Address, host_number, may_dial
from peer.gossip.digest import Index
from peer.gossip.entry import Entry
from peer.gossip.envelope import ENVELOPE_BYTES, Envelopes
from peer.members.identity import Identity
from peer.members.invite import Invite
from peer.members.swarm import GossipKey, Swarm
from peer.profile import STARS, Profile, key_of
from tests.gossip.swarms import identity, signed

SPECIFICATION = (Path(__file__).parents[2] / "docs/wire.md").read_text()
SENDER = Identity(bytes(32))
KEY = GossipKey(bytes(range(32)))
SWARM = Envelopes(SENDER, Swarm(bytes(32)), lambda: KEY)
NONCE = bytes(range(24))
HELLO = wire.Message(SENDER.key)

item_ids = st.integers(0, 10**13).map(str) | st.text(
    st.characters(exclude_categories=["Cc", "Cs"]), min_size=1, max_size=8
)
counts = st.integers(0, 2**32 - 1)
loads = st.integers(0, 127)
blobs = st.binary(max_size=40)
routes = st.lists(counts, max_size=wire.MAX_ROUTE).map(tuple)
parcels = st.builds(wire.Parcel, blobs, st.none() | blobs, counts, routes, loads)
notices = st.builds(wire.Notice, st.binary(max_size=8), counts, counts, counts)
wants = st.builds(wire.Want, st.none() | blobs, st.tuples(st.floats(-1, 1)), loads)
sections = st.builds(
    wire.Section, st.just("card"), counts, notices, wants, st.lists(parcels), st.lists(notices)
)
messages = st.builds(
    wire.Message,
    st.just(SENDER.key),
    salt=counts,
    sections=st.lists(sections, max_size=2),
    contacts=st.lists(st.builds(wire.Contact, st.just("[::1]:7470"), counts), max_size=3),
    heard=st.lists(st.builds(wire.Heard, st.binary(max_size=2), counts), max_size=3),
    piece=st.none() | st.builds(wire.Piece, parcels, counts, blobs),
)
stars = st.sampled_from(STARS[25:251].tolist())


@given(
    st.dictionaries(item_ids, st.tuples(stars, st.none() | st.integers(0, 3)), min_size=1),
    st.sampled_from(["films", "books"]),
)
def test_a_profile_survives_the_wire(rows, domain):
    ratings = {item: value for item, (value, _) in rows.items()} | {"books:7": 4}
    history = {item: day for item, (_, day) in rows.items() if day is not None}
    profile = Profile.of(ratings, history=history, domain=domain)
    decoded = Profile.decode(profile.encoded, domain)
    assert decoded.ratings() == ratings
    assert (decoded.days == profile.days).all() and (decoded.order == profile.order).all()
    again = Profile.of(dict(reversed(ratings.items())), history=history, domain=domain)
    assert again.encoded == profile.encoded


def test_a_profile_tells_what_was_only_seen_from_the_same_stars_given():
    sent = Profile.of({"7": 3.5, "tt1": 3.5, "3": 3.5}, history={"3": 9}, seen={"3", "tt1"})
    decoded = Profile.decode(sent.encoded)
    assert decoded.ratings() == sent.ratings()
    assert decoded.rated.ratings() == {"7": 3.5}


def test_quarters_of_a_star_arrive_as_they_were_given():
    given = {str(quarters): quarters / 4 for quarters in range(2, 21)}
    assert Profile.decode(Profile.of(given).encoded).ratings() == given


@given(messages)
def test_a_message_survives_the_envelope(message):
    envelope = SWARM.seal(message, NONCE)
    assert codec.encode(SWARM.open(envelope, wire.Message)) == codec.encode(message)
    assert len(envelope) == len(codec.encode(message)) + ENVELOPE_BYTES


EXAMPLES = {
    "profile": lambda: Profile.of(
        {"50": 5, "181": 3.5, "7": 4}, history={"181": 20_000, "7": 20_003}
    ).encoded.hex(),
    "key": lambda: str(key_of("tt0076759")),
    "open swarm": lambda: Swarm.named("films").key.hex(),
    "envelope": lambda: SWARM.seal(HELLO, NONCE).hex(),
}


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_examples_of_the_specification(name):
    assert EXAMPLES[name]() in re.sub(r"\s", "", SPECIFICATION)


@given(counts)
def test_a_digest_follows_the_specification(salt):
    item = signed(1, 1, {"1": 5})
    multiplier = (2 * salt + 1) * 0x9E3779B97F4A7C15
    author, version = (
        int.from_bytes(word[:8], "little") * multiplier % 2**64 for word in (item.author, item.head)
    )
    tag = (author >> 46) << 6 | version >> 58
    assert Index([Entry(item, 0)], []).digest(salt) == tag.to_bytes(3, "little")


def refusal(envelope, answering=b""):
    with pytest.raises(RefusedError) as caught:
        SWARM.open(envelope, wire.Message, answering)
    return caught.value.reason


def test_an_envelope_says_why_it_is_refused():
    envelope = SWARM.seal(HELLO, NONCE)
    assert (
        refusal(Envelopes(SENDER, Swarm(b"x" * 32), lambda: KEY).seal(HELLO, NONCE))
        == "wrong-swarm"
    )
    assert refusal(b"\1" + envelope[1:]) == "wrong-version"
    assert refusal(envelope[:-1] + bytes([envelope[-1] ^ 1])) == "unauthentic"
    assert refusal(SWARM.seal(wire.Message(identity(1).key), NONCE)) == "forged"
    rekeyed = Envelopes(SENDER, Swarm(bytes(32)), lambda: GossipKey(bytes(32)))
    assert refusal(rekeyed.seal(HELLO, NONCE)) == "wrong-key"
    cut = {refusal(envelope[:length]) for length in range(len(envelope))}
    assert cut == {"malformed", "unauthentic"}


def test_an_answer_fits_only_its_request():
    answer = SWARM.seal(HELLO, bytes(24), answering=NONCE)
    assert SWARM.open(answer, wire.Message, NONCE).sender == HELLO.sender
    assert refusal(answer, bytes(24)) == refusal(answer) == "unauthentic"


def hello(**fields):
    return codec.encode(wire.Message(SENDER.key, **fields))


@pytest.mark.parametrize(
    "data",
    [
        b"\x91" * 100_000,
        b"\x92" + msgpack.packb(HELLO.sender) + b"\x91" * 100_000,
        b"\xdc\0\x40" + codec.encode(HELLO)[1:] + b"\x91" * 100_000,
        b"\xdd\xff\xff\xff\xff",
        codec.encode(HELLO) + b"\0",
        hello(sections=[wire.Section("card", want=wire.Want(b"", (float("nan"),)))]),
        hello(sections=[wire.Section("card", want=wire.Want(b"", (float("inf"),)))]),
        hello(load=128),
        hello(contacts=[("a:1\r\nHost: b", 0)]),
        hello(contacts=[("a:1", -1)]),
        hello(sections=[wire.Section("card", parcels=[wire.Parcel(b"")] * 2000)]),
        hello(sections=[msgpack.ExtType(1, b"")]),
    ],
    ids=lambda data: str(len(data)),
)
def test_what_is_not_a_message_is_refused(data):
    with pytest.raises(RefusedError, match="malformed"):
        codec.decode(data, wire.Message)


INVITE = Invite(Swarm(bytes(range(32)), identity(1).key), ["example.org:7470", "[::1]:1"])


def test_an_invite_survives_being_wrapped_by_a_mail_program():
    text = INVITE.encode()
    assert Invite.decode(f" {text[:50]}\r\n{text[50:]}\n") == INVITE
    assert repr(INVITE.swarm.key) not in repr(INVITE)


def test_a_damaged_invite_is_refused_without_being_repeated():
    text = INVITE.encode()
    typo = text[:70] + ("A" if text[70] != "A" else "B") + text[71:]
    for damaged in [typo, *(text[:length] for length in range(len(text)))]:
        with pytest.raises(InputError, match=r"^The invite is cut short or damaged\. [\w ,]*\.$"):
            Invite.decode(damaged)
    with pytest.raises(InputError, match="version 3"):
        Invite.decode(text.replace("//2/", "//3/"))


NEVER = [
    *("169.254.169.254:80", "[fe80::1]:80", "[::ffff:169.254.169.254]:80", "[fd00:ec2::254]:80"),
    *("0.0.0.0:80", "[::]:80", "224.0.0.1:80", "255.255.255.255:80", "100.100.100.200:80"),
    *("192.0.2.1:0", "192.0.2.1:65536", "192.0.2.1", "[fe80::1%eth0]:80", "a/b:80", ""),
]
LOOPBACK = ["127.0.0.1:80", "127.9.9.9:80", "[::1]:80", "[::ffff:127.0.0.1]:80", "LocalHost:80"]
ANYWHERE = ["192.0.2.1:7470", "10.0.0.1:7470", "[2001:db8::1]:7470", "example.org:7470"]


@pytest.mark.parametrize("address", NEVER + LOOPBACK + ANYWHERE)
def test_which_addresses_may_be_dialled(address):
    assert may_dial(address, local=False) == (address in ANYWHERE)
    assert may_dial(address, local=True) == (address not in NEVER)


def test_an_address_reads_as_it_prints():
    assert [str(Address.parse(address)) for address in ANYWHERE] == ANYWHERE


def test_a_host_is_an_ipv4_address_or_an_ipv6_network():
    assert host_number("2001:db8::1") == host_number("2001:db8::2") != host_number("2001:db9::1")
    assert host_number("::ffff:192.0.2.1") == host_number("192.0.2.1") != host_number("192.0.2.2")
    assert host_number("127.0.0.2") == host_number("::1") == LOCAL
