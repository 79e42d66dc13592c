"""The arrangement that the guide for friends recommends: a hub, and friends who only dial out."""

import glob
import shutil
import signal

import pytest

from tests.peers import wait_for

UNREACHABLE = "--advertise", "127.0.0.1:1"
TITLES = ["Aardvark Summer (2001)", "Bagpipe Winter (2002)", "Cucumber Spring (2003)"]


@pytest.fixture
def friend(peers):
    return lambda hub, **options: peers(hub, *UNREACHABLE, **options)


def titled(peer, titles):
    peer.call(
        "POST", "/v1/import", "\n".join(["title,rating", *(f"{t},5" for t in titles)]).encode()
    )
    return [mark["item"] for mark in peer.get("/v1/marks")["marks"]]


def held(holder, owner):
    return holder.neighbors().get(owner.id, {}).get("ratings")


def cycles(peer, count):
    until = peer.status["cycle"] + count
    wait_for(lambda: peer.status["cycle"] >= until)


def on_disk(peer, word):
    return any(word in file.read_bytes().lower() for file in peer.folder.iterdir())


def test_a_friend_with_many_titles_idles_cheaply_and_edits_by_delta(peers, friend):
    hub = peers()
    owner = friend(hub)
    titled(owner, [f"Film number {n} (1999)" for n in range(1500)])
    wait_for(lambda: held(hub, owner) == 1500)
    before = owner.status
    owner.rate({"one more": 4})
    wait_for(lambda: held(hub, owner) == 1501)
    cycles(owner, 10)
    after = owner.status
    spent = sum(after[key] - before[key] for key in ("bytes_sent", "bytes_received"))
    assert spent / (after["cycle"] - before["cycle"]) < 1600


@pytest.mark.parametrize("how", ["private", "removed", "left"])
def test_what_is_taken_back_leaves_every_file(peers, friend, how):
    hub = peers()
    owner, other = friend(hub), friend(hub)
    first, *_ = titled(owner, TITLES)
    wait_for(lambda: on_disk(hub, b"aardvark") and on_disk(other, b"aardvark"))
    if how == "left":
        owner.command("leave")
    else:
        owner.rate({first: 5 if how == "private" else None}, private=True)
    wait_for(lambda: not on_disk(hub, b"aardvark") and not on_disk(other, b"aardvark"), 60)
    assert on_disk(hub, b"bagpipe") == (how != "left")


def test_a_confirmed_withdrawal_outlasts_a_kill_of_the_hub(peers, friend):
    hub = peers()
    owner = friend(hub)
    for count in range(1, 9):  # more than are ever stored without delay
        owner.rate({f"film {count}": 5})
        wait_for(lambda count=count: held(hub, owner) == count)
    assert owner.call("POST", "/v1/leave")["left"]
    hub.stop(signal.SIGKILL)
    assert hub.start().neighbors() == {}


def test_the_status_tells_of_an_unfinished_leave(peers, friend):
    hub = peers()
    owner = friend(hub, ratings={"a": 5})
    wait_for(lambda: held(hub, owner))
    hub.stop()
    assert not owner.call("POST", "/v1/leave")["left"]
    assert "is leaving" in owner.status["summary"]
    owner.stop()
    assert "is leaving" in owner.start().status["summary"]
    owner.command("prefer", "--share", "all")
    assert "is leaving" not in owner.status["summary"] and owner.status["shared"] == 1


def shifted(offset):
    """The environment of a process whose wall clock is off by so much."""
    library = glob.glob("/usr/lib/*/faketime/libfaketimeMT.so.1")  # noqa: PTH207
    if not library:
        pytest.skip("needs libfaketime")
    return {"LD_PRELOAD": library[0], "FAKETIME": offset, "FAKETIME_DONT_FAKE_MONOTONIC": "1"}


def test_a_friend_who_stays_away_expires_at_the_hub(peers, friend):
    hub = peers()
    away, stays = friend(hub, ratings={"a": 5}), friend(hub, ratings={"b": 5})
    wait_for(lambda: held(hub, away) and held(hub, stays))
    for peer in (away, stays, hub):
        peer.stop()
    hub.start(env=shifted("+400d"))
    stays.start(env=shifted("+400d"))
    wait_for(lambda: set(hub.neighbors()) == {stays.id})


@pytest.mark.parametrize("offset", ["-60d", "+365d"])
def test_a_hub_serves_its_profiles_once_its_clock_is_corrected(peers, friend, offset):
    hub = peers()
    early = friend(hub, ratings={"a": 5})
    wait_for(lambda: held(hub, early))
    early.stop(), hub.stop()
    hub.start(env=shifted(offset))
    meanwhile = friend(hub, ratings={"b": 5})
    wait_for(lambda: held(hub, meanwhile))
    meanwhile.stop(), hub.stop()
    newcomer = friend(hub.start())
    wait_for(lambda: set(newcomer.neighbors()) == {early.id, meanwhile.id})


@pytest.mark.parametrize("keep", ["swarm", "this"])
def test_an_old_backup_shares_nothing_until_its_owner_chooses(peers, friend, tmp_path, keep):
    hub = peers()
    owner = friend(hub, ratings={"kept": 5, "secret": 5, "changed": 2})
    wait_for(lambda: held(hub, owner) == 3)
    owner.command("backup", tmp_path / "backup")
    owner.rate({"secret": 5}, private=True)
    owner.rate({"changed": 4, "added": 5})
    wait_for(lambda: sorted(hub.recommended()) == ["added", "changed", "kept"])
    owner.stop()
    shutil.rmtree(owner.folder)
    owner.command("restore", tmp_path / "backup")

    for _ in range(2):  # and a restart does not make it forget
        owner.start()
        assert "swarmix keep" in wait_for(lambda: owner.status["conflict"])
        owner.rate({"kept": 4.5})
        cycles(owner, 5)
        assert "secret" not in hub.recommended()
        assert owner.get("/v1/shared")["items"] == []
        owner.stop()
    owner.start().command("keep", keep)
    expected = {
        "swarm": {"kept": 5, "changed": 4, "added": 5},
        "this": {"kept": 4.5, "secret": 5, "changed": 2},
    }[keep]
    assert {item["item"]: item["value"] for item in owner.get("/v1/shared")["items"]} == expected
    liked = sorted(item for item, value in expected.items() if value > 3)
    wait_for(lambda: sorted(hub.recommended()) == liked)
    cycles(owner, 5)
    assert owner.status["conflict"] is None
    assert owner.get("/v1/ratings")["ratings"]["secret"] == 5


def test_keeping_the_swarms_version_leaves_a_withdrawn_domain_unshared(peers, friend, tmp_path):
    hub = peers()
    owner = friend(hub, ratings={"a": 5})
    owner.command("rate", "Diary (1990)", 5, "--domain", "books")
    wait_for(lambda: hub.recommended("domain=books"))
    owner.command("backup", tmp_path / "backup")
    owner.command("prefer", "--no-share-domain", "books")
    wait_for(lambda: not hub.recommended("domain=books"))
    owner.stop()
    owner.command("restore", tmp_path / "backup", "--replace")
    owner.start()
    wait_for(lambda: owner.status["conflict"])
    assert [domain["shared"] for domain in owner.status["domains"]] == [0, 0]
    assert "--share-domain books" in owner.command("keep", "swarm").stdout
    owner.command("rate", "Sequel (1991)", 5, "--domain", "books")
    assert [item["item"] for item in owner.get("/v1/shared")["items"]] == ["a"]


def test_moving_to_a_new_laptop_asks_nothing(peers, friend, tmp_path):
    hub = peers()
    owner = friend(hub, ratings={"a": 5})
    owner.command("backup", tmp_path / "backup")
    owner.stop()
    cycles(owner.start(), 5)  # the old laptop signs again after the backup
    owner.stop()
    shutil.rmtree(owner.folder)
    owner.command("restore", tmp_path / "backup")
    owner.start().rate({"b": 5})
    wait_for(lambda: held(hub, owner) == 2)
    assert owner.status["conflict"] is None


def test_of_two_live_copies_the_later_stands_down(peers, friend, tmp_path):
    hub = peers()
    first = friend(hub, ratings={"a": 5})
    wait_for(lambda: held(hub, first))
    first.stop()
    shutil.copytree(first.folder, tmp_path / "copy")
    cycles(first.start(), 3)
    second = peers(folder=tmp_path / "copy")
    assert "running elsewhere" in wait_for(lambda: second.status["conflict"])
    first.rate({"b": 5})
    wait_for(lambda: held(hub, first) == 2)
    assert first.status["conflict"] is None


def test_the_only_hub_is_asked_before_it_leaves(peers, friend):
    hub = peers(ratings={"a": 5})
    other = friend(hub, ratings={"b": 5})
    wait_for(lambda: held(hub, other) and held(other, hub))
    declined = hub.command("leave", input="n\n", check=False)
    assert declined.returncode and "no longer reach each other" in declined.stderr
    assert hub.status["shared"] == 1
    hub.command("leave", input="y\n")
    assert other.neighbors() == {}


def test_a_survey_is_not_taken_for_a_caller(peers):
    lone = peers(None, "--buddy", "127.0.0.1:1")
    lone.command("publish", "--from-swarm", check=False)
    assert lone.get("/v1/invite")["addresses"][0] == "127.0.0.1:1"


def test_a_friend_who_restarts_stays_reachable(peers):
    hub = peers(ratings={"a": 5})
    owner = peers(hub, ratings={"a": 4})
    wait_for(lambda: held(hub, owner) and owner.get("/v1/invite")["addresses"][0] == owner.address)
    owner.stop()
    wait_for(lambda: not hub.neighbors()[owner.id]["reachable"])
    cycles(hub, 30)
    cycles(owner.start("--interval", "0.005"), 60)
    assert not owner.status["behind_nat"]
    wait_for(lambda: hub.neighbors()[owner.id]["reachable"])


def test_a_similarity_that_raises_neither_fails_an_edit_nor_stops_a_start(peers, tmp_path):
    (tmp_path / "fussy.py").write_text("def near(mine, theirs):\n    return 1 / (mine['a'] - 1)\n")
    hub = peers(ratings={"a": 5, "b": 5})
    owner = peers(hub, "--similarity", "fussy:near", ratings={"a": 5}, cwd=tmp_path)
    wait_for(lambda: owner.recommended() == ["b"])
    owner.rate({"a": 1})
    assert "ZeroDivisionError" in owner.status["problem"]
    owner.stop()
    assert owner.start(cwd=tmp_path).get("/v1/ratings")["ratings"] == {"a": 1}
    assert owner.recommended() == ["b"]
