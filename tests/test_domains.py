"""The owner's ratings have a domain, a day and an order, and share only what the owner chose."""

import sqlite3
import time
from contextlib import closing
from pathlib import Path

import msgspec
import pytest

from peer import limits
from peer.errors import InputError
from peer.imports.plan import plan_import
from peer.imports.reading import File, Options
from peer.items.catalog import Catalog
from peer.items.described import Described
from peer.items.naming import describe
from peer.profile import keys_of
from peer.ratings.edit import Edit, under
from peer.ratings.marks import Mark
from peer.ratings.owner import Owner
from peer.service.schema import (
    DomainQuery,
    Marking,
    PreferencesPatch,
    Rating,
    RatingsPatch,
    SearchQuery,
)
from peer.store.owner import migrate_owner
from tests.embedded import until
from tests.films import CATALOG, by_item
from tests.owners import LETTERBOXD, bring, marks, sent, today, values

IMDB = "Const,Your Rating,Date Rated,Title,Title Type,Year\n"
BOOKS = Catalog(
    [
        Described("books:1", "Dune", ("isbn:9780441013593",), ("Fiction",), "Frank Herbert"),
        Described("books:2", "Emma", (), (), "Jane Austen"),
    ],
    "books",
)


async def test_one_title_is_an_item_in_each_domain(embedded):
    async with embedded(catalog=CATALOG) as api:
        await api.rate("6", Rating(5))
        await bring(api, f"{IMDB}tt9000001,2,2024-01-01,Heat,TV Series,1995\n")
        await bring(api, "title,rating\nHeat (1995),3\n", domain="games")
        await bring(api, "book,rating\nHeat,4\n")
    async with embedded() as api:
        found = (await api.search(SearchQuery("heat"))).exact
        expected = {"films": 5, "series": 1, "games": 3, "books": 4}
        assert {mark.domain: mark.value for mark in found} == expected
        assert {d: rows[0][1] for d, rows in sent(api).items()} == expected
        assert (await api.ratings(DomainQuery("books"))).ratings == {"books:title:heat": 4}
        assert [m.item for m in (await api.marks(DomainQuery("films"))).marks] == ["6"]
        assert (await api.rate("books:title:heat", Rating(2))).domain == "books"


async def test_an_id_belongs_to_one_domain(embedded):
    async with embedded() as api:
        await api.patch_ratings(RatingsPatch({"dune": 4, "1": 2}, domain="books"))
        with pytest.raises(InputError, match="item of books"):
            await api.rate("dune", Rating(1, domain="films"))
        assert await values(api) == {"dune": 4, "1": 2}
        await api.peer.edit(lambda owner: under(owner, "films", CATALOG))
        assert await values(api) == {"dune": 4, "books:1": 2}


async def test_an_item_that_only_a_friend_knows_is_rated_in_its_domain(embedded):
    async with embedded() as api, embedded("friend", api) as friend:
        await friend.rate("b7", Rating(5, title="Emma", creator="Jane Austen", domain="books"))
        await until(lambda: api.peer.node.cache("books"))
        [found] = (await api.search(SearchQuery("emma"))).exact
        rated = await api.rate(found.item, Rating(4, date="2024-01-31"))
        assert (rated.domain, rated.title, rated.creator) == ("books", "Emma", "Jane Austen")
        [item] = (await api.shared()).items
        assert (item.item, item.domain, item.date) == ("b7", "books", "2024-01-31")


async def test_the_number_of_domains_is_limited(embedded):
    async with embedded() as api:
        for letter in "abcdefghijklmnopqrstuvwxyz"[: limits.MAX_DOMAINS]:
            await api.rate(letter, Rating(3, domain=letter))
        with pytest.raises(InputError, match="domains"):
            await api.rate("more", Rating(3, domain="more"))


async def test_a_series_once_taken_for_a_film_moves_when_it_is_imported_again(embedded):
    async with embedded() as api:
        await api.rate("imdb:tt9000001", Rating(1, private=True, title="Fargo (2014)"))
        await bring(api, f"{IMDB}tt9000001,2,2024-01-01,Fargo,TV Series,2014\n")
        [mark] = (await marks(api)).values()
        assert (mark.domain, mark.private) == ("series", True)


@pytest.mark.parametrize(
    ("title", "creator", "aliases", "expected"),
    [
        ("Dune (Dune, #1)", "Frank Herbert", (), "books:1"),
        ("Dune", "", (), "books:1"),
        ("Der Wüstenplanet", "F. Herbert", ("isbn:9780441013593",), "books:1"),
        ("Emma", "Kaoru Mori", (), None),
    ],
)
def test_a_book_is_known_by_its_isbn_or_its_title_and_author(title, creator, aliases, expected):
    known = describe(title, aliases, domain="books", creator=creator)
    assert BOOKS.look_up(known).sure == expected


def test_an_edition_keeps_genres_and_creators_and_may_gain_fields():
    assert list(Catalog.decode(BOOKS.encode(), "books")) == list(BOOKS)
    first, later = ["1", "Up (2009)", []], ["2", "Her (2013)", [], ["Drama"], "", {"new": 1}]
    catalog = Catalog.decode(msgspec.msgpack.encode([first, later]))
    assert [known.genres for known in catalog] == [(), ("Drama",)]


def test_an_edit_leaves_the_other_domains_shelves_as_they_were():
    old = Owner(by_item(Mark("1", 4), Mark("books:1", 5, domain="books")))
    before = dict(old.shared)
    new = Edit({"books:2": Mark("books:2", 3, domain="books")}).applied(old, 0)
    assert new.shelf("films") is old.shelf("films") and new.shared["films"] is before["films"]
    assert new.shared["books"].keys.tolist() == [1, 2]
    assert (old.main_domain, new.main_domain, Owner().main_domain) == ("films", "books", "films")


async def test_days_and_order_are_shared_without_a_gap_for_what_is_private(embedded):
    async with embedded() as api:
        await api.patch_ratings(RatingsPatch({"9": 1}, date=None))
        await api.rate("3", Rating(3, date="1970-01-11"))
        await api.rate("4", Rating(4, date="1970-01-11", private=True))
        await api.mark("5", Marking("seen", date="1970-01-11"))
        await api.patch_ratings(
            RatingsPatch({"2": 2, "1": 5}, date="1970-01-11", dates={"1": "1970-01-02"})
        )
        assert sent(api) == {
            "films": [("9", 1, 0, 0), ("1", 5, 1, 1), ("3", 3, 10, 2), ("2", 2, 10, 3)]
        }
        await api.patch_preferences(PreferencesPatch(share_dates=False))
        assert {row[2:] for row in sent(api)["films"]} == {(0, 0)}
        assert api.peer.owner.shelf("films").taste.days.max() == 10


async def test_a_rating_is_dated_today_unless_only_its_privacy_changes(embedded):
    async with embedded() as api:
        await api.rate("1", Rating(4, date="2020-02-29"))
        assert (await api.rate("1", Rating(4, private=True))).date == "2020-02-29"
        assert (await api.rate("1", Rating(3))).date == today()
        assert (await api.rate("2", Rating(3, date="2999-01-01"))).date == today()
        with pytest.raises(InputError, match="not a day"):
            await api.rate("3", Rating(3, date="2021-02-29"))


async def test_the_day_of_a_private_viewing_never_dates_a_shared_rating(embedded):
    async with embedded() as api:
        await api.mark("1", Marking("seen", date="2020-01-01"))
        await bring(api, "item,rating\n1,4\n")
        assert sent(api) == {"films": [("1", 4, 0, 0)]}


async def test_the_owner_chooses_which_domains_and_whether_viewings_are_shared(embedded):
    async with embedded() as api:
        await api.rate("books:1", Rating(5))
        await api.mark("1", Marking("seen", date=None))
        await api.mark("2", Marking("seen", private=True))
        await api.mark("3", Marking("want"))
        await api.rate("4", Rating(2, private=True))
        assert list(sent(api)) == ["books"]
        await api.patch_preferences(PreferencesPatch(unshared=("books",), share_seen=True))
        assert sent(api) == {"films": [("1", 3.5, 0, 0)]}
        assert [item for item, mark in (await marks(api)).items() if mark.shared] == ["1"]


async def test_a_viewing_without_a_year_is_not_shared_beside_its_rating(embedded):
    async with embedded() as api:
        await api.patch_preferences(PreferencesPatch(share_seen=True))
        history = "Title,Date\nOkja,7/20/23\nRoma,7/21/23\n"
        await bring(api, history, name="NetflixViewingHistory.csv")
        await bring(api, f"{LETTERBOXD}2024-02-01,Okja,2017,,1\n")
        shared = {"title:okja:2017": 1, "title:roma": 3.5}
        assert {row[0]: row[1] for row in sent(api)["films"]} == shared
        assert {item: m.shared for item, m in (await marks(api)).items() if m.shared} == shared
        # A private rating must not show as a viewing that goes missing.
        await api.rate("title:okja:2017", Rating(1, private=True))
        assert {row[0] for row in sent(api)["films"]} == {"title:okja", "title:roma"}


async def test_the_watchlist_is_no_viewing(embedded):
    async with embedded(catalog=CATALOG) as api:
        await api.rate("6", Rating(4))
        listed = "Date,Name,Year,Letterboxd URI\n2024-01-01,Alien,1979,\n2024-01-01,Heat,1995,\n"
        assert (await bring(api, listed, name="watchlist.csv")).wanted == 2
        shelf = api.peer.owner.shelf("films")
        assert (shelf.wanted.tolist(), shelf.known.tolist(), len(shelf.taste)) == ([1214], [6], 1)
        await bring(api, f"{LETTERBOXD}2024-02-01,Alien,1979,,5\n")
        assert await values(api) == {"6": 4, "1214": 5}


def test_a_film_that_the_catalog_lists_twice_is_known_under_both_ids():
    listed = [Described(item, "Chasing Amy (1997)", (), ("Drama",)) for item in ("246", "268")]
    catalog = Catalog([*listed, *CATALOG])
    assert catalog.look_up(describe("Chasing Amy (1997)")).sure == "246"
    owner = Owner(by_item(Mark("268", 4), Mark("838", 3)), catalogs={"films": catalog})
    assert owner.shelf("films").known.tolist() == keys_of(["246", "268", "838"]).tolist()


def test_a_books_editions_are_one_book():
    work = "book:emma:janeausten"
    editions = [
        Described("books:1", "Emma", ("isbn:1", work), creator="Jane Austen"),
        Described("books:2", "Emma (Penguin Classics)", ("isbn:2", work), creator="JANE AUSTEN"),
    ]
    catalog = Catalog(editions, "books")
    for isbns, item in ((), "books:1"), (["isbn:2"], "books:2"):
        row = describe("Emma", isbns, domain="books", creator="Jane Austen")
        assert catalog.look_up(row).sure == item
    assert catalog.with_twins(["books:2"]) == ["books:1", "books:2"]


def test_the_first_releases_books_move_to_their_domain_with_their_visits():
    book = {"item": "goodreads:1", "value": 5, "private": True, "aliases": ["goodreads:1"]}
    nine = {"item": "x", "value": 1, "title": "Nine (2009)", "aliases": ["title:9:2009"]}
    with closing(sqlite3.connect(":memory:")) as db:
        db.executescript((Path(__file__).parent / "formats/1.sql").read_text())
        for mark in (book, nine):
            db.execute("INSERT INTO marks VALUES (?, ?)", (mark["item"], msgspec.json.encode(mark)))
        db.execute("""INSERT INTO visits VALUES ('{"item":"goodreads:1","time":5}')""")
        migrate_owner(db)
        stored = {i: msgspec.json.decode(m) for i, m in db.execute("SELECT * FROM marks")}
        visits = [msgspec.json.decode(visit) for (visit,) in db.execute("SELECT * FROM visits")]
    assert stored["goodreads:1"] == book | {"domain": "books", "changed": today()}
    kept = Owner({item: msgspec.convert(mark, Mark) for item, mark in stored.items()})
    for day, value in ("2024-05-01", 1), (today(), 4):
        file = File("ratings.csv", f"{LETTERBOXD}{day},Nine,2009,,4\n".encode())
        edit = plan_import(file, Options(), kept, time.time()).edit
        assert edit.applied(kept, 0).ratings["x"] == value
    assert stored["x"]["aliases"] == ["title:nine:2009"]
    assert {v["item"]: v.get("domain") for v in visits} == {"goodreads:1": "books", "site": None}
