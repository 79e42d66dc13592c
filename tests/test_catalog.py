import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from peer.errors import InputError, RefusedError
from peer.items.catalog import Catalog
from peer.items.described import Described
from peer.items.naming import describe
from peer.profile import Profile
from peer.ratings.marks import Mark
from peer.ratings.matching import named, search
from peer.ratings.unifier import Unifier
from peer.ratings.unlisted import Indexes, Unlisted
from tests.films import CATALOG, applied, by_item, outside_mark, reconcile, settle, values

OLD = Catalog(
    [Described("50", "Star Wars (1977)"), Described("260", "Event Horizon (1997)")],
)


def test_a_catalog_survives_encoding():
    decoded = Catalog.decode(CATALOG.encode())
    assert list(decoded) == list(CATALOG)
    assert decoded.title("2571") == "The Matrix (1999)"
    assert decoded.title("7") is None and decoded.get("7") is None


@pytest.mark.parametrize("items", [7, [["1"], ["1"]], [["a\nb"]], [["1", "x" * 301]], [[1]]])
def test_a_malformed_catalog_is_refused(items):
    with pytest.raises(RefusedError, match="malformed"):
        Catalog.decode(msgspec.msgpack.encode(items))


@pytest.mark.parametrize(
    ("title", "aliases", "expected"),
    [
        ("THE MATRIX (1999)", (), ["2571"]),
        ("The Matrix (2000)", (), ["2571"]),
        ("The Matrix (2001)", (), ["2571?"]),
        ("Le Fabuleux Destin d’Amelie Poulain (2001)", (), ["4973"]),
        ("Se7en (1995)", (), ["47"]),
        ("Star Wars (1977)", (), ["260"]),
        ("Star Wars: Return of the Jedi (1983)", (), ["1210"]),
        ("Inception: The Cobol Job (2010)", (), ["79132?"]),
        ("Dune (2021)", (), []),
        ("Dune", (), ["2021?", "7842?"]),
        ("Emma (1996)", (), ["838?", "26958?"]),
        ("Emma (1996)", ("imdb:tt0118308",), ["26958"]),
        ("Toy Story (1995)", ("imdb:tt0000001",), []),
        ("Toy Story (1995)", ("imdb:tt0114709", "tmdb:1"), ["1"]),
        ("Matrix (2000)", (), ["2571?"]),
        ("The Matrix, 1999", (), ["2571"]),
        ("Dune 1984", (), ["2021"]),
        ("Dune 2021", (), []),
    ],
)
def test_matching(title, aliases, expected):
    """A question mark is for what the owner has to settle."""
    match = CATALOG.look_up(Described("x", title, aliases))
    assert ([match.sure] if match.sure else [f"{item}?" for item in match.items]) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("the matrix", ["2571"]),
        ("alien", ["1214"]),
        ("heat", ["6"]),
        ("the heat", ["90001"]),
        ("2571", ["2571"]),
        ("imdb:tt0114709", ["1"]),
        ("dune 1984", ["2021"]),
        ("dune (2021)", ["title:dune:2021"]),
        ("dune", ["2021", "7842", "title:dune:2021"]),
        ("past lives", ["title:pastlives:2023"]),
        ("matr", []),
        ("zardoz", []),
    ],
)
def test_finding_a_typed_title(text, expected):
    marks = by_item(outside_mark("Dune (2021)", 4))
    heard = [describe("Past Lives (2023)"), Described("imdb:tt1", "Dune (2021)", (*marks,))]
    assert [known.item for known in named(text, CATALOG, unlisted(marks, heard))] == expected


def unlisted(marks, heard):
    theirs = Profile.of({known.item: 4 for known in heard}, heard)
    return Unlisted(Unifier(CATALOG).unified(marks, [theirs]).unlisted, Indexes("films"))


def test_part_of_a_title_is_found_but_names_nothing():
    assert [known.item for known in search("pulp", CATALOG, unlisted({}, []), 5)] == ["296"]
    assert named("pulp", CATALOG, unlisted({}, [])) == []


def test_search_ranks_whole_titles_first_and_includes_the_neighbours_items():
    found = search("ALIEN", CATALOG, unlisted({}, [describe("Alien: Romulus (2024)")]), 3)
    assert [known.title for known in found] == [
        "Alien (1979)",
        "Alien: Romulus (2024)",
        "Aliens (1986)",
    ]
    assert [known.item for known in CATALOG.search("emp str", 5)] == ["1196"]


def test_a_newer_catalog_may_retitle_and_add_but_not_reuse_an_id():
    newer = Catalog([Described("50", "Star Wars: A New Hope (1977)"), Described("9", "New (2020)")])
    assert {known.item: known.title for known in OLD.extended(newer)} == {
        "50": "Star Wars: A New Hope (1977)",
        "260": "Event Horizon (1997)",
        "9": "New (2020)",
    }
    with pytest.raises(InputError, match=r"50 is 'Star Wars.*Usual Suspects"):
        OLD.extended(CATALOG)


def test_a_newer_catalog_may_give_a_few_films_other_ids_but_not_many():
    def films(prefix, count):
        return [Described(f"{prefix}{n}", f"Film {n} (1999)") for n in range(count)]

    held = Catalog(films("a", 100))
    assert len(held.extended(Catalog(films("b", 5)))) == 105
    assert len(held.extended(Catalog(films("a", 200)))) == 200
    with pytest.raises(InputError, match=r"100 of the swarm's titles twice.*as a0 and b0"):
        held.extended(Catalog(films("b", 200)))


def test_marks_join_a_catalog_that_arrives_later():
    marks = by_item(
        outside_mark("The Matrix (1999)", 4.5, private=True),
        outside_mark("Emma (1996)", 3),
        outside_mark("Dune (2021)", 4),
        Mark("1", 2),
        Mark("foo", 1),
    )
    after = applied(marks, reconcile(marks, CATALOG))
    assert values(after) == {
        "2571": 4.5,
        "title:emma:1996": 3,
        "title:dune:2021": 4,
        "1": 2,
        "foo": 1,
    }
    assert after["2571"].private
    assert after["title:emma:1996"].candidates == ("838", "26958")
    assert after["1"].title == "Toy Story (1995)" and "tmdb:862" in after["1"].aliases


def test_a_rating_keeps_its_film_under_a_catalog_with_other_ids():
    marks = by_item(Mark("50", 5), Mark("260", 2))
    marks = applied(marks, reconcile(marks, OLD))
    after = applied(marks, reconcile(marks, CATALOG))
    assert values(after) == {"260": 5, "title:eventhorizon:1997": 2}


def test_two_ratings_of_one_film_both_stay_until_the_owner_settles():
    marks = by_item(Mark("2571", 2), outside_mark("The Matrix (1999)", 5, private=True))
    marks = applied(marks, reconcile(marks, CATALOG))
    assert values(marks) == {"2571": 2, "title:matrix:1999": 5}
    marks = applied(marks, settle(marks, "title:matrix:1999", "2571", CATALOG))
    assert values(marks) == {"2571": 5} and marks["2571"].private


def test_only_a_catalog_item_can_be_chosen():
    marks = by_item(outside_mark("Emma (1996)", 3, candidates=("838", "26958")))
    with pytest.raises(InputError, match="838 or 26958"):
        settle(marks, "title:emma:1996", "777", CATALOG)


@given(
    st.dictionaries(
        st.sampled_from(["50", "260", "838", "2571", "777", "foo", "title:matrix:1999"]),
        st.sampled_from(["", "Star Wars (1977)", "The Matrix (1999)", "Emma (1996)", "Tár (2022)"]),
    )
)
def test_reconciling_loses_nothing_and_settles_at_once(titles):
    marks = {
        item: Mark(item, 1 + at / 2, private=at % 2 == 0, title=title)
        for at, (item, title) in enumerate(titles.items())
    }
    after = applied(marks, reconcile(marks, CATALOG))
    assert sorted((m.value, m.private) for m in after.values()) == [
        (m.value, m.private) for m in marks.values()
    ]
    assert reconcile(after, CATALOG) == {}
