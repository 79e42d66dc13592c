"""Following a feed, against a server on loopback."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from peer import limits
from peer.errors import InputError
from peer.service import follower
from peer.service.schema import FeedQuery, Follow
from peer.transport import feeds
from tests.embedded import shared, until
from tests.peers import swarmix

FEED = (Path(__file__).parent / "exports/letterboxd.rss").read_bytes()
LATER = FEED.replace(b"Toy Story", b"Heat").replace(
    b"862</tmdb:movieId>", b"949</tmdb:movieId><letterboxd:memberRating>5</letterboxd:memberRating>"
)


class Site(BaseHTTPRequestHandler):
    def do_GET(self):
        site = self.server
        status, headers, body = site.answer
        tag = f'"{hash(body)}"'
        if self.path != "/member/rss/":
            status, body = 200, b"<!DOCTYPE html><html>A profile</html>"
        elif status == 200 and self.headers["If-None-Match"] == tag:
            status, body = 304, b""
        site.answered.append(status)
        self.send_response(status)
        for name, value in ({"ETag": tag} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        site.awake.wait(20)
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def site():
    with ThreadingHTTPServer(("127.0.0.1", 0), Site) as server:
        server.answer, server.answered, server.awake = (200, {}, FEED), [], threading.Event()
        server.awake.set()
        server.handle_error = lambda *arguments: None  # a peer hangs up on too large a feed
        server.profile = f"http://127.0.0.1:{server.server_port}/member/"
        server.feed = server.profile + "rss/"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.awake.set()
        server.shutdown()


@pytest.fixture
def hurried(monkeypatch):
    monkeypatch.setattr(follower, "PERIOD", 0.02)
    monkeypatch.setattr(follower, "GLANCE", 0.01)


def test_the_command_follows_lists_and_stops_and_a_failure_outlasts_a_restart(peers, site):
    peer = peers()

    def run(*arguments):
        return swarmix(*arguments, "--dir", peer.folder).stdout

    assert f"Following {site.feed}" in run("follow", site.profile)
    assert "Alien (1979)" in run("shared")
    assert "Nothing is new" in run("follow", site.feed)
    site.answer = 500, {}, b""
    run("follow", site.profile)
    peer.stop()
    peer.start()
    assert "HTTP 500" in run("status") and site.feed in run("follow")
    assert site.answered == [200, 200, 304, 500]
    assert json.loads(run("follow", "--stop", site.profile, "--json")) == {"feeds": []}
    assert "HTTP 500" not in run("status")


async def test_an_undone_entry_stays_away_though_it_leaves_the_feed_and_returns(embedded, site):
    async with embedded() as api:
        await api.follow(Follow(site.feed))
        await api.undo()
        for feed in FEED, FEED.replace(b">348<", b">679<"), FEED:
            site.answer = 200, {"ETag": "never the same"}, feed
            await api.follow(Follow(site.feed))
        assert list(api.peer.owner.marks) == ["tmdb:679"]


async def test_new_entries_arrive_after_a_restart_and_a_removal_stays(embedded, site, hurried):
    async with embedded() as api:
        await api.follow(Follow(site.feed))
        assert await shared(api) == {"tmdb:348": 3.5}
        await api.unrate("tmdb:348")
        await until(lambda: site.answered.count(304) >= 2)
    site.answer = 200, {}, LATER
    async with embedded() as api:
        await until(lambda: "tmdb:949" in api.peer.owner.marks)
        assert await shared(api) == {"tmdb:949": 5}
        assert api.peer.owner.marks["tmdb:862"].state == "seen"  # though the feed has dropped it
        await api.unfollow(FeedQuery(site.feed))
        await api.follow(Follow(site.feed))
        assert await shared(api) == {"tmdb:949": 5}


async def test_a_private_feed_stays_private(embedded, site):
    async with embedded() as api:
        await api.follow(Follow(site.feed, private=True))
        site.answer = 200, {}, LATER
        await api.follow(Follow(site.feed))
        assert api.peer.owner.marks["tmdb:949"].value == 5
        assert await shared(api) == {}


async def test_failures_back_off_until_it_works_again(embedded, site):
    async with embedded() as api:

        async def hours_to_wait(*answer):
            site.answer = answer
            feed = (await api.follow(Follow(site.feed))).feed
            assert bool(feed.problem) == (answer[0] != 200)
            return (feed.next_read - time.time()) / 3600

        for hours in (6, 12, 24, 48, 48):
            assert await hours_to_wait(503, {}, b"") == pytest.approx(hours * 1.05, rel=0.05)
        assert await hours_to_wait(200, {}, FEED) < 7
        assert await hours_to_wait(429, {"Retry-After": "86400"}, b"") > 23


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((404, {}, b""), "HTTP 404"),
        ((200, {}, b"title,rating\nHeat,4\n"), "no feed"),
        ((200, {}, b"<rss><channel/></rss>"), "not a Letterboxd"),
        ((200, {}, FEED[:-40]), "damaged"),
        ((200, {}, FEED + b" " * limits.MAX_FEED_BYTES), "larger than"),
        ((302, {"Location": "/member/rss/"}, b""), "without end"),
    ],
    ids=range(6),
)
async def test_what_is_no_feed_is_not_followed(embedded, site, answer, cause):
    site.answer = answer
    async with embedded() as api:
        with pytest.raises(InputError, match=cause):
            await api.follow(Follow(site.feed))
        assert not (await api.feeds()).feeds and not api.peer.owner.marks


async def test_a_redirect_elsewhere_is_not_taken(embedded, site):
    async with embedded() as api:
        site.answer = 302, {"Location": f"http://{api.address}/healthz"}, b""
        with pytest.raises(InputError, match="another site"):
            await api.follow(Follow(site.feed))


async def test_a_site_that_stalls_is_given_up(embedded, site, monkeypatch):
    monkeypatch.setattr(feeds, "SECONDS", 0.1)
    site.awake.clear()
    async with embedded() as api:
        assert "did not answer" in (await api.follow(Follow(site.feed))).feed.problem


def test_addresses():
    for given in ("letterboxd.com/Name", "http://www.letterboxd.com/name/films/diary/?a=b"):
        assert feeds.addresses(given) == ["https://letterboxd.com/name/rss/"]
    for given in ("", "name", "letterboxd.com", "file:///a", "http://[", "http://a:b@example.org/"):
        with pytest.raises(InputError, match="not the address"):
            feeds.addresses(given)
