"""Asking and looking around among real peers, through the API and the commands."""

import json
import time
from itertools import product

import pytest
from msgspec import UNSET

from peer.cli.output import table
from peer.errors import InputError
from peer.items.catalog import Catalog
from peer.items.described import Described
from peer.items.outside import links
from peer.recommend.methods import METHODS
from peer.service import schema
from tests.embedded import until
from tests.peers import wait_for

FILMS = {
    "Heat": "tt0113277,{},2020-01-02,Heat,Movie,1995,Crime",
    "Ronin": "tt0122690,{},2020-02-03,Ronin,Movie,1998,Crime",
    "Arrival": "tt2543164,{},2020-03-04,Arrival,Movie,2016,Sci-Fi",
    "Alien": "tt0078748,{},2020-04-05,Alien,Movie,1979,Sci-Fi",
    "Cats": "tt5697572,{},2020-05-06,Cats,Movie,2019,Musical",
}


def rate(peer, **out_of_ten):
    rows = [FILMS[name].format(rating) for name, rating in out_of_ten.items()]
    header = "Const,Your Rating,Date Rated,Title,Title Type,Year,Genres"
    peer.call("POST", "/v1/import", "\n".join([header, *rows]).encode())


def titles(listed):
    return [one["title"].partition(" (")[0] for one in listed]


def test_friends_are_asked_about_by_title_and_by_name(peers):
    me = peers()
    ann, bob = peers(me, "--name", "Ann"), peers(me, "--name", "[b]Bob, Jr")
    rate(me, Heat=10, Cats=2)
    rate(ann, Heat=10, Cats=9, Ronin=8, Arrival=9, Alien=10)
    rate(bob, Heat=8)
    bob.call("PATCH", "/v1/preferences", {"share_seen": True})
    for item, title in ("tt0078748", "Alien (1979)"), ("tt1", "Solo (2001)"):
        bob.call("PUT", f"/v1/marks/{item}", {"state": "seen", "title": title})
    ann.call("PUT", "/v1/ratings/books:17", {"value": 5, "domain": "books"})
    wait_for(lambda: len(me.get("/v1/activity")["activity"]) == 9)

    def asked(*arguments):
        return json.loads(me.command("recommend", *arguments, "--json").stdout)["items"]

    reasons = {one["title"]: one["reason"] for one in asked("--method", "most-frequent")}
    assert reasons["Solo (2001)"] == "[b]Bob, Jr saw it"
    assert reasons["Alien (1979)"].endswith("saw it; Ann liked it")
    assert titles(asked("--like", "arrival")) == ["Alien", "Ronin"]
    assert me.get("/v1/recommendations?like=books:17&domain=films")["domain"] == "books"
    assert set(titles(asked("--with", "[b]Bob, Jr"))) == {"Arrival", "Ronin"}
    with pytest.raises(AssertionError, match=r"with.* once"):
        me.get(f"/v1/recommendations?with={ann.id}&with={bob.id}")
    assert me.get("/v1/items/17?domain=books")["item"] == "books:17"
    assert me.get("/v1/predictions/17?domain=books")["value"] > 3
    for path in "/v1/items/17", "/v1/predictions/17":  # no film has that id
        with pytest.raises(AssertionError, match="Not Found"):
            me.get(path)
    me.call("PATCH", f"/v1/members/{ann.id}", {"nickname": "Annie Lee"})
    assert titles(me.get("/v1/recommendations?with=annie")["items"]) == ["Solo"]
    me.call("PATCH", f"/v1/members/{ann.id}", {"nickname": None})
    assert "[b]Bob, Jr" in me.command("recommend", "--with", bob.id).stdout.splitlines()[0]
    refused = me.command("recommend", "--with", bob.id, "--domain", "books", check=False)
    assert "holds no ratings of [b]Bob, Jr in books" in refused.stderr

    for title in "Unheard Of (2030)", "Ronin", "Arrival":
        me.command("rate", title, "want")
    assert titles(asked("--watchlist")) == ["Arrival", "Ronin", "Unheard Of"]
    assert me.get("/v1/domains")["domains"] == [
        {"domain": "films", "ratings": 2, "wanted": 3, "neighbors": 2, "catalog": 0},
        {"domain": "books", "ratings": 0, "wanted": 0, "neighbors": 1, "catalog": 0},
    ]
    listed = me.get("/v1/genres")
    assert [one["genre"] for one in listed["genres"]] == ["Crime", "Musical", "Sci-Fi"]
    assert (listed["since"], listed["until"]) == (1979, 2030)

    alien = me.get("/v1/items/tt0078748")
    given = [(one["id"], one["value"], one["seen"]) for one in alien["friends"]]
    assert given == [(ann.id, 5, False), (bob.id, None, True)]
    assert (alien["year"], alien["friends"][0]["date"]) == (1979, "2020-04-05")
    assert alien["prediction"] > 3
    assert "https://www.imdb.com/title/tt0078748/" in me.command("show", "Alien").stdout
    assert me.get("/v1/items/tt1")["prediction"] is None
    heat = me.get("/v1/items/imdb:tt0113277")
    assert (heat["value"], heat["reason"]) == (5, None)
    assert "No single item" in me.command("show", "--id", "nothing", check=False).stderr

    me.call("PATCH", "/v1/members/Ann", {"trust": 0})
    friend = me.get("/v1/members/Ann")
    favourites = [one for one in friend["favourites"] if one["domain"] == "films"]
    assert titles(favourites) == ["Alien", "Arrival", "Ronin"]
    assert (titles(friend["agree"]), titles(friend["differ"])) == (["Heat"], ["Cats"])
    assert (friend["differ"][0]["value"], friend["differ"][0]["yours"]) == (4.5, 1)
    assert titles(me.get("/v1/recommendations?with=Ann")["items"]) == ["Solo"]
    assert me.get(f"/v1/members/{bob.id}")["favourites"] == []
    lately = me.get("/v1/activity?domain=films")["activity"]
    assert [(one["value"], one["yours"]) for one in lately] == [(None, None)] * 2 + [(4, 5)]


@pytest.mark.slow
def test_the_commands_list_what_there_is_and_say_when_there_is_nothing(peers):
    me = peers()
    for command in "activity", "starters", "genres":
        assert "yet" in me.command(command).stdout
    ann = peers(me, "--name", "Ann")
    rate(ann, Heat=10, Cats=9, Alien=10)
    rate(me, Heat=10, Cats=2, Ronin=6)
    wait_for(lambda: me.get("/v1/activity")["activity"])
    assert me.command("activity", "-n", "1").stdout.split()[-7:-4] == ["2020-05-06", "Ann", "Cats"]
    assert "Alien" in me.command("starters").stdout
    assert "Years: 1979 to 2019" in me.command("genres").stdout
    assert "Where you differ" in me.command("members", "Ann").stdout
    for order, expected in ("stars", "Heat Ronin Cats"), ("date", "Cats Ronin Heat"):
        marks = json.loads(me.command("ratings", "--sort", order, "--json").stdout)["marks"]
        assert titles(marks) == expected.split()


async def test_a_peer_that_knows_almost_nothing_answers_every_question(embedded):
    catalog = Catalog([Described("x", "Xanadu (1980)", genres=("Musical",)), Described("7")])
    async with embedded(catalog=catalog) as api:
        await api.mark("x", schema.Marking("want"))
        own_id = (await api.status()).id
        for method, like, watchlist, genre in product(
            METHODS, (UNSET, "7", "x"), (UNSET, "only", "no"), (UNSET, "musical")
        ):
            asked = {"like": like, "watchlist": watchlist, "genre": genre, "company": own_id}
            query = schema.RecommendationQuery(method=method, explain=True, **asked)
            answer = await api.recommendations(query)
            expected = ["Xanadu (1980)"] if watchlist == "only" and like != "x" else []
            assert [one.title for one in answer.items] == expected
            assert answer.items or answer.reason
        assert (await api.item("Xanadu (1980)")).state == "want"
        assert (await api.starters()).items == (await api.activity()).activity == []
        for bad in {"since": 2001, "until": 2000}, {"like": "y"}, {"company": "nobody"}:
            with pytest.raises(InputError):
                await api.recommendations(schema.RecommendationQuery(**bad))


async def test_a_title_outside_the_catalog_reads_as_people_say_it(embedded):
    async with embedded() as me, embedded("ann", me) as ann:
        for api in me, ann:
            await api.rate("m", schema.Rating(5, title="Matrix, The (1999)", date="2020-01-01"))
        await ann.rate("late", schema.Rating(1, date="2024-01-01"))  # so no trend is left
        await ann.rate("a", schema.Rating(5, title="Abyss, The (1989)", date="2020-01-02"))
        await until(lambda: any(len(one.profile) == 3 for one in me.peer.advice().voters))
        assert "The Matrix (1999)" in [one.title for one in (await me.marks()).marks]
        query = schema.RecommendationQuery(method="next", explain=True)
        [listed] = (await me.recommendations(query)).items
        assert listed.title == "The Abyss (1989)"
        assert listed.reason.endswith("after The Matrix (1999)")


async def test_no_answer_is_kept_past_midnight(embedded, monkeypatch):
    async with embedded() as api:
        advice, tomorrow = api.peer.advice, time.time() + 86_400
        advice.answers["/v1/recommendations"] = b"Ann liked it today"
        assert advice.answers
        monkeypatch.setattr(time, "time", lambda: tomorrow)
        assert not advice.answers


def test_a_long_table_has_one_line_a_row_and_no_controls(capsys):
    table(["Title", "Item"], ((f"\x1b[2J\n{n}", n) for n in range(1000)))
    lines = capsys.readouterr().out.splitlines()
    assert (len(lines), lines[0], lines[-1]) == (1001, "Title      Item", " [2J 999   999")


def test_links_go_by_id_or_else_to_a_search_and_keep_text_as_text():
    def urls(known, domain="films"):
        return [link.url for link in links(known, domain)]

    assert urls(Described("1", "Heat (1995)", ("imdb:tt0113277", "tmdb:949"))) == [
        "https://www.imdb.com/title/tt0113277/",
        "https://www.themoviedb.org/movie/949",
        "https://letterboxd.com/imdb/tt0113277/",
    ]
    assert urls(Described("x", "Q&A/#?é, The (1990)", ("imdb:../evil",))) == [
        "https://www.imdb.com/find/?q=The%20Q%26A%20%23%3F%C3%A9%201990&s=tt",
        "https://www.themoviedb.org/search/movie?query=The%20Q%26A%20%23%3F%C3%A9",
        "https://letterboxd.com/search/films/The%20Q%26A%20%23%3F%C3%A9%201990/",
    ]
    assert urls(Described("x", "X", ("tmdb:7",)), "series")[1].endswith("/tv/7")
    assert urls(Described("goodreads:5"), "books") == ["https://www.goodreads.com/book/show/5"]
    emma = Described("x", "Emma", creator="Jane Austen")
    assert urls(emma, "books") == ["https://www.goodreads.com/search?q=Emma%20Jane%20Austen"]
    assert urls(Described("17")) == urls(emma, "games") == []
