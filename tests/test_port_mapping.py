"""`--map-port` against miniupnpd. No namespace has a route out, so no packet leaves."""

import asyncio
import json
import signal
import socket
from contextlib import aclosing

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from peer.errors import RouterError
from peer.gossip.address import Address
from peer.transport import advertiser, router, sockets
from peer.transport.advertiser import Advertiser
from tests.peers import swarmix, wait_for
from tests.transport import listening

# miniupnpd forwards nothing on the addresses that are set aside for documentation.
PUBLIC, FAR = "11.0.0.2", "11.0.0.1"
RULES = """
table inet filter {
    chain miniupnpd {}
    chain prerouting_miniupnpd {}
    chain postrouting_miniupnpd {}
    chain forward { type filter hook forward priority 0; jump miniupnpd; }
    chain prerouting { type nat hook prerouting priority -100; jump prerouting_miniupnpd; }
    chain postrouting { type nat hook postrouting priority 100; oifname wan masquerade; }
}
"""


class Home:
    """A laptop behind a router, and a machine on the router's other side."""

    def __init__(self, machine, outside=PUBLIC):
        self.laptop, self.router, self.far = machine(), machine(), machine()
        self.router.wire("lan", "192.168.1.1/24", self.laptop, "192.168.1.2/24")
        self.router.wire("wan", f"{outside}/24", self.far, f"{FAR}/24")
        self.laptop.ip("route add 11.0.0.0/24 via 192.168.1.1")
        self.router.run("sh", "-c", "echo 1 > /proc/sys/net/ipv4/ip_forward")
        self.router.run("nft", "-f", "-", input=RULES)

    def start_upnp(self, *settings):
        file = self.router.home / "miniupnpd.conf"
        usual = "ext_ifname=wan", "listening_ip=lan", "http_port=5000", "secure_mode=yes"
        names = "uuid=00000000-0000-0000-0000-000000000001", "upnp_table_name=filter"
        file.write_text("\n".join([*usual, *names, "upnp_nat_table_name=filter", *settings, ""]))
        self.upnp = self.router.serve("miniupnpd", "-d", "-f", file, "-P", file.with_suffix(".pid"))
        with self.laptop.entered():
            wait_for(lambda: answers("192.168.1.1", 5000))
        return self

    def forwarded(self):
        """The laptop's port behind each of the router's."""
        chain = self.router.run(
            "nft", "-j", "list", "chain", "inet", "filter", "prerouting_miniupnpd"
        )
        rules = [
            entry["rule"]["expr"] for entry in json.loads(chain)["nftables"] if "rule" in entry
        ]
        return {rule[-2]["match"]["right"]: rule[-1]["dnat"]["port"] for rule in rules}


def answers(host, port):
    with socket.socket() as probe:
        return probe.connect_ex((host, port)) == 0


def test_a_friend_dials_in_through_a_mapped_port_which_is_given_back(machine):
    home = Home(machine).start_upnp()
    founder = home.laptop.peer("--map-port", ratings={"a": 5})
    assert founder.address == f"{PUBLIC}:7470"
    # This router does not let its own network call it, as many do not.
    assert "does not answer" in wait_for(lambda: founder.status["problem"])
    friend = home.far.peer("--buddy", founder.invite)
    wait_for(lambda: friend.recommended() == ["a"])
    assert founder.status["problem"] is None
    assert home.forwarded() == {7470: 7470}
    assert founder.stop() == 0
    assert home.forwarded() == {}
    assert founder.start("--no-map-port").address == "127.0.0.1:7470"


@pytest.mark.slow
def test_a_taken_port_and_a_restart_after_a_kill(machine):
    home = Home(machine).start_upnp()
    home.laptop.ip("address add 192.168.1.3/24 dev lan")
    home.laptop.peer("--map-port", "--listen", "192.168.1.3:7470")
    second = home.laptop.peer("--map-port", "--listen", "192.168.1.2:7470")
    second.stop(signal.SIGKILL)
    assert second.start().address == f"{PUBLIC}:7471"
    assert home.forwarded() == {7470: 7470, 7471: 7470}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("outside", "settings", "words"),
    [
        (PUBLIC, None, "no router answered"),
        (PUBLIC, ["deny 0-65535 0.0.0.0/0 0-65535"], "the router refused"),
        ("100.64.0.2", [], "itself behind NAT"),
        ("192.168.0.2", [], "itself behind NAT"),
    ],
)
def test_the_log_and_the_status_say_why_no_port_is_mapped(machine, outside, settings, words):
    home = Home(machine, outside)
    if settings is not None:
        home.start_upnp(*settings)
    peer = home.laptop.peer("--map-port")
    assert words in peer.status["summary"]
    assert words in wait_for(peer.log.read_text)
    assert (peer.address, home.forwarded()) == ("192.168.1.2:7470", {})


@pytest.mark.slow
def test_a_lease_is_renewed_also_after_the_router_restarts_on_a_new_address(machine, monkeypatch):
    monkeypatch.setattr(advertiser, "RENEW_SECONDS", 0.1)
    home, told = Home(machine).start_upnp(), []

    async def until_told(address):
        async with asyncio.timeout(30):
            while told[-1:] != [address]:
                await asyncio.sleep(0.05)

    async def main():
        listen = Address("0.0.0.0", 7470)
        async with (
            listening(bound=sockets.bind(listen, "--listen")) as listener,
            aclosing(Advertiser(listen, None, map_port=True)) as own,
        ):
            task = asyncio.create_task(
                own.run(listener, lambda: told.append(own.address(())), None)
            )
            await until_told(f"{PUBLIC}:7470")
            home.upnp.kill()
            home.upnp.wait()
            home.router.run("nft", "flush chain inet filter prerouting_miniupnpd")
            await until_told("192.168.1.2:7470")
            home.router.ip("address flush dev wan", "address add 11.0.0.3/24 dev wan")
            home.start_upnp()
            await until_told("11.0.0.3:7470")
            assert home.forwarded() == {7470: 7470}
            task.cancel()

    with home.laptop.entered():
        asyncio.run(main())


def test_a_listener_that_the_router_could_not_reach_is_refused(tmp_path):
    flags = "--map-port", "--listen", "127.0.0.1:0", "--api", "127.0.0.1:0"
    assert "0.0.0.0" in swarmix("run", "--dir", tmp_path, *flags, check=False).stderr


@pytest.mark.parametrize(
    ("host", "body", "words"),
    [
        ("127.0.0.2", b"", "another machine"),
        ("127.0.0.1", bytes(10**6), "too great a length"),
        ("127.0.0.1", b"<not xml", "does not answer as UPnP"),
    ],
    ids=["elsewhere", "long", "garbage"],
)
async def test_a_device_that_only_claims_to_be_a_router(host, body, words):
    async def describe(request):
        return web.Response(body=body)

    app = web.Application()
    app.router.add_get("/", describe)
    async with TestServer(app) as server:
        with pytest.raises(RouterError, match=words):
            await router.Router._at(host, str(server.make_url("/")), "127.0.0.1")
