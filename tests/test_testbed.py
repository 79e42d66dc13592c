"""The docker-compose testbed, against a real engine."""

import json
import os
import shutil
import subprocess
import urllib.request
from contextlib import suppress
from pathlib import Path

import pytest

from bootstrap.data.dataset import Dataset
from bootstrap.data.sample import sample
from bootstrap.testbed import Seating
from peer.members.invite import Invite
from peer.members.swarm import Swarm
from tests.peers import ENV, wait_for

ROOT = Path(__file__).parent.parent
FIRST = "127.0.0.1:7471"


def docker(*arguments, check=True, **variables):
    project = {"COMPOSE_PROJECT_NAME": f"swarmix-test-{os.getpid()}"}
    done = subprocess.run(
        ["docker", *arguments],
        cwd=ROOT,
        env=ENV | project | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT if "logs" in arguments else subprocess.PIPE,
        text=True,
    )
    assert not check or done.returncode == 0, done.stderr
    return done


def containers(*services):
    return json.loads(
        docker("inspect", *docker("compose", "ps", "-q", *services).stdout.split()).stdout
    )


def api_of(container):
    [binding] = container["NetworkSettings"]["Ports"]["7471/tcp"]
    return f"{binding['HostIp']}:{binding['HostPort']}"


def ip_of(container):
    [network] = container["NetworkSettings"]["Networks"].values()
    return network["IPAddress"]


def get(api, path, patch=None):
    """The answer, or nothing while the peer is starting."""
    data, verb = (json.dumps(patch).encode(), "PATCH") if patch else (None, "GET")
    request = urllib.request.Request(f"http://{api}{path}", data, method=verb)
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with suppress(OSError), direct.open(request, timeout=10) as answer:
        return json.load(answer)
    return {}


@pytest.fixture
def compose():
    if not shutil.which("docker") or docker("compose", "ls", check=False).returncode:
        pytest.skip("needs a running Docker engine, with the compose plugin")
    yield lambda *arguments, **options: docker("compose", *arguments, **options)
    docker("compose", "down", "--volumes", "--remove-orphans", "--timeout", "1")


@pytest.mark.docker
@pytest.mark.timeout(900)  # a first build downloads the base image and the libraries
def test_two_dozen_containers_each_play_one_user_and_find_their_neighbours(compose):
    compose("up", "--build", "--wait")
    everything, data = containers(), sample()
    apis = [api_of(container) for container in containers("first", "peer")]
    assert len(apis) == 25
    for container in everything:
        assert container["State"]["Health"]["Status"] == "healthy"
        ports = container["NetworkSettings"]["Ports"].values()
        assert {binding["HostIp"] for port in ports for binding in port or ()} <= {"127.0.0.1"}
    assert compose("exec", "-T", "first", "id", "-u").stdout.strip() != "0"

    held = [get(api, "/v1/ratings")["ratings"] for api in apis]
    assert all(data.ratings(user) in held for user in range(25))
    assert get(FIRST, "/v1/ratings")["ratings"] == data.ratings(0)
    for api in apis:
        wait_for(lambda api=api: get(api, "/v1/status")["catalog"] == len(data.described), 60)
    wait_for(lambda: get(FIRST, "/v1/status")["cache"] == 24, 60)
    answer = get(FIRST, "/v1/recommendations")
    assert answer["method"] == "most-frequent"
    assert len([item for item in answer["items"] if item["title"]]) == 10
    assert get(FIRST, "/v1/recommendations?method=community")["items"]

    def favourites():
        return {top["item"] for api in apis for top in get(api, "/v1/recommendations?n=1")["items"]}

    wait_for(lambda: len(favourites()) > 8)  # rather than one popularity list for all
    logs = compose("logs").stdout
    assert "Traceback" not in logs
    assert "swarmix://" not in logs


@pytest.mark.docker
@pytest.mark.timeout(900)
def test_a_local_data_set_scales_and_a_container_stays_itself_on_a_new_ip(compose, tmp_path):
    rows = [f"{user},{item},4" for user in "abcde" for item in ("common", f"only-{user}")]
    (tmp_path / "mine.csv").write_text("\n".join(["user,item,rating", *rows]))
    tmp_path.chmod(0o755)
    mine = {"SWARMIX_DATASETS": str(tmp_path), "SWARMIX_DATA": "mine.csv"}
    compose("up", "--build", "--detach", "--scale", "peer=1", **mine)
    [mover] = containers("peer")
    wait_for(lambda: get(FIRST, "/v1/recommendations").get("items"), 60)
    assert [item["item"] for item in get(FIRST, "/v1/recommendations")["items"]] == ["only-b"]
    before = get(api_of(mover), "/v1/status")
    get(api_of(mover), "/v1/ratings", {"ratings": {"later": 5}})

    compose("stop", "peer")
    compose("run", "--detach", "--no-deps", "peer", **mine)  # a stranger takes the free address
    docker("start", mover["Id"])
    [moved] = json.loads(docker("inspect", mover["Id"]).stdout)
    assert ip_of(moved) != ip_of(mover)
    assert wait_for(lambda: get(api_of(moved), "/v1/status"))["id"] == before["id"]
    assert get(api_of(moved), "/v1/ratings")["ratings"] == {"common": 4, "only-b": 4, "later": 5}

    def addresses():
        return {n["address"]: n["id"] for n in get(FIRST, "/v1/neighbors")["neighbors"]}

    wait_for(lambda: addresses().get(f"{ip_of(moved)}:7470") == before["id"], 60)
    assert wait_for(lambda: addresses().get(before["address"]), 60) != before["id"]

    compose("up", "--detach", "seed")  # with the sample again, over the old state
    wait_for(lambda: "docker compose down" in compose("logs", "seed").stdout)


def test_each_host_keeps_its_user_and_has_buddies_among_the_earlier_ones():
    data = Dataset.from_ratings("two", {"u1": {"1": 5}, "u2": {"2": 4}})
    seating, invite = Seating("two"), Invite(Swarm.named("test"), [])
    places = [seating.place(host, data, invite) for host in ("x", "y", "first", "x")]
    assert [place.user for place in places] == ["u2", None, "u1", "u2"]
    assert [place.ratings for place in places[:3]] == [{"2": 4}, {}, {"1": 5}]
    assert sorted(Invite.decode(places[0].invite).addresses) == ["first:7470", "seed:7470"]
    assert Invite.decode(places[2].invite).addresses == ["seed:7470"]
