import os
import re
import signal
import subprocess
from statistics import mean
from types import SimpleNamespace

import msgspec
import numpy as np
import pytest

from bootstrap.data.sample import sample
from bootstrap.lab.simulation import Experiment, Simulation
from bootstrap.seeding import seeding
from peer.gossip.partners import LATELY
from peer.gossip.settings import Settings
from tests.clusters import call, cluster, family, is_alive, until
from tests.peers import ENV, swarmix, wait_for

PEERS, CACHE, VOTERS, SEED = 60, 16, 8, 3
SMALL = "--peers", 6, "--interval", 0.1


def traffic(launcher):
    """Bytes sent and exchanges answered so far, over all peers."""
    metrics = "".join(call(peer["api"], "/metrics") for peer in launcher.peers)
    counters = r'direction="sent"} (\S+)', r'outcome="answered"} (\S+)'
    return np.array([sum(map(float, re.findall(counter, metrics))) for counter in counters])


@pytest.fixture(scope="module")
def sixty(tmp_path_factory):
    """One run of 60 peers, and the simulator's of the same users."""
    flags = "--peers", PEERS, "--cache", CACHE, "--neighbors", VOTERS, "--seed", SEED
    more = "--hide-one", "--no-publish", "--interval", 0.35
    with cluster(tmp_path_factory.mktemp("sixty"), *flags, *more) as launcher:
        rounds, totals, due = [next(launcher.events)], [], 15
        for _ in range(2):
            while rounds[-1]["cycle"] < due:
                rounds.append(next(launcher.events))
            totals.append(traffic(launcher))
            # Traffic comes in waves, as neighbours fall due again, so a whole wave is compared.
            due = totals[-1][1] / PEERS + LATELY
        paths = "status", "ratings", "neighbors", "recommendations?method=most-frequent"
        answers = [
            {key: value for path in paths for key, value in call(p["api"], f"/v1/{path}").items()}
            for p in launcher.peers
        ]
    experiment = Experiment(Settings.of(cache=CACHE, neighbors=VOTERS))
    simulation = Simulation(sample().first(PEERS), experiment, SEED)
    cycles = [
        simulation.step() for _ in range(round(max(totals[-1][1] / PEERS, rounds[-1]["cycle"])))
    ]
    return SimpleNamespace(
        peers=launcher.peers,
        rounds=rounds,
        totals=totals,
        answers=answers,
        simulation=simulation,
        cycles=cycles,
    )


@pytest.mark.slow
def test_each_user_is_a_process_with_only_their_training_ratings(sixty):
    peers, train = sixty.peers, sixty.simulation.train
    assert [peer["user"] for peer in peers] == train.users
    assert len({peer["pid"] for peer in peers}) == PEERS
    assert [answer["ratings"] for answer in sixty.answers] == list(map(train.ratings, range(PEERS)))


@pytest.mark.slow
def test_sixty_peers_that_must_evict_reach_the_central_answer(sixty):
    central = sixty.simulation.central
    numbers = {peer["id"]: number for number, peer in enumerate(sixty.peers)}
    recalls, hits = [], []
    for user, answer in enumerate(sixty.answers):
        assert answer["cache"] == CACHE
        recalls.append(central.recall(user, [numbers[n["id"]] for n in answer["neighbors"]]))
        hits.append(central.is_hit(user, [item["item"] for item in answer["items"]]))
    assert mean(recalls) >= 0.98
    assert central.hit_rate() > 0.1
    assert mean(hits) == pytest.approx(central.hit_rate(), abs=1.5 / PEERS)
    last = sixty.rounds[-1]
    assert last["recall"] == pytest.approx(mean(recalls), abs=0.02)
    assert last["hit_rate"] == pytest.approx(mean(hits), abs=1.5 / PEERS)
    assert last["central"]["hit_rate"] == central.hit_rate()


@pytest.mark.slow
def test_the_simulator_agrees_with_real_peers_in_recall_and_bytes(sixty):
    rounds, cycles = sixty.rounds, sixty.cycles
    for real in rounds:
        # A real peer counts a cycle as it begins, and may be asked before the answer is in.
        now = round(real["cycle"])
        near = [0, *(cycle.recall for cycle in cycles)][max(0, now - 4) : now + 4]
        assert min(near) - 0.03 <= real["recall"] <= max(near) + 0.03

    settled, last = sixty.totals
    for start in (np.zeros(2), settled):
        sent, exchanges = last - start
        simulated = mean(cycle.bytes_per_peer for cycle in cycles[round(start[1] / PEERS) :])
        assert sent / exchanges == pytest.approx(simulated, rel=0.1)


def test_a_killed_peer_is_survived_and_a_killed_launcher_leaves_nothing(tmp_path):
    with cluster(tmp_path, *SMALL) as launcher:
        processes = family(launcher)
        assert {peer["pid"] for peer in launcher.peers} < {process.pid for process in processes}
        os.kill(launcher.peers[0]["pid"], signal.SIGKILL)
        until(launcher, lambda event: event["answering"] == 5)
        launcher.kill()
        wait_for(lambda: not any(map(is_alive, processes)))


@pytest.mark.slow
def test_a_hung_peer_is_not_scored_until_it_answers_again(tmp_path):
    with cluster(tmp_path, *SMALL) as launcher:
        page, pid = launcher.ready["page"].split("/")[2], launcher.peers[1]["pid"]
        until(launcher, lambda event: event["recall"] == 1)
        os.kill(pid, signal.SIGSTOP)
        try:
            until(launcher, lambda event: event["answering"] == 5)
            assert call(page, "/state")["peers"][1] is None
        finally:
            os.kill(pid, signal.SIGCONT)
        until(launcher, lambda event: event["answering"] == 6)


@pytest.mark.slow
def test_the_central_answer_follows_edits(tmp_path):
    with cluster(tmp_path, *SMALL, "--neighbors", 2, "--seconds", 60) as launcher:

        def agrees_anew(before):
            def agrees(event):
                central = event["central"]["similarity"]
                same = event["similarity"] == pytest.approx(central)
                return same and event["recall"] == 1 and central != before

            return until(launcher, agrees)["central"]["similarity"]

        central, api = agrees_anew(None), launcher.peers[0]["api"]
        own, others = sample().ratings(0), sample().ratings(1)
        for edit in dict.fromkeys(own, 0.5) | {min(own): 5}, dict.fromkeys(own) | others:
            call(api, "/v1/ratings", "PATCH", {"ratings": edit})
            central = agrees_anew(central)
        for peer in launcher.peers:
            call(peer["api"], "/v1/preferences", "PATCH", {"share": "none"})
        until(launcher, lambda event: event["central"]["similarity"] == 0)


@pytest.mark.slow
def test_a_cluster_resumes_with_its_edits_and_caches(tmp_path):
    with cluster(tmp_path, *SMALL, "--neighbors", 3) as first:
        until(first, lambda event: event["recall"] == 1 and event["editions"] == 6)
        api = first.peers[2]["api"]
        edits = dict.fromkeys(list(call(api, "/v1/ratings")["ratings"])[:3])
        edited = call(api, "/v1/ratings", "PATCH", {"ratings": edits})
        twice = swarmix("cluster", "--data", "sample", "--dir", tmp_path, check=False)
        assert "already running" in twice.stderr
        assert (tmp_path / "cluster.json").exists()
        processes = family(first)
    assert first.returncode == 0
    assert not any(map(is_alive, processes))
    assert not (tmp_path / "cluster.json").exists()

    with cluster(tmp_path, "--interval", 3600) as second:  # too slow to learn anything anew
        assert second.ready["resumed"]
        assert [peer["id"] for peer in second.peers] == [peer["id"] for peer in first.peers]
        api = second.peers[2]["api"]
        assert call(api, "/v1/ratings") == edited
        assert len(call(api, "/v1/neighbors")["neighbors"]) == 3
        assert call(api, "/v1/recommendations")["items"][0]["title"]

    other = tmp_path / "other.csv"
    other.write_text("a,1,5\nb,1,4\n")
    for flags, why in {
        ("sample", "--neighbors", 4): "made with --neighbors 3",
        ("sample", "--hide-one"): "made without --hide-one",
        (other,): "made from other ratings",
    }.items():
        refused = swarmix("cluster", "--dir", tmp_path, "--data", *flags, check=False)
        assert refused.returncode == 1
        assert why in refused.stderr


@pytest.mark.slow
def test_a_cluster_of_the_first_release_resumes(tmp_path, released):
    flags = "--data", "sample", "--dir", tmp_path, *SMALL, "--hide-one", "--cycles", 10
    subprocess.run([*released, "cluster", *map(str, flags)], env=ENV, check=True, timeout=120)
    train, _ = sample().all_but_one(np.random.default_rng(0))
    with cluster(tmp_path, "--interval", 0.1) as launcher:
        assert launcher.ready["resumed"]
        apis = [peer["api"] for peer in launcher.peers]
        for user, api in enumerate(apis):
            assert call(api, "/v1/ratings")["ratings"] == train.ratings(user)
        assert call(apis[0], "/v1/recommendations")["items"][0]["title"]
        wait_for(lambda: not any(call(api, "/v1/status")["not_upgraded"] for api in apis))
        until(launcher, lambda event: event["recall"] == 1 and event["editions"] == 6)


def test_a_plain_table_runs_to_a_given_cycle_and_sums_up(tmp_path):
    table = tmp_path / "books.csv"
    table.write_text("ann,Emma,5\nann,Dune,4\n../bo,Emma,4\n../bo,Kim,5\ncy,Kim,3\n")
    flags = "--interval", 0.05, "--cycles", 15
    done = swarmix("cluster", "--data", table, "--dir", tmp_path / "cluster", *flags)
    assert done.stdout.splitlines()[-1].endswith("3 peers have recall 1.0000.")


def placed(export):
    return sorted((m["item"], m.get("date"), m.get("place", 0)) for m in export["marks"])


def test_peers_get_their_users_names_domain_days_and_order(tmp_path):
    table, titles = tmp_path / "table.csv", tmp_path / "titles.csv"
    titles.write_text("id,title\n1,Emma\n2,Kim\n")
    table.write_text("user,item,date\nann,2,2024-03-01\nann,1,2024-01-31\nbo,1,\n")
    flags = "--domain", "books", "--items", titles, "--interval", 0.1
    with cluster(tmp_path / "cluster", *flags, data=table) as launcher:
        until(launcher, lambda event: event["recall"] == 1 and event["editions"] == 2)
        ann, bo = (peer["api"] for peer in launcher.peers)
        entered, status = call(ann, "/v1/export.json"), call(bo, "/v1/status")
        (pick,) = call(bo, "/v1/recommendations")["items"]
    assert placed(entered) == [("books:1", "2024-01-31", 1), ("books:2", "2024-03-01", 2)]
    assert (status["name"], status["domains"][0]["domain"], pick["title"]) == ("bo", "books", "Kim")


def test_data_with_no_times_gives_no_day_and_no_false_order(peers):
    peer = peers()
    for ratings, history in ({"1": 4, "2": 4}, {}), ({"3": 4, "4": 4}, {"4": 0, "3": 0}):
        peer.call("PATCH", "/v1/ratings", msgspec.json.encode(seeding(ratings, history, "films")))
    expected = [("1", None, 0), ("2", None, 0), ("3", None, 2), ("4", None, 1)]
    assert placed(peer.get("/v1/export.json")) == expected


def test_a_cluster_too_large_for_memory_is_refused_with_the_figures(tmp_path):
    table = tmp_path / "crowd.csv"
    table.write_text("".join(f"{user},1,5\n" for user in range(300_000)))
    refused = swarmix("cluster", "--data", table, "--dir", tmp_path / "cluster", check=False)
    assert refused.returncode == 1
    for words in ("300,000 peers need about", "GB are free", "Try --peers"):
        assert words in refused.stderr
    assert not (tmp_path / "cluster").exists()
