"""A hub behind a proxy: Caddy with its own certificates, in namespaces with no route out."""

import asyncio
import http.client
import json
import socket
import ssl
from contextlib import closing, suppress

import pytest

from peer.errors import InputError
from peer.gossip.address import LOCAL, Address, host_number, is_local, may_dial
from peer.transport import listener
from peer.transport.proxy import UNNAMED, Proxy
from tests.peers import ENV, wait_for
from tests.transport import listening

CADDYFILE = """
{
    admin off
    local_certs
    skip_install_trust
}
hub.test {
    handle /swarmix {
        reverse_proxy 127.0.0.1:7470
    }
}
page.test {
    reverse_proxy 127.0.0.1:7471
}
"""


class Hub:
    """Caddy on one machine, and another machine that knows its names."""

    def __init__(self, machine):
        self.server, self.far = machine(), machine()
        self.server.wire("lan", "10.0.0.1/24", self.far, "10.0.0.2/24")
        for each in (self.server, self.far):
            each.hosts.write_text("127.0.0.1 localhost\n10.0.0.1 hub.test page.test other.test\n")
        home = self.server.home
        (home / "Caddyfile").write_text(CADDYFILE)
        folders = dict.fromkeys(("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"), str(home))
        self.server.serve("caddy", "run", "--config", home / "Caddyfile", env=ENV | folders)
        self.authority = home / "caddy/pki/authorities/local/root.crt"
        self.trusting = {"SSL_CERT_FILE": str(self.authority)}
        for name in ("hub.test", "page.test"):
            wait_for(lambda name=name: self._is_up(name))

    def _is_up(self, name):
        with suppress(OSError):
            return self.request(name, "GET", "/")

    def request(self, name, verb, path, body=None, headers=None, source="10.0.0.2"):
        context = ssl.create_default_context(cafile=self.authority)
        with (
            self.far.entered(),
            closing(http.client.HTTPConnection("10.0.0.1", 443, 20, (source, 0))) as link,
        ):
            link.connect()
            link.sock = context.wrap_socket(link.sock, server_hostname=name)
            link.request(verb, path, body, {"Host": name} | (headers or {}))
            response = link.getresponse()
            return response.status, response.read()


def test_friends_and_a_phone_reach_a_hub_through_caddy(machine):
    site = Hub(machine)
    flags = "--advertise", "https://hub.test/swarmix", "--public-url", "https://page.test"
    hub = site.server.peer(*flags, "--api", "127.0.0.1:7471", env=site.trusting)
    assert hub.get("/v1/invite")["addresses"] == ["https://hub.test/swarmix"]
    joining = "--listen", "127.0.0.1:0", "--buddy", hub.invite
    many = {f"{n:x<200}": 5 for n in range(3000)}
    site.far.peer(*joining, env=site.trusting, ratings=many)
    wary = site.far.peer(*joining)
    wait_for(lambda: "certificate that was refused" in wary.status["summary"])
    wary.stop()
    wary.start(env=site.trusting)
    wait_for(lambda: [known["ratings"] for known in wary.neighbors().values()] == [3000])
    assert (hub.status["problem"], hub.log.read_text()) == (None, "")

    ticket = hub.call("POST", "/v1/devices", {})["url"].partition("#ticket=")[2]
    _, answer = site.request("page.test", "POST", "/v1/session", json.dumps({"token": ticket}))
    paired = {"Authorization": f"Bearer {json.loads(answer)['token']}"}
    assert site.request("page.test", "GET", "/v1/ratings", headers=paired)[0] == 200
    assert site.request("page.test", "GET", "/v1/ratings")[0] == 401

    hub.stop()
    wait_for(lambda: "proxy that finds no peer" in wary.status["summary"])
    hub.start("--advertise", "https://other.test", env=site.trusting)
    assert "https://other.test does not speak HTTPS" in wait_for(lambda: hub.status["problem"])


def test_caddys_callers_are_told_apart_whatever_they_claim(machine):
    site = Hub(machine)
    site.far.ip("address add 10.0.0.3/24 dev lan")
    with site.server.entered():
        bound = socket.create_server(("127.0.0.1", 7470))

    async def main():
        async with listening(proxy=Proxy("/swarmix"), bound=bound) as server:
            for source in ("10.0.0.2", "10.0.0.3"):
                claim = {"X-Forwarded-For": "127.0.0.1"}
                await asyncio.to_thread(
                    site.request, "hub.test", "POST", "/swarmix", b"x", claim, source
                )
            return [host for _, host in server.heard]

    assert asyncio.run(main()) == [host_number("10.0.0.2"), host_number("10.0.0.3")]


def request(headers, size=1):
    return f"POST / HTTP/1.1\r\nHost: x\r\nContent-Length: {size}\r\n{headers}\r\nx".encode()


async def call(server, headers):
    reader, writer = await asyncio.open_connection(*server.at)
    writer.write(request(headers))
    with closing(writer):
        return await reader.read()


@pytest.mark.parametrize(
    ("path", "headers", "host"),
    [
        (None, "", LOCAL),
        (None, "X-Forwarded-For: 192.0.2.7\r\n", host_number("192.0.2.7")),
        (None, "Forwarded: for=192.0.2.7\r\n", UNNAMED),
        ("/", "", UNNAMED),
        ("/", "X-Forwarded-For: 127.0.0.1\r\n", UNNAMED),
        ("/", "X-Forwarded-For: ::ffff:127.0.0.1\r\n", UNNAMED),
        ("/", "X-Forwarded-For: 192.0.2.8, nonsense\r\n", UNNAMED),
        ("/", "X-Forwarded-For: 192.0.2.8, 192.0.2.7, ::1\r\n", host_number("192.0.2.7")),
        ("/", "X-Forwarded-For: ::1\r\nX-Forwarded-For: 192.0.2.7\r\n", host_number("192.0.2.7")),
    ],
)
async def test_a_forwarded_caller_is_never_taken_for_this_machine(path, headers, host):
    async with listening(proxy=Proxy(path)) as server:
        await call(server, headers)
        assert server.heard == [(1, host)]


@pytest.mark.parametrize(("proxy", "host"), [(None, "10.0.0.2"), ("10.0.0.0/30", "192.0.2.7")])
async def test_another_machine_is_believed_only_if_it_is_the_proxy(machine, proxy, host):
    here, there = machine(), machine()
    here.wire("lan", "10.0.0.1/24", there, "10.0.0.2/24")
    with here.entered():
        bound = socket.create_server(("10.0.0.1", 7470))
    async with listening(
        proxy=Proxy.of(Address.parse("https://hub.test"), proxy), bound=bound
    ) as server:
        with there.entered():
            await call(server, "X-Forwarded-For: 192.0.2.7\r\n")
        assert server.heard == [(1, host_number(host))]


async def test_each_forwarded_host_has_its_own_share_of_connections():
    async with listening(proxy=Proxy("/")) as server:
        writers = []
        for host in [*range(1, 30), *[200] * (listener.MAX_PER_HOST + 3)]:
            writers.append((await asyncio.open_connection(*server.at))[1])
            writers[-1].write(request(f"X-Forwarded-For: 192.0.2.{host}\r\n", size=2))
        await call(server, "X-Forwarded-For: 192.0.2.99\r\n")
        assert server.traffic.refused["crowded"] == 3
        for writer in writers:
            writer.close()


def test_a_founder_is_told_of_an_address_that_is_dead_or_somebody_elses(peers):
    other = peers()
    for address, words in ((other.address, "something else"), ("127.0.0.1:1", "refused")):
        founder = peers(None, "--advertise", address)
        assert words in wait_for(founder.log.read_text)
        assert f"Your address does not answer: {address}" in founder.command("status").stdout


def test_https_addresses_are_read_strictly():
    for text in ("https://hub.test", "https://hub.test:8443/a/b.c/", "https://[2001:db8::1]/a"):
        assert str(Address.parse(text)) == text
        assert may_dial(text, local=False)
    assert str(Address.parse("https://hub.test:443/")) == "https://hub.test"
    assert is_local("https://localhost") and not may_dial("https://localhost", local=False)
    for rest in ("", "me@hub.test", "hub.test/../a", "hub.test/a?b", "hub.test/a\r\n", "h/" * 200):
        with pytest.raises(InputError):
            Address.parse(f"https://{rest}")
