"""A real peer among broken clients, broken partners and large inputs, all on loopback."""

import asyncio
import gzip
import re
import resource
import secrets
import socket
import socketserver
import sys
import threading
import time
from contextlib import ExitStack, aclosing, contextmanager, suppress

import psutil
import pytest

from peer import codec, limits
from peer.errors import RefusedError
from peer.gossip import wire
from peer.gossip.address import Address
from peer.gossip.envelope import ENVELOPE_BYTES, NONCE_BYTES, Envelopes
from peer.gossip.partners import Partner
from peer.members.identity import Identity
from peer.members.invite import Invite
from peer.members.swarm import GossipKey, Swarm
from peer.profile import Profile
from peer.service.daemon import serve
from peer.service.options import Options
from peer.transport import dialler, listener
from peer.transport.dialler import Dialler, UnansweredError
from peer.transport.traffic import Traffic
from tests.gossip.swarms import parcel, saying, signed
from tests.peers import swarmix, wait_for

STRANGER = Identity(bytes(32))
HELLO = wire.Message(STRANGER.key)
SWARM = Envelopes(STRANGER, Swarm(bytes(32)), lambda: GossipKey(bytes(32)))
MEMORY_CAP = 384 * limits.MIB


def capped():
    """For `preexec_fn`. macOS gives a process 256 descriptors, and ignores a memory limit."""
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))


def head(size, extra=""):
    return f"POST / HTTP/1.1\r\nHost: x\r\nContent-Length: {size}\r\n{extra}\r\n".encode()


def post(body, extra=""):
    return head(len(body), extra) + body


def envelopes_of(peer):
    """With which a member who is not a peer talks to it."""
    invite = Invite.decode(peer.invite)
    return Envelopes(STRANGER, invite.swarm, lambda: invite.key)


def sealed(swarm, message=HELLO):
    return swarm.seal(message, secrets.token_bytes(NONCE_BYTES))


def sealed_bytes(swarm, plain):
    return swarm.seal_encoded(plain, secrets.token_bytes(NONCE_BYTES))


def exchange(address, data, *, hang_up=False, source=None):
    """All that comes back before the peer closes the connection."""
    answer = b""
    connection = socket.create_connection(Address.parse(address), 20, source)
    with connection, suppress(ConnectionError):
        connection.sendall(data)
        while not hang_up and (chunk := connection.recv(65536)):
            answer += chunk
    return answer


def refusals(peer):
    text = peer.request("GET", "/metrics").data.decode()
    found = re.findall(r'swarmix_refused_total\{reason="(.+)"\} (\S+)', text)
    return {reason: float(count) for reason, count in found}


def bad_requests(peer):
    """Each with the reason that it is counted under."""
    swarm = envelopes_of(peer)
    invite = Invite.decode(peer.invite)
    item = signed(
        1, 1, {"a": 5, "spam": 5}, "", invite.swarm, lambda by: invite.admission_of(by.key)
    )
    uninvited = signed(1, 1, {"a": 5, "spam": 5}, "", invite.swarm)
    altered = Profile.of({"a": 5, "spam": 1}).encoded
    once = post(sealed(swarm))

    def message(*parcels, **fields):
        return post(sealed(swarm, saying(STRANGER, *parcels, **fields)))

    return once, [
        ("replayed", once),
        ("oversized", head(2**30)),
        ("compressed", post(gzip.compress(bytes(10**7)), "Content-Encoding: gzip\r\n")),
        ("wrong-swarm", post(sealed(SWARM))),
        ("wrong-version", post(b"\xff" * 64)),
        ("unauthentic", post(sealed(swarm)[:-1])),
        ("malformed", post(b"")),
        ("malformed", post(sealed_bytes(swarm, codec.encode(HELLO)[:-2]))),
        ("malformed", post(sealed_bytes(swarm, b"\x91" * 100_000))),
        ("malformed", post(sealed_bytes(swarm, b"\xdd\xff\xff\xff\xff"))),
        ("malformed", message(want=wire.Want(b"", (float("nan"),)))),
        ("forged", message(parcel(item, head=b"x" * 64 + item.head[64:]))),
        ("forged", message(parcel(uninvited))),
        ("forged", message(parcel(item, body=altered))),
        ("forged", post(sealed(swarm, wire.Message(bytes.fromhex(peer.id * 2))))),
        ("not-gossip", b"GET /v1/ratings HTTP/1.1\r\nHost: x\r\n\r\n"),
        (
            "not-gossip",
            b"POST / HTTP/1.1\r\nHost: x\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
        ),
        ("malformed", b"\x16\x03\x01\x02\x00 a TLS hello\r\n\r\n"),
        ("malformed", head(-1)),
        ("malformed", head(5, "Content-Length: 6\r\n")),
        ("malformed", head(0, f"Long: {'x' * 20_000}\r\n")),
        ("malformed", head(0, "Many: x\r\n" * 200)),
        ("malformed", b"POST http://[ HTTP/1.1\r\nHost: x\r\n\r\n"),
    ]


def test_bad_messages_are_refused_and_counted_and_the_log_stays_short_and_secret(peers):
    peer = peers(ratings={"a": 5}, preexec_fn=capped)
    swarm = envelopes_of(peer)
    once, cases = bad_requests(peer)
    assert b" 200 " in exchange(peer.address, once)
    expected = {}
    for reason, data in cases:
        assert re.match(rb"HTTP/1.. 4", exchange(peer.address, data)), data[:80]
        expected[reason] = expected.get(reason, 0) + 1
        assert refusals(peer) == expected, data[:80]
    exchange(peer.address, post(sealed(swarm))[:-5], hang_up=True)
    assert wait_for(lambda: refusals(peer).get("truncated")) == 1

    assert peer.status["cache"] == 0
    peers(peer, ratings={"a": 5, "b": 5})
    wait_for(lambda: peer.recommended() == ["b"])
    log = peer.log.read_text()
    assert len(log.splitlines()) == len(refusals(peer))
    key = Invite.decode(peer.invite).swarm.key
    shown = log + peer.request("GET", "/metrics").data.decode()
    for secret in (peer.token, peer.invite[12:40], key.hex(), repr(key)[2:-1]):
        assert secret not in shown


async def test_a_client_that_never_finishes_is_cut_off(tmp_path, monkeypatch):
    monkeypatch.setattr(listener, "ALLOWANCE", 0.1)
    async with serve(tmp_path, Options(listen="127.0.0.1:0", api="127.0.0.1:0")) as api:
        for data in (b"", b"POST / HT", head(100)):
            assert await asyncio.to_thread(exchange, api.peer.node.reach.address, data) == b""
        assert api.traffic.refused["slow"] == 3


@contextmanager
def partner(behave):
    """A server that reads a request and then does `behave(connection)`. It keeps what it read."""

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            with suppress(OSError):
                lines = b"".join(iter(lambda: self.rfile.readline() or b"\r\n", b"\r\n"))
                size = re.search(rb"Content-Length: (\d+)", lines)
                server.heard.append(lines + b"\r\n" + self.rfile.read(int(size[1]) if size else 0))
                behave(self.connection)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads, server.heard = True, []
        server.address = f"127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server
        finally:
            server.shutdown()


def hang(connection):
    connection.recv(1)


def stream(lines, chunk=b"", times=1024, pause=0):
    def behave(connection):
        connection.sendall(f"HTTP/1.1 {lines}\r\n\r\n".encode())
        for _ in range(times):
            connection.sendall(chunk)
            time.sleep(pause)

    return behave


MEGABYTE = bytes(limits.MIB)
CHUNKED = "200 OK\r\nTransfer-Encoding: chunked"
CHUNK = b"100000\r\n" + MEGABYTE + b"\r\n"
PARTNERS = {
    "hangs": (hang, "in time"),
    "drips": (stream("200 OK\r\nContent-Length: 1024", b"\1", pause=0.05), "in time"),
    "gigabyte": (stream(f"200 OK\r\nContent-Length: {2**30}", MEGABYTE), "oversized"),
    "no length": (stream("200 OK", MEGABYTE), "oversized"),
    "chunks": (stream(CHUNKED, CHUNK), "oversized"),
    "two lengths": (stream(f"{CHUNKED}\r\nContent-Length: 9", CHUNK), "broke off"),
    "breaks off": (stream("200 OK\r\nContent-Length: 1024"), "broke off"),
    "garbage": (stream("what"), "not a Swarmix peer"),
    "stranger": (stream(f"200 OK\r\nContent-Length: {12 * 2**20}", MEGABYTE, 1), "wrong-version"),
}


async def dial(address, traffic=None, *, swarm=SWARM, local=True):
    async with aclosing(Dialler(swarm.check, traffic or Traffic())) as caller:
        return await caller.send(Partner(address, local), sealed(swarm))


@pytest.mark.parametrize(("behave", "words"), PARTNERS.values(), ids=PARTNERS)
async def test_a_deadline_or_a_cap_ends_a_bad_answer(monkeypatch, behave, words):
    if words == "in time":
        monkeypatch.setattr(dialler, "ALLOWANCE", 0.3)
    with partner(behave) as server, pytest.raises((UnansweredError, RefusedError), match=words):
        await dial(server.address)


async def test_a_redirect_is_not_followed():
    with partner(hang) as elsewhere:
        moved = stream(f"307 Moved\r\nLocation: http://{elsewhere.address}/\r\nContent-Length: 0")
        with partner(moved) as server, pytest.raises(UnansweredError, match="HTTP 307"):
            await dial(server.address)
        assert elsewhere.heard == []


def test_cycles_and_queries_carry_on_among_bad_partners(peers):
    with ExitStack() as stack:
        servers = [stack.enter_context(partner(behave)) for behave, _ in PARTNERS.values()]
        peer = peers(None, *(f"--buddy={server.address}" for server in servers), preexec_fn=capped)
        wait_for(lambda: all(server.heard for server in servers))
        friend = peers(peer, ratings={"b": 5})
        peer.rate({"a": 5})
        wait_for(lambda: peer.recommended() == ["b"] and friend.recommended() == ["a"])
        cycle = peer.status["cycle"]
        wait_for(lambda: peer.status["cycle"] > cycle + 5)
        assert refusals(peer)["oversized"] >= 3
        assert peer.stop() == 0
    assert len(peer.log.read_text().splitlines()) <= 2 * len(servers)


async def test_counted_bytes_are_the_bytes_on_the_socket(peers):
    peer, answers, traffic = peers(), [], Traffic()

    def relay(connection):
        answers.append(exchange(peer.address, server.heard[0]))
        connection.sendall(answers[0])

    with partner(relay) as server:
        await dial(server.address, traffic, swarm=envelopes_of(peer))
    real = len(server.heard[0]), len(answers[0])
    assert (traffic.bytes_sent, traffic.bytes_received) == real
    assert (peer.status["bytes_received"], peer.status["bytes_sent"]) == real


@pytest.mark.parametrize(
    "ip", ["127.0.0.1", "::ffff:127.0.0.1", "0.0.0.0", "169.254.7.7", "fe80::7"]
)
async def test_a_name_that_hides_a_forbidden_address_is_never_dialled(monkeypatch, ip):
    """Only the resolving step runs, against a stand-in resolver: nothing is connected to."""
    ips = [ip]

    async def resolver(host, port, **_):
        return [(0, 0, 0, "", (found, port)) for found in ips]

    monkeypatch.setattr(asyncio.get_running_loop(), "getaddrinfo", resolver)
    hearsay = Partner("friend.example:7470", local=False)
    with pytest.raises(UnansweredError, match="not an address that a peer may dial"):
        await dialler._resolve(hearsay)
    ips.append("192.0.2.7")
    assert await dialler._resolve(hearsay) == [("192.0.2.7", 7470)]


def flood(peer, stack, source=None):
    """Idle connections, then bodies that stop just short. The peer's peak memory growth."""
    process, target = psutil.Process(peer.process.pid), Address.parse(peer.address)
    size, before, peak = limits.MAX_MESSAGE_BYTES, process.memory_info().rss, 0
    almost = head(size) + sealed(envelopes_of(peer)) + bytes(size - 999)
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 1024), hard))
    for number in range(440):
        connection = stack.enter_context(socket.create_connection(target, 20, source))
        with suppress(ConnectionError):
            connection.sendall(almost if number >= 400 else b"POST")
        peak = max(peak, process.memory_info().rss - before)
        assert process.num_fds() < 160
    return peak


def test_a_flood_keeps_memory_and_descriptors_bounded(peers):
    peer = peers(ratings={"a": 5}, preexec_fn=capped)
    with ExitStack() as stack:
        assert flood(peer, stack) < 2.5 * listener.MAX_BUFFERED
        friend = peers(peer)
        wait_for(lambda: friend.recommended() == ["a"])
        assert {"crowded", "busy"} <= refusals(peer).keys()
    assert len(peer.log.read_text().splitlines()) < 5


def test_50000_ratings_reach_a_neighbour_under_a_memory_cap(peers):
    ratings = {f"a film outside any catalog, number {n}": 1 + n % 5 for n in range(50_000)}
    big = peers(ratings=ratings, preexec_fn=capped)
    small = peers(big, ratings={next(iter(ratings)): 5}, preexec_fn=capped)
    assert wait_for(small.neighbors)[big.id]["ratings"] == 50_000
    assert len(small.recommended(f"n={limits.MAX_RECOMMENDATIONS}")) == limits.MAX_RECOMMENDATIONS
    assert small.recommended("method=ridge")


def test_large_bodies_that_break_off_are_freed_at_once(peers):
    peer, size = peers(preexec_fn=capped), limits.MAX_MESSAGE_BYTES
    almost = head(size) + sealed(envelopes_of(peer)) + bytes(size - 999)
    process = psutil.Process(peer.process.pid)
    before = process.memory_info().rss
    for count in range(1, 13):
        exchange(peer.address, almost, hang_up=True)
        wait_for(lambda count=count: refusals(peer).get("truncated") == count)
        assert process.memory_info().rss - before < listener.MAX_BUFFERED


def test_callers_that_never_read_their_answers_cannot_fill_the_memory(peers):
    exact = {"MALLOC_MMAP_THRESHOLD_": "131072"}  # so that glibc keeps no block that was freed
    peer = peers(ratings={f"{n:x<200}": 5 for n in range(25_000)}, preexec_fn=capped, env=exact)
    swarm, process = envelopes_of(peer), psutil.Process(peer.process.pid)
    before = process.memory_info().rss
    with ExitStack() as stack:
        for _ in range(60):
            connection = stack.enter_context(socket.create_connection(Address.parse(peer.address)))
            connection.sendall(post(sealed(swarm, saying(STRANGER, want=wire.EVERYTHING))))
            assert connection.recv(12) in (b"HTTP/1.1 200", b"HTTP/1.1 429")
        assert process.memory_info().rss - before < 2.5 * listener.MAX_BUFFERED
        assert b" 200 " in exchange(peer.address, post(sealed(swarm)))


@pytest.mark.slow
def test_each_limit_admits_its_value_and_refuses_one_more(peers, tmp_path):
    anywhere = "--listen", "127.0.0.1:0", "--api", "127.0.0.1:0"
    done = swarmix("run", "--dir", tmp_path / "x", *anywhere, "--cache", 1001, check=False)
    assert f"between 1 and {limits.MAX_CACHE}" in done.stderr
    peer = peers(None, "--cache", limits.MAX_CACHE, preexec_fn=capped)

    def patch(*items):
        return peer.request("PATCH", "/v1/ratings", {"ratings": dict.fromkeys(items, 3)}).status

    assert patch("x" * (limits.MAX_ITEM_LENGTH + 1)) == 400
    assert patch(*(f"{n:x<200}" for n in range(40_000))) == 400  # too large a profile to share
    assert patch("x" * limits.MAX_ITEM_LENGTH, *map(str, range(limits.MAX_RATINGS - 1))) == 200
    assert patch("one more") == 400
    assert peer.status["ratings"] == limits.MAX_RATINGS

    swarm = envelopes_of(peer)
    largest = sealed_bytes(swarm, bytes(limits.MAX_MESSAGE_BYTES - ENVELOPE_BYTES))
    assert exchange(peer.address, post(largest)).endswith(b"malformed")  # so it was read whole
    assert exchange(peer.address, head(len(largest) + 1)).endswith(b"oversized")
