"""Profiles, messages, envelopes, invites and addresses, as bytes and text."""

import msgpack
import pytest
from hypothesis import given
from hypothesis import strategies as st

from peer.errors import InputError, RefusedError
from peer.gossip import wire
from peer.gossip.address import LOCAL, Address, host_number, may_dial
from peer.gossip.digest import Index
from peer.gossip.entry import Entry
from peer.members.swarm import ENVELOPE_BYTES, Invite, Swarm
from peer.profile import Profile, key_of
from tests.gossip.swarms import identity, signed

SWARM = Swarm.named("films")
NONCE = bytes(range(12))
HELLO = wire.Message(b"12345678")

item_ids = st.integers(0, 10**13).map(str) | st.text(
    st.characters(exclude_categories=["Cc", "Cs"]), min_size=1, max_size=8
)
counts = st.integers(0, 2**32 - 1)
loads = st.integers(0, 127)
blobs = st.binary(max_size=40)
bars = st.none() | st.floats(-1, 1)
routes = st.lists(counts, max_size=wire.MAX_ROUTE).map(tuple)
messages = st.builds(
    wire.Message,
    st.binary(min_size=8, max_size=8),
    loads,
    st.none() | st.builds(wire.Want, counts, blobs, bars, loads),
    st.none() | st.lists(st.builds(wire.Parcel, blobs, st.none() | blobs, counts, routes, loads)),
    st.lists(st.builds(wire.Contact, st.just("[::1]:7470"), counts), max_size=3),
    st.none() | st.builds(wire.Holding, counts, counts, counts),
    st.none() | st.builds(wire.Piece, blobs, counts, blobs),
    st.lists(st.builds(wire.Busy, st.binary(max_size=2), loads), max_size=3),
)


@given(st.dictionaries(item_ids, st.integers(25, 250).map(lambda steps: steps / 50)))
def test_a_profile_survives_the_wire(ratings):
    encoded = Profile.of(ratings).encoded
    assert Profile.decode(encoded).ratings() == ratings
    assert Profile.of(dict(reversed(ratings.items()))).encoded == encoded


@given(messages)
def test_a_message_survives_the_envelope(message):
    envelope = SWARM.seal(message, NONCE)
    assert SWARM.open(envelope) == message
    assert len(envelope) == len(wire.encode(message)) + ENVELOPE_BYTES


def test_the_examples_of_the_specification():
    assert Profile.of({"50": 5, "181": 3.5}).encoded.hex() == "939232cc8390c402faaf"
    assert key_of("tt0076759") == -4715401773851727376
    assert SWARM.seal(HELLO, NONCE).hex() == (
        "01841a47a5000102030405060708090a0b"
        "052c597b4c16f41fdf1b455e6b6aed1e88d60d6230dc9a2cdf4b2145854bccbc0bf0"
    )


@given(counts)
def test_a_digest_follows_the_specification(salt):
    item = signed(1, 1, {"1": 5})
    multiplier = (2 * salt + 1) * 0x9E3779B97F4A7C15
    owner, profile, version = (
        int.from_bytes(word[:8], "little") * multiplier % 2**64
        for word in (item.id, item.profile_hash, item.heartbeat)
    )
    tag = (owner >> 44) << 12 | (profile >> 58) << 6 | version >> 58
    assert Index([Entry(item, 0)], [], 0).digest(salt) == tag.to_bytes(4, "little")


def refusal(envelope, answering=b""):
    with pytest.raises(RefusedError) as caught:
        SWARM.open(envelope, answering)
    return caught.value.reason


def test_an_envelope_says_why_it_is_refused():
    envelope = SWARM.seal(HELLO, NONCE)
    assert refusal(Swarm.named("books").seal(HELLO, NONCE)) == "wrong-swarm"
    assert refusal(b"\2" + envelope[1:]) == "wrong-version"
    assert refusal(envelope[:-1] + bytes([envelope[-1] ^ 1])) == "unauthentic"
    cut = {refusal(envelope[:length]) for length in range(len(envelope))}
    assert cut == {"malformed", "unauthentic"}


def test_an_answer_fits_only_its_request():
    answer = SWARM.seal(HELLO, bytes(12), answering=NONCE)
    assert SWARM.open(answer, NONCE).sender == HELLO.sender
    assert refusal(answer, bytes(12)) == refusal(answer) == "unauthentic"


@pytest.mark.parametrize(
    "data",
    [
        b"\x91" * 100_000,
        b"\x97" + msgpack.packb(HELLO.sender) + b"\x00" + b"\x91" * 100_000,
        b"\x98" + wire.encode(HELLO)[1:] + b"\x91" * 100_000,
        b"\xdd\xff\xff\xff\xff",
        wire.encode(HELLO) + b"\0",
        wire.encode(HELLO._replace(want=wire.Want(1, b"1234", float("nan"), 0))),
        wire.encode(HELLO._replace(want=wire.Want(1, b"1234", float("inf"), 0))),
        wire.encode(HELLO._replace(load=128)),
        wire.encode(HELLO._replace(contacts=[("a:1\r\nHost: b", 0)])),
        wire.encode(HELLO._replace(contacts=[("a:1", -1)])),
        wire.encode(HELLO._replace(parcels=[(b"", None, 0, (), 0)] * 2000)),
        wire.encode(HELLO._replace(want=msgpack.ExtType(1, b""))),
    ],
    ids=lambda data: str(len(data)),
)
def test_what_is_not_a_message_is_refused(data):
    with pytest.raises(RefusedError, match="malformed"):
        wire.decode(data, wire.Message)


INVITE = Invite(Swarm(bytes(range(32)), identity(1).key, 3), ["example.org:7470", "[::1]:1"])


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
    with pytest.raises(InputError, match="version 2"):
        Invite.decode(text.replace("//1/", "//2/"))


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
