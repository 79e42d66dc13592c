"""The owner's API over HTTP."""

import json
import subprocess
import sys
from pathlib import Path
from urllib.parse import quote

import pytest

from tests.peers import wait_for


def problem(response, status):
    assert (response.status, response.getheader("Content-Type")) == (
        status,
        "application/problem+json",
    )
    document = json.loads(response.data)
    assert document["status"] == status
    return document["detail"]


def test_everything_but_the_health_check_wants_the_token(peers):
    peer = peers()
    paths = peer.get("/openapi.json")["paths"]
    for path, operations in {**paths, "/": {"get": {}}, "/nowhere": {"get": {}}}.items():
        for verb in operations if path not in ("/healthz", "/v1/session") else ():
            for header in (None, "Bearer wrong", "Bearer é", peer.token):
                response = peer.request(verb.upper(), path, headers={"Authorization": header})
                assert "swarmix token" in problem(response, 401)
    assert peer.request("GET", "/healthz", headers={"Authorization": None}).status == 200


@pytest.mark.parametrize("word", ["false", "0"])
def test_a_variable_that_says_no_leaves_the_token_on(peers, word):
    peer = peers(env={"SWARMIX_NO_AUTH": word})
    problem(peer.request("GET", "/v1/status", headers={"Authorization": None}), 401)


def test_headers_without_end_are_refused_before_they_fill_the_memory(peers):
    many = {f"X-{number}": "x" for number in range(500)}
    assert peers().request("GET", "/healthz", headers=many).status == 400


def test_no_auth_still_refuses_foreign_hosts_and_cross_origin_writes(peers):
    peer = peers(None, "--no-auth")

    def put(**headers):
        return peer.request(
            "PUT", "/v1/ratings/a", {"value": 4}, {"Authorization": None, **headers}
        )

    for headers in (
        {"Origin": "http://example.org"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Host": "example.org", "Origin": "http://example.org"},
    ):
        problem(put(**headers), 403)
    problem(peer.request("GET", "/v1/invite", headers={"Host": "localhost.example.org"}), 403)
    assert peer.status["ratings"] == 0
    assert (
        put().status
        == put(Origin=f"http://{peer.api}").status
        == put(Host="localhost:1").status
        == 200
    )


def test_ratings_can_be_put_patched_and_deleted(peers):
    peer = peers()
    odd = "a/b c?%41{é}"
    peer.call("PUT", f"/v1/ratings/{quote(odd, safe='')}", {"value": 0.5})
    assert peer.rate({"1": 5, "01": 3.7}) == {"ratings": {odd: 0.5, "1": 5, "01": 3.7}}
    peer.rate({"1": None, "never": None})
    peer.call("DELETE", f"/v1/ratings/{quote(odd, safe='')}")
    assert peer.get("/v1/ratings") == {"ratings": {"01": 3.7}}


def test_a_bad_request_gets_a_problem_and_changes_nothing(peers):
    peer = peers(ratings={"a": 3})
    for body in (
        b"",
        b"{",
        b"\xff",
        b"[" * 100_000,
        b'{"ratings": {"a": 5, "b": NaN}}',
        {"ratings": {"a": 5, "b": 5.5}},
        {"ratings": {"a": 5, "b": 0}},
        {"ratings": {"a": 5, "b": True}},
        {"ratings": {"a": 5, "b": "4"}},
        {"ratings": {"a": 5, "": 4}},
        {"ratings": {"a": 5, "x" * 201: 4}},
        {"ratings": {"a": 5, "line\n": 4}},
        {"ratings": {"a": 5, "\ud800": 4}},
        {"ratings": {"a": 5}, "privat": True},
    ):
        problem(peer.request("PATCH", "/v1/ratings", body), 400)
    for query in ("n=0", "n=ten", "n=1001", "method=magic"):
        problem(peer.request("GET", f"/v1/recommendations?{query}"), 400)
    problem(peer.request("GET", "/v1/predictions/unknown"), 404)
    problem(peer.request("GET", "/v1/nothing"), 404)
    problem(peer.request("POST", "/v1/status"), 405)
    problem(peer.request("POST", "/v1/import", b"", {"Content-Length": str(2**30)}), 413)
    problem(peer.request("POST", "/v1/session", bytes(2000), {"Authorization": None}), 413)
    problem(peer.request("POST", "/v1/import?scale=5:1", b"a,4"), 400)
    assert peer.get("/v1/ratings") == {"ratings": {"a": 3}}


def test_every_kind_of_change_shows_in_the_next_query(peers):
    friend = peers(ratings={"both": 5, **dict.fromkeys("abcdef", 5)})
    peer = peers(friend, ratings={"both": 5})
    wait_for(lambda: peer.recommended() == list("abcdef"))
    visit = {"events": [{"item": "d", "time": 1e9}]}
    for verb, path, body, left in (
        ("PUT", "/v1/ratings/a", {"value": 2}, "bcdef"),
        ("PUT", "/v1/ratings/b", {"value": 2, "private": True}, "cdef"),
        ("PUT", "/v1/marks/c", {"state": "seen"}, "def"),
        ("POST", "/v1/events", visit, "ef"),
        ("POST", "/v1/import", b"item,rating\ne,4\n", "f"),
        ("PUT", "/v1/marks/f", {"state": "not-interested"}, ""),
        ("DELETE", "/v1/ratings/a", None, "a"),
        ("PATCH", "/v1/ratings", {"ratings": {"b": None}}, "ab"),
        ("DELETE", "/v1/events", None, "abd"),
        ("PATCH", "/v1/preferences", {"method": "community"}, ""),
        ("PATCH", "/v1/preferences", {"method": None}, "abd"),
    ):
        peer.call(verb, path, body)
        assert peer.recommended() == list(left), path
    friend.rate({"a": 1})
    signed = friend.get("/v1/shared")["timestamp"]
    wait_for(lambda: peer.neighbors()[friend.id]["timestamp"] >= signed)
    assert peer.recommended() == list("bd")


def test_visits_become_private_ratings_and_an_explicit_rating_wins(peers):
    peer = peers()
    events = [
        {"item": "loved", "time": 1e9, "seconds": 600, "favorite": True},
        {"item": "glanced", "time": 1e9, "seconds": 1},
    ]
    derived = peer.call("POST", "/v1/events", {"events": events})["ratings"]
    assert derived == {"loved": 3.5, "glanced": 0.5}

    def shared():
        return {item["item"]: item["value"] for item in peer.get("/v1/shared")["items"]}

    assert shared() == {}
    peer.call("PATCH", "/v1/preferences", {"share_interest": True})
    peer.rate({"glanced": 5})
    peer.stop()
    peer.start()
    assert shared() == {"loved": 3.5, "glanced": 5}


def test_marking_a_rated_item_seen_keeps_the_rating(peers):
    peer = peers(ratings={"a": 4})
    assert peer.call("PUT", "/v1/marks/a", {"state": "seen"})["value"] == 4


def test_metrics_count_the_gossip(peers):
    from prometheus_client.parser import text_string_to_metric_families

    peer = peers(peers())
    wait_for(lambda: peer.status["state"] == "connected" and peer.status["cycle"] > 2)
    families = text_string_to_metric_families(peer.request("GET", "/metrics").data.decode())
    values = {(s.name, *s.labels.values()): s.value for f in families for s in f.samples}
    assert values["swarmix_exchanges_total", "answered"] > 0
    assert 0 < values["swarmix_gossip_bytes_total", "sent"] <= peer.status["bytes_sent"]


@pytest.mark.timeout(400)
@pytest.mark.slow
def test_the_api_keeps_to_its_own_description(peers, tmp_path):
    peer = peers(ratings={"1": 4})
    command = [
        Path(sys.executable).with_name("schemathesis"),
        "run",
        f"http://{peer.api}/openapi.json",
    ]
    command += [
        "--header",
        f"Authorization: Bearer {peer.token}",
        "--seed",
        "1",
        "--max-examples",
        "15",
    ]
    # Leaving would stop the peer, and it would dial the made-up buddies and feeds.
    command += ["--exclude-path-regex", "leave|buddies|feeds", "--phases", "coverage,fuzzing"]
    # An import's bytes and a choice's candidates have rules that no schema can state.
    command += ["--exclude-checks", "positive_data_acceptance", "--generation-database", "none"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-6000:]
