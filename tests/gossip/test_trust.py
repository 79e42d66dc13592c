"""Trust along invitations, and decrees in any order."""

from hypothesis import given
from hypothesis import strategies as st

from bootstrap.data.sample import sample
from bootstrap.frac.tuning import tuned
from bootstrap.lab import invitations
from bootstrap.lab.central import Central
from peer.gossip.settings import Settings
from peer.members import trust
from peer.members.admission import Step
from peer.members.decrees import Decree, Grant, Removal, Standing


def chain(letters):
    return tuple(Step(letter.encode()) for letter in letters.split())


def says(own, *others, **chosen):
    levels = {name.encode(): level for name, level in chosen.items()}
    return trust.weights(chain(own), [chain(other) for other in others], levels)


def test_a_crowd_behind_one_member_counts_as_less_than_one_other():
    honest, crowd = ["f", "f a", "f a b"], [f"f m s{n}" for n in range(50)]
    found = says("f me", *honest, *crowd)
    assert found[:3] == [1, 1, 1] and sum(found[3:]) < 1


def test_a_branch_that_is_merely_the_larger_part_counts_in_full():
    rest, branch = [f"f o{n}" for n in range(4)], [f"f m s{n}" for n in range(8)]
    assert set(says("f me", *rest, *branch)) == {1}


def test_all_whom_ones_own_inviter_invited_count_in_full():
    assert set(says("f m me", "f", *(f"f m o{n}" for n in range(50)))) == {1}


def test_distrust_reaches_those_behind_a_member_unless_they_are_trusted_by_name():
    assert says("f me", "f a", "f a b", "f a c", "f a c d", a=0, c=1.5) == [0, 0, 1.5, 1]
    assert says("f me", "f", "f a", f=0) == [0, 1]


def test_two_hundred_copies_of_the_owner_decide_little_and_would_without_trust(monkeypatch):
    data = sample().first(60)
    central, communities = Central(data, Settings()), tuned(data)
    monkeypatch.setattr(invitations, "CYCLES", 6)
    assert max(invitations.attack(central, communities, 1).values()) <= 3
    monkeypatch.setattr(trust, "weights", lambda own, chains, chosen: [1.0] * len(chains))
    assert invitations.attack(central, communities, 1)["most-frequent"] > 3


def test_those_with_trust_0_do_not_raise_a_crowds_say():
    crowd, ignored = [f"f m s{n}" for n in range(20)], [f"f x s{n}" for n in range(20)]
    assert sum(says("f me", "f", *crowd, *ignored, x=0)[1:]) < 1


DECREES = [
    Decree(b"1", b"f", 1, Grant(b"a")),
    Decree(b"2", b"f", 2, Grant(b"b")),
    Decree(b"3", b"a", 3, Removal(b"x")),
    Decree(b"4", b"f", 4, Removal(b"a", upheld=frozenset([b"3"]))),
    Decree(b"5", b"a", 0, Removal(b"y")),  # after a's own removal, and dated back
    Decree(b"6", b"b", 5, Removal(b"f")),
    Decree(b"7", b"z", 5, Removal(b"b")),
    Decree(b"8", b"b", 5, Grant(b"z")),
]


@given(st.permutations(DECREES))
def test_only_entitled_decrees_count_whatever_their_order(decrees):
    standing = Standing(b"f", decrees)
    assert (standing.in_force, standing.admins) == ({b"1", b"2", b"3", b"4"}, {b"f", b"b"})
    assert [name for name in "abxyz" if standing.ban(chain(f"f {name}"))] == ["a", "x"]
