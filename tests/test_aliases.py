from hypothesis import given
from hypothesis import strategies as st

from peer.items.catalog import Catalog
from peer.items.described import Described
from peer.items.naming import describe
from peer.profile import EMPTY, Profile, key_of
from peer.ratings.lookalikes import Lookalikes
from peer.ratings.marks import Mark
from peer.ratings.owner import Owner
from peer.ratings.unifier import Unifier
from peer.ratings.unlisted import Indexes, Unlisted
from tests.films import CATALOG, by_item, outside_mark

TYPED = describe("Dune (2021)")
BOTH = describe("Dune (2021)", ["imdb:tt1160419"])
RENAMED = describe("Dune: Part One (2021)", ["imdb:tt1160419", "tmdb:438631"])
NUMBERED = describe("", ["tmdb:438631"])


def neighbours(*items):
    return [Profile.of({known.item: 4}, [known]) for known in items]


def unify(marks, profiles, catalog):
    return Unifier(catalog).unified(marks, profiles)


def names(unified):
    return [item for profile in unified.profiles for item in profile.ratings()]


def probably_marked(marks, unified):
    alike = Lookalikes(Owner(marks).shelf("films").familiar)
    return {item for item, ways in unified.heard_as.items() if alike.include(item, ways, CATALOG)}


def test_profiles_without_aliases_are_left_alone():
    profiles = [Profile.of({"1": 4, "foo": 3})]
    marks = by_item(outside_mark("Emma (1996)", 3, candidates=("838", "26958")))
    unified = unify(marks, profiles, CATALOG)
    assert unified.profiles[0] is profiles[0]
    assert unified.excluded == {"838", "26958"}
    assert unified.described[key_of("foo")].item == "foo"


def test_shared_aliases_chain_in_any_order():
    for order in ((TYPED, BOTH, RENAMED, NUMBERED), (NUMBERED, TYPED, RENAMED, BOTH)):
        unified = unify({}, neighbours(*order), Catalog())
        assert names(unified) == ["imdb:tt1160419"] * 4
        assert unified.described[key_of("imdb:tt1160419")].title == "Dune (2021)"


def test_the_catalogs_id_comes_first_and_then_the_owners():
    marks = by_item(outside_mark("Dune (2021)", 5))
    unified = unify(marks, neighbours(BOTH, describe("The Matrix (1999)")), CATALOG)
    assert names(unified) == ["title:dune:2021", "2571"]
    assert unified.excluded == set()


def test_different_outside_ids_never_merge_even_through_a_third():
    namesake = describe("Dune (2021)", ["imdb:tt0000002"])
    first, _, last = names(unify({}, neighbours(BOTH, TYPED, namesake), CATALOG))
    assert (first, last) == (BOTH.item, namesake.item)


def test_what_the_owner_has_probably_seen_is_excluded():
    marks = by_item(outside_mark("Dune (2021)", 5), Mark("838", 4, title="Emma (1996)"))
    probable = [describe("Dune (2022)"), describe("Dune"), describe("Emma (1996)")]
    unified = unify(marks, neighbours(*probable, describe("Dune (2031)")), CATALOG)
    assert probably_marked(marks, unified) == {known.item for known in probable}


def test_another_spelling_or_a_subtitle_is_probably_seen_but_a_sequel_is_not():
    seen = ("Glass Onion (2022)", "The Colour Room (2021)", "Fear Street: Part 1 (2021)")
    marks = by_item(*(outside_mark(title, 4) for title in seen), Mark("Tenet", 4))
    alike = ("Glass Onion: A Knives Out Mystery (2022)", "The Color Room (2021)", "Tenet (2020)")
    heard = [describe(title) for title in (*alike, "Fear Street 2 (2021)", "Glass (2022)")]
    unified = unify(marks, neighbours(*heard), CATALOG)
    assert probably_marked(marks, unified) == {known.item for known in heard[:3]}


def test_a_catalog_film_that_a_neighbour_links_to_the_owners_mark_is_excluded():
    marks = by_item(outside_mark("Le ali della libertà (1994)", 5))
    linked = describe("Le ali della libertà (1994)", ["imdb:tt0111161"])
    unified = unify(marks, neighbours(linked), CATALOG)
    assert names(unified) == ["318"] and unified.excluded == {"318"}


def test_editions_of_one_book_are_one_item():
    editions = [describe("Emma", [f"goodreads:{n}", "book:emma:janeausten"]) for n in (1, 2)]
    assert names(unify({}, neighbours(*editions), CATALOG)) == ["goodreads:1"] * 2


TANGLED = [
    TYPED,
    BOTH,
    RENAMED,
    NUMBERED,
    describe("Dune (2021)", ["imdb:tt7"], genres=["Drama"]),
    describe("Dune: Part One (2021)", genres=["Sci-Fi", "Drama"]),
    describe("The Matrix (1999)", ["tmdb:438631"]),
    describe("The Matrix (1999)", ["letterboxd:a"], genres=["Action"]),
    describe("Past Lives (2023)"),
    Described("title:pastlives:2023"),
]
some = st.lists(st.sampled_from(TANGLED), max_size=4)
said = st.tuples(st.sampled_from(TANGLED), st.sampled_from(["seen", "want"]), st.booleans())


def outcome(marks, profiles, indexes):
    unified = indexes.unifier(CATALOG).unified(marks, profiles)
    unlisted = Unlisted(unified.unlisted, indexes)
    keys, years, genres, _ = unlisted.facets
    return (
        [profile.encoded for profile in unified.profiles],
        unified._replace(profiles=(), bearers={a: set(k) for a, k in unified.bearers.items()}),
        [set(unlisted.matches.match(known).items) for known in TANGLED],
        unlisted.search("d", 20),
        sorted(zip(keys.tolist(), years.tolist(), strict=True)),
        {genre: sorted(keys[places].tolist()) for genre, places in genres.items()},
    )


@given(st.lists(st.tuples(st.lists(said, max_size=3), st.integers(0, 3), some), max_size=6))
def test_what_is_kept_through_edits_and_news_is_what_would_be_worked_out_anew(history):
    profiles, indexes = [EMPTY] * 3, Indexes("films")
    for rows, neighbour, items in history:
        marks = by_item(*(Mark(**k._asdict(), state=state, settled=s) for k, state, s in rows))
        news = Profile.of({known.item: 4 for known in items}, items)
        profiles = [news if place == neighbour else old for place, old in enumerate(profiles)]
        assert outcome(marks, profiles, indexes) == outcome(marks, profiles, Indexes("films"))
