"""Recommendations as an owner asks for them: by default, by domain, by genre and by year."""

import json

from tests.peers import wait_for


def test_next_names_the_friend_and_lists_follow_domain_and_filters(peers, tmp_path):
    me = peers(ratings={"1": 5})
    ann = peers(me, "--name", "Ann")
    rows = [
        "Const,Your Rating,Date Rated,Title,Title Type,Year,Genres",
        "tt0113277,9,2020-01-02,Heat,Movie,1995,Crime",
        "tt2543164,9,2020-03-04,Arrival,Movie,2016,Sci-Fi",
    ]
    (tmp_path / "imdb.csv").write_text("\n".join(rows))
    ann.command("import", str(tmp_path / "imdb.csv"))
    ann.call("PUT", "/v1/ratings/books:17", {"value": 5, "domain": "books"})

    def items(query):
        return me.get(f"/v1/recommendations?method=next&{query}")["items"]

    wait_for(lambda: len(items("")) == 2 and items("domain=books"))
    assert me.get("/v1/recommendations")["method"] == "most-frequent"
    shown = json.loads(me.command("recommend", "--json").stdout)
    assert shown["method"] == "next"
    first = shown["items"][0]
    assert (first["domain"], first["year"], first["genres"]) == ("films", 2016, ["Sci-Fi"])
    assert first["reason"] == "Ann liked it in March 2020"
    for query, years in ("genre=scifi", [2016]), ("until=1995", [1995]), ("since=2017", []):
        assert [item["year"] for item in items(query)] == years
    assert "genre" in me.command("recommend", "--genre", "opera").stdout

    assert [item["item"] for item in items("domain=books")] == ["books:17"]
    assert me.get("/v1/predictions/books:17")["value"] > 3
    assert [n["name"] for n in me.get("/v1/neighbors?domain=books")["neighbors"]] == ["Ann"]
    assert me.get("/v1/neighbors?domain=games")["neighbors"] == []
    me.call("PATCH", "/v1/preferences", {"method": "ridge"})
    assert json.loads(me.command("recommend", "--json").stdout)["method"] == "ridge"
