"""Names, trust, invites and removal, among real peers."""

import secrets
import shutil

import pytest

from peer.gossip import wire
from peer.gossip.envelope import NONCE_BYTES, Envelopes, is_knock
from peer.members.identity import Identity
from peer.members.invite import Invite
from tests.peers import wait_for
from tests.test_hostile import exchange, partner, post
from tests.test_hub import UNREACHABLE, cycles, on_disk
from tests.test_upgrade import upgrade


def members(peer):
    return {member["id"]: member for member in peer.get("/v1/members")["members"]}


def all_know_each_other(*swarm):
    ids = {peer.id for peer in swarm}
    wait_for(lambda: all(members(peer).keys() == ids - {peer.id} for peer in swarm))


def edits_spread(sender, *others):
    item = f"news {secrets.token_hex(3)}"
    sender.rate({item: 5})
    wait_for(lambda: all(item in peer.recommended("n=100") for peer in others))


def is_turned_away(peer):
    return wait_for(lambda: "Ask for a new one" in (peer.status["problem"] or ""))


def test_members_are_listed_by_name_before_they_rate(peers):
    hub = peers(None, "--name", "Hub")
    first = peers(hub, "--name", "Sam", *UNREACHABLE)
    second = peers(first, "--name", "sam", *UNREACHABLE)
    all_know_each_other(hub, first, second)
    listed = members(hub)
    assert listed[first.id]["label"] == f"Sam #{first.id[:8]}"
    assert listed[second.id]["invited_by"] == listed[first.id]["label"]
    assert "could be any of" in hub.command("trust", "sam", 0, check=False).stderr
    hub.command("nickname", second.id[:6], "Cousin")
    assert [member["label"] for member in members(hub).values()] == ["Cousin", "Sam"]
    assert "Cousin" in hub.command("members").stdout
    assert members(first)[second.id]["nickname"] == ""

    heard = members(first)[second.id]["last_heard"]  # the two never meet
    wait_for(lambda: members(first)[second.id]["last_heard"] > heard + 1)
    second.command("leave")
    all_know_each_other(hub, first)


@pytest.mark.slow
def test_trust_0_never_counts_and_trust_2_keeps_its_slot(peers):
    owner = peers(None, "--cache", 2, ratings={"a": 5})
    unlike = peers(owner, "--name", "Unlike", ratings={"odd": 5})
    wait_for(owner.neighbors)
    owner.command("trust", "unlike", 2)
    alike = [peers(owner, ratings={"a": 5, f"tip{n}": 5}) for n in range(2)]
    wait_for(
        lambda: len(owner.neighbors()) == 2 and all(p.neighbors().get(owner.id) for p in alike)
    )
    owner.stop()
    assert owner.start().recommended()[0] == "odd"
    assert owner.get(f"/v1/members/{unlike.id}")["favourites"][0]["item"] == "odd"
    owner.stop()
    owner.start("--cache", 9).command("trust", "unlike", 0)
    for method in ("most-frequent", "ridge", "next"):
        wait_for(
            lambda method=method: sorted(owner.recommended(f"method={method}")) == ["tip0", "tip1"]
        )


def test_a_name_cannot_pass_for_another(peers):
    hub = peers()
    ana = peers(hub, "--name", "Ana")
    names = "\N{CYRILLIC CAPITAL LETTER A}na", f"Ana #{ana.id[:8]}", "You"
    others = [peers(hub, "--name", name) for name in names]
    wait_for(lambda: len(members(hub)) == 4)
    assert all(members(hub)[one.id]["label"].endswith(f" #{one.id[:8]}") for one in (ana, *others))


def test_one_with_trust_0_adds_nothing_to_a_search(peers):
    owner = peers(None, ratings={"a": 5})
    other = peers(owner, ratings={"a": 5})
    other.command("rate", "Aardvark Nights", 5)
    wait_for(lambda: owner.get("/v1/search?q=aardvark")["items"])
    owner.call("PATCH", f"/v1/members/{other.id}", {"trust": 0})
    assert not (owner.get("/v1/search?q=aardvark")["items"] or owner.neighbors())


def test_a_single_use_invite_lets_one_in_and_a_revoked_one_none(peers):
    founder = peers()
    once = founder.command("invite", "--for", "Guest", "--once").stdout.strip()
    guest = peers(None, "--buddy", once, ratings={"a": 5})
    wait_for(lambda: founder.recommended() == ["a"])
    assert members(founder)[guest.id]["label"] == "Guest"
    second = peers(None, "--buddy", once, ratings={"b": 5})
    wait_for(lambda: "single-use" in (second.status["problem"] or ""))

    usual = founder.get("/v1/invite")
    early = peers(None, "--buddy", usual["invite"])
    all_know_each_other(founder, guest, early)
    founder.command("invites", "--revoke", usual["id"][:4])
    assert "Only the founder" in early.command("admin", founder.id, check=False).stderr
    late = peers(None, "--buddy", usual["invite"], ratings={"c": 5})
    assert is_turned_away(late)
    edits_spread(early, founder, guest)
    states = [
        (i["name"], i["state"], len(i["members"])) for i in founder.get("/v1/invites")["invites"]
    ]
    assert states == [("Guest", "used", 1), ("", "revoked", 1)]
    assert not (late.neighbors() or second.neighbors())

    late.stop()
    late.start("--buddy", founder.invite)
    all_know_each_other(founder, guest, early, late)


@pytest.mark.slow
def test_a_removed_member_reads_nothing_more_and_gets_nothing_in(peers, tmp_path):
    founder = peers(None, "--name", "Founder", ratings={"a": 5})
    invite = founder.invite
    friend, removed = peers(founder, ratings={"b": 5}), peers(founder, ratings={"aardvark": 5})
    all_know_each_other(founder, friend, removed)
    own_invite = removed.invite
    removed.command("backup", tmp_path / "before")
    assert "admin" in friend.command("remove", removed.id, check=False).stderr
    founder.command("remove", removed.id)

    assert "removed from this swarm by Founder" in wait_for(lambda: removed.status["problem"])
    all_know_each_other(founder, friend)
    wait_for(lambda: not on_disk(founder, b"aardvark") and not on_disk(friend, b"aardvark"), 60)
    removed.stop()
    shutil.rmtree(removed.folder)
    removed.command("restore", tmp_path / "before")
    removed.start().rate({"spam": 5})
    puppets = [peers(None, "--buddy", text, ratings={"spam": 5}) for text in (invite, own_invite)]
    edits_spread(founder, friend)
    wait_for(lambda: all(peer.status["problem"] for peer in (removed, *puppets)))
    assert sorted(removed.recommended()) == ["a", "b"]
    assert not any(peer.recommended() for peer in puppets)
    assert "spam" not in founder.recommended() + friend.recommended()

    old, spy = Invite.decode(invite), Identity(bytes(32))
    envelopes = Envelopes(spy, old.swarm, lambda: old.key)
    survey = wire.Message(
        spy.key, sections=[wire.Section("card", want=wire.EVERYTHING)], survey=True
    )
    answer = exchange(friend.address, post(envelopes.seal(survey, bytes(NONCE_BYTES))))
    assert answer.endswith(b"wrong-key")
    refuse = b"HTTP/1.1 403 No\r\nContent-Length: 9\r\n\r\nwrong-key"
    with partner(lambda connection: connection.sendall(refuse)) as listening:
        friend.call("PUT", "/v1/buddies", {"buddies": [listening.address]})
        wait_for(lambda: len(listening.heard) >= 2)
    message, knock = (request.partition(b"\r\n\r\n")[2] for request in listening.heard[:2])
    with pytest.raises(Exception, match="wrong-key"):
        envelopes.open(message, wire.Message)
    assert is_knock(knock) and not envelopes.open(knock, wire.Knock).box

    removed.command("leave")
    removed.process.wait(10)
    all_know_each_other(founder, friend, removed.start("--buddy", founder.invite))


@pytest.mark.slow
def test_a_new_identity_that_slips_in_at_a_sleeper_is_put_out_again(peers):
    founder = peers()
    invite = founder.invite
    sleeper, removed = peers(founder), peers(founder)
    all_know_each_other(founder, sleeper, removed)
    sleeper.stop(), removed.stop()
    founder.command("remove", removed.id)
    founder.stop()
    puppet = peers(None, "--buddy", invite, "--buddy", sleeper.start().address, ratings={"spam": 5})
    wait_for(sleeper.recommended)
    all_know_each_other(founder.start(), sleeper)
    assert is_turned_away(puppet)
    cycles(puppet, 20)
    assert members(founder).keys() == {sleeper.id}


@pytest.mark.parametrize("choice", ["keep", "remove"])
def test_those_whom_they_invited_stay_or_go(peers, choice):
    founder = peers()
    inviter = peers(founder)
    invitee = peers(inviter)
    all_know_each_other(founder, inviter, invitee)
    founder.command("remove", inviter.id, "--invitees", choice)
    if choice == "keep":
        all_know_each_other(founder, invitee)
        all_know_each_other(founder, invitee, peers(invitee))
    else:
        assert "who invited you" in wait_for(
            lambda: invitee.status["removed"] and invitee.status["problem"]
        )
        assert members(founder) == {}


@pytest.mark.slow
def test_a_member_who_slept_through_three_removals_returns(peers):
    founder = peers()
    sleeper, *others = [peers(founder, *UNREACHABLE) for _ in range(4)]
    all_know_each_other(founder, sleeper, *others)
    sleeper.stop()
    for other in others:
        founder.command("remove", other.id)
    founder.stop()
    all_know_each_other(founder.start(), sleeper.start())
    edits_spread(sleeper, founder)


@pytest.mark.slow
def test_two_admins_remove_on_two_sides_of_a_split(peers):
    founder = peers()
    one, other, first, second, bystander = swarm = [peers(founder) for _ in range(5)]
    all_know_each_other(founder, *swarm)
    for admin in (one, other):
        founder.command("admin", admin.id)
    wait_for(lambda: one.status["admin"] and other.status["admin"])
    assert "Only the founder" in one.command("remove", other.id, check=False).stderr
    for peer in (founder, other, first, bystander):
        peer.stop()
    one.command("remove", first.id)
    wait_for(lambda: first.id not in members(second))
    one.stop(), second.stop()
    other.start().command("remove", second.id)
    first.start()
    wait_for(lambda: second.id not in members(first))

    for peer in (one, second, bystander):
        peer.start()
    wait_for(lambda: first.status["removed"] and second.status["removed"])
    wait_for(lambda: members(one).keys() == {founder.id, other.id, bystander.id})
    edits_spread(one, other, bystander)
    edits_spread(other, one, bystander)
    assert not (first.recommended() or second.recommended())
    other.command("publish", "--data", "sample")
    wait_for(lambda: bystander.status["catalog"])


@pytest.mark.slow
def test_removal_works_in_a_swarm_of_the_first_release(peers, released):
    founder = peers(program=released, ratings={"a": 5})
    invite = founder.invite
    friend, removed, late = (peers(founder, program=released, ratings={n: 5}) for n in "bcd")
    wait_for(lambda: len(founder.neighbors()) == 3 and len(late.neighbors()) == 3)
    for peer in (founder, friend, removed):
        upgrade(peer)
    wait_for(lambda: founder.status["not_upgraded"] == [late.id])
    founder.command("remove", removed.id)
    wait_for(lambda: removed.status["removed"])
    assert is_turned_away(peers(None, "--buddy", invite))
    all_know_each_other(founder, friend, upgrade(late, "--buddy", invite), peers(friend))
    edits_spread(late, founder, friend)


def test_an_open_swarm_removes_nobody(peers):
    founder = peers(None, "--open", "club")
    other = peers(founder)
    all_know_each_other(founder, other)
    assert "open swarm" in founder.command("remove", other.id, check=False).stderr
