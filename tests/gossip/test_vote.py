from peer.profile import Profile
from peer.recommend.evidence import Evidence, Neighbor, top
from peer.recommend.most_frequent import most_frequent

OWN = Profile.of({"1": 5})
NEIGHBORS = [
    Neighbor("ann", Profile.of({"1": 5, "2": 4, "4": 3, "9": 5, "10": 5}), 0.75),
    Neighbor("bob", Profile.of({"1": 4, "2": 3, "3": 5, "5": 2.5}), 0.5),
    Neighbor("cy", Profile.of({"1": 3, "2": 5, "3": 4, "4": 4, "5": 1}), 0.25),
    Neighbor("no voter", Profile.of({"3": 5, "6": 5}), 0.125),
]


def recommended(n, **changes):
    evidence = Evidence(OWN, OWN, OWN.keys, NEIGHBORS, seats=3, **changes)
    return top(most_frequent(evidence), evidence.excluded, n, str)


def test_the_vote_worked_by_hand():
    # The owner has rated 1, nobody liked 5, and only the fourth neighbour has 6.
    # 4 and 3 have two votes each: 0.75 + 0.25 beats 0.5 + 0.25.
    # 9 and 10 have the same one voter: as text, "10" comes first.
    assert recommended(10) == [(2, 3), (4, 2), (3, 2), (10, 1), (9, 1)]


def test_a_list_cut_inside_a_tie_is_the_start_of_the_longer_one():
    assert recommended(2) == [(2, 3), (4, 2)]
    assert recommended(4)[-1] == (10, 1)


def test_in_the_paper_any_rating_is_a_vote():
    assert recommended(4, liked=0.5) == [(2, 3), (4, 2), (3, 2), (5, 2)]


def test_each_item_names_its_voters():
    evidence = Evidence(OWN, OWN, OWN.keys, NEIGHBORS, seats=3)
    voters = [most_frequent(evidence).credit(key).people for key in (3, 4, 5)]
    assert [[voter.id for voter in each] for each in voters] == [["bob", "cy"], ["ann", "cy"], []]
