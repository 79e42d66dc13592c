"""A few real peers, as friends would run them."""

import json
import signal
import socket
import stat
import subprocess

import pytest

from tests.peers import ENV, SWARMIX, swarmix, wait_for


def test_a_friend_joins_with_an_invite_and_both_get_recommendations(peers):
    first = peers(ratings={"alien": 5, "heat": 4, "cats": 1})
    second = peers(first, ratings={"alien": 4.5, "up": 3})
    wait_for(lambda: second.recommended() == ["heat"] and first.recommended() == ["up"])
    [item] = second.get("/v1/recommendations?explain=true")["items"]
    assert (item["score"], item["voters"]) == (1, [first.id])
    neighbor = second.neighbors()[first.id]
    assert (neighbor["address"], neighbor["reachable"]) == (first.address, True)
    assert neighbor["similarity"] == pytest.approx(22.5 / (42**0.5 * 29.25**0.5))


def test_the_papers_protocol_lets_any_rating_vote(peers):
    first = peers(None, "--protocol", "paper", ratings={"alien": 5, "cats": 1})
    second = peers(first, "--protocol", "paper", ratings={"alien": 4})
    wait_for(lambda: second.recommended() == ["cats"])


def test_an_empty_list_says_why(peers):
    answer = peers().get("/v1/recommendations")
    assert answer["items"] == []
    assert "swarmix invite" in answer["reason"]


def test_after_kill_9_a_peer_has_everything_at_once_and_rejoins_with_no_flags(peers):
    first = peers(ratings={"a": 5, "b": 4})
    second = peers(first, ratings={"a": 5})
    wait_for(lambda: second.recommended() == ["b"])
    cycle = second.status["cycle"]
    wait_for(lambda: second.status["cycle"] > cycle + 2)
    before = second.id, second.address
    first.stop()
    second.stop(signal.SIGKILL)

    second.start()
    assert (second.id, second.address) == before
    assert second.get("/v1/ratings") == {"ratings": {"a": 5}}
    assert second.recommended() == ["b"]
    wait_for(lambda: second.status["state"] == "cut-off")
    assert not second.neighbors()[first.id]["reachable"]

    first.start().rate({"c": 5})
    wait_for(lambda: second.recommended() == ["b", "c"])
    wait_for(lambda: second.status["state"] == "connected")


def test_a_second_process_on_one_folder_refuses(peers):
    done = peers().command("run", "--listen", "127.0.0.1:0", "--api", "127.0.0.1:0", check=False)
    assert done.returncode == 1
    assert "already running" in done.stderr


def test_only_the_owner_can_read_the_folder(peers):
    peer = peers(ratings={"a": 1})
    paths = [peer.folder, *peer.folder.iterdir()]
    assert len(paths) > 3
    assert [path for path in paths if stat.S_IMODE(path.stat().st_mode) & 0o077] == []


def test_sigterm_stops_a_peer_with_requests_half_sent(peers):
    peer = peers()
    connections = []
    for address in (peer.address, peer.api):
        host, port = address.split(":")
        connections.append(socket.create_connection((host, port)))
        head = f"Host: x\r\nAuthorization: Bearer {peer.token}\r\nContent-Length: 99\r\n\r\n"
        path = "/" if address == peer.address else "/v1/events"
        connections[-1].sendall(f"POST {path} HTTP/1.1\r\n{head}".encode())
    peer.get("/healthz")
    assert peer.stop() == 0
    for connection in connections:
        connection.close()


def test_the_start_up_lines_show_a_working_curl_and_no_secret(tmp_path):
    folder = tmp_path / "with space"
    flags = ["--dir", folder, "--listen", "127.0.0.1:0", "--api", "127.0.0.1:0"]
    with subprocess.Popen(
        [SWARMIX, "run", *flags], stdout=subprocess.PIPE, text=True, env=ENV
    ) as peer:
        try:
            lines = [peer.stdout.readline()]
            while "curl" not in lines[-1]:
                lines.append(peer.stdout.readline())
                assert lines[-1]
            answer = subprocess.check_output(lines[-1].replace("Try", ""), shell=True)
            assert json.loads(answer)["method"] == "most-frequent"
            invite = swarmix("invite", "--dir", folder)
            assert "only on this machine" in invite.stderr
            assert "--listen" in invite.stderr
            for secret in (invite.stdout, swarmix("token", "--dir", folder).stdout):
                assert secret.strip() not in "".join(lines)
        finally:
            peer.terminate()


def test_a_peer_of_another_swarm_is_told_so(peers):
    stranger = peers(None, "--buddy", peers().address)
    assert "different swarm" in wait_for(lambda: stranger.status["problem"])


def test_an_open_swarm_needs_only_its_name_and_an_address(peers):
    first = peers(None, "--open", "films", ratings={"a": 5})
    second = peers(None, "--open", "films", "--buddy", first.address)
    wait_for(lambda: second.recommended() == ["a"])


def test_a_peer_that_started_alone_can_join_but_one_with_neighbours_must_leave_first(peers):
    founder, loner = peers(ratings={"a": 5}), peers(ratings={"b": 5})
    loner.stop()
    loner.start("--buddy", founder.invite)
    wait_for(lambda: loner.recommended() == ["a"])
    loner.stop()
    assert "swarmix leave" in loner.command("run", "--open", "other", check=False).stderr


def test_leaving_withdraws_the_profile_for_good_and_keeps_the_ratings(peers):
    first = peers(ratings={"a": 5})
    second, leaver = peers(first, ratings={"a": 4}), peers(first, ratings={"a": 5, "gone": 5})
    wait_for(lambda: first.recommended() == second.recommended() == ["gone"])
    leaver.command("leave")
    assert leaver.process.wait(10) == 0
    wait_for(lambda: first.recommended() == second.recommended() == [])
    leaver.start()
    assert leaver.get("/v1/ratings")["ratings"] == {"a": 5, "gone": 5}
    assert (leaver.status["state"], leaver.status["cache"]) == ("alone", 0)


def test_leaving_with_nobody_to_tell_waits_until_somebody_hears(peers):
    first = peers(ratings={"a": 5})
    leaver = peers(first, ratings={"gone": 5})
    wait_for(lambda: first.recommended() and leaver.recommended())
    first.stop()
    assert "nobody has your withdrawal" in leaver.command("leave", check=False).stderr
    first.start()
    wait_for(lambda: first.recommended() == [])


def test_options_come_from_variables_and_share_none_outlasts_a_restart(peers):
    peer = peers(env={"SWARMIX_SHARE": "none", "SWARMIX_API_TOKEN": "sesame"}, ratings={"a": 5})
    assert peer.token == "sesame"
    peer.stop()
    assert peer.start().get("/v1/shared")["items"] == []
    assert peer.token != "sesame"


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--listen", "7470"], "HOST:PORT"),
        (["--interval", "nan"], "--interval"),
        (["--cache", "0"], "--cache"),
        (["--similarity", "nearly"], "Unknown similarity"),
        (["--advertise", "0.0.0.0:7470"], "--advertise"),
        (["--buddy", "swarmix://1/AAAA"], "damaged"),
        (["--buddy", "swarmix://3/AAAA"], "protocol version 3"),
    ],
)
def test_a_bad_option_gets_one_line(tmp_path, flags, words):
    usual = ["--dir", tmp_path, "--listen", "127.0.0.1:0", "--api", "127.0.0.1:0"]
    [line] = swarmix("run", *usual, *flags, check=False).stderr.splitlines()
    assert words in line


def test_a_peer_that_can_dial_nobody_leaves_once_a_friend_has_called(peers):
    leaver = peers(ratings={"gone": 5})
    friend = peers(leaver, "--advertise", "127.0.0.1:1", ratings={"a": 5})
    wait_for(lambda: friend.recommended() and leaver.recommended())
    wait_for(lambda: leaver.call("POST", "/v1/leave")["left"])
    wait_for(lambda: friend.recommended() == [])
