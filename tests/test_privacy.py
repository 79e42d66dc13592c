"""What leaves a peer, read from its decrypted traffic."""

import asyncio
import secrets
import time
from random import Random

import pytest
from aiohttp import web

from bootstrap.data.load import load
from bootstrap.lab.network import EPOCH, Network
from peer import codec
from peer.gossip.address import LOCAL
from peer.gossip.envelope import Envelopes, nonce_of
from peer.gossip.node import Node
from peer.gossip.record import Record
from peer.gossip.settings import Settings
from peer.gossip.wire import Message
from peer.members.identity import Identity
from peer.members.invite import Invite
from peer.members.membership import Membership
from peer.members.swarm import Swarm
from peer.profile import Profile
from peer.service import daemon, schema
from peer.service.options import Options

SWARM = Swarm(bytes(32), entry="key")
SAMPLE = load("sample").first(50)
PUBLIC = SAMPLE.ratings(0)
SECRETS = [
    {item: value for item, value in SAMPLE.ratings(user).items() if item not in PUBLIC}
    for user in (1, 2)
]


async def converse(folder, monkeypatch, share, secret):
    """A daemon's every message to a simulated swarm, and its recommendations after them."""
    monkeypatch.setattr(time, "time", lambda: EPOCH)
    monkeypatch.setattr(daemon, "Random", lambda: Random(1))
    network = Network(SAMPLE.profiles()[1:], Settings(cache=12, neighbors=6), seed=1)
    network.run(8)
    facts = {
        "secret": bytes(32),
        "membership": Membership(
            network.swarm, network.swarm.first_key, network.admit(Identity(bytes(32)))
        ),
    }
    monkeypatch.setattr(daemon, "_first_facts", lambda: facts)
    by_address = {node.reach.address: node for node in network.nodes}
    anywhere = {"listen": "127.0.0.1:0", "api": "127.0.0.1:0", "advertise": "10.9.9.9:7470"}
    options = Options(**anywhere, cache=12, neighbors=6, share=share)
    sent = []  # the gate stays shut, so the test makes every exchange itself
    async with daemon.serve(folder, options, gate=asyncio.Event()) as api:
        node = api.peer.node
        node.partners.befriend([network.nodes[0].reach.address])
        await api.patch_ratings(schema.RatingsPatch(PUBLIC))
        for cycle in range(30):
            if cycle % 10 == 0:
                await api.patch_ratings(schema.RatingsPatch(secret, private=True))
                await api.mark(f"seen {len(secret)} {cycle}", schema.Marking("seen"))
                await api.add_events(schema.Events([schema.Visit(min(secret), EPOCH - cycle)]))
                await api.recommendations()
            [exchange] = node.start(EPOCH)
            while request := exchange.request:
                sent.append(codec.encode(request))
                reply = by_address[exchange.partner.address].answer(request, LOCAL, EPOCH)
                node.resume(exchange, reply, LOCAL, EPOCH)
            pull = network.nodes[cycle].start(EPOCH)[0].request
            sent.append(codec.encode(node.answer(pull, LOCAL, EPOCH)))
        return sent, await api.recommendations(), await api.neighbors()


@pytest.mark.parametrize("share", ["all", "none"])
async def test_private_ratings_shape_the_results_and_change_no_byte(tmp_path, monkeypatch, share):
    one, other = [
        await converse(tmp_path / str(place), monkeypatch, share, secret)
        for place, secret in enumerate(SECRETS)
    ]
    assert len(one[0]) >= 60
    assert one[0] == other[0]
    assert one[1].items and other[1].items
    assert [n.id for n in one[2].neighbors] != [n.id for n in other[2].neighbors]


@pytest.mark.parametrize(("share", "expected"), [("all", {"open": 4.0}), ("none", {})])
async def test_a_member_who_reads_the_wire_sees_only_what_is_shared(peers, share, expected):
    spy = Node(Identity(secrets.token_bytes(32)), Membership.by_key(SWARM), Settings(), Random(0))
    envelopes = Envelopes(spy.identity, SWARM, lambda: SWARM.first_key)
    spy.share({"films": Profile.of({"hidden": 5, "tip": 5})}, time.time())
    heard = []

    async def answer(request):
        envelope = await request.read()
        heard.append(envelopes.open(envelope, Message))
        reply = spy.answer(heard[-1], LOCAL, time.time())
        return web.Response(body=envelopes.seal(reply, secrets.token_bytes(24), nonce_of(envelope)))

    def owner_enters():
        peer = peers(
            None,
            "--buddy",
            Invite(SWARM, [spy.reach.address], SWARM.first_key).encode(),
            "--share",
            share,
        )
        peer.rate({"hidden": 5}, private=True)
        peer.call("PUT", "/v1/marks/watched", {"state": "seen"})
        peer.rate({"hidden": 4.5, "open": 4})  # a private rating stays so when it changes
        return peer

    runner = web.ServerRunner(web.Server(answer))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    spy.move(f"127.0.0.1:{runner.addresses[0][1]}")
    try:
        peer = await asyncio.to_thread(owner_enters)
        enough = len(heard) + 6
        async with asyncio.timeout(30):
            while len(heard) < enough:
                await asyncio.sleep(0.02)
    finally:
        await runner.cleanup()

    parcels = [p for message in heard for section in message.sections for p in section.parcels]
    records = [Record(SWARM, parcel.head, parcel.body) for parcel in parcels]
    own = [record.profile.ratings() for record in records if record.author.hex() == peer.id]
    assert own
    assert {item: value for ratings in own for item, value in ratings.items()} == expected
    assert {i["item"]: i["value"] for i in peer.get("/v1/shared")["items"]} == expected
    assert peer.recommended() == ["tip"]
