"""What only large data meets: the quick reader, the bounds on an edition, the prepared file."""

import random
import secrets

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bootstrap.data import load as loading
from bootstrap.data import numbers
from bootstrap.data.load import load
from bootstrap.frac import build as building
from bootstrap.frac import tuning
from peer import codec, limits
from peer.errors import InputError, RefusedError
from peer.items import catalog as catalogs
from peer.items import finder, hashed, titles
from peer.items.catalog import Catalog
from peer.items.described import Described
from peer.items.index import MatchIndex, SearchIndex
from peer.recommend.communities import TASTE, Communities
from peer.service.daemon import serve
from peer.service.edition import Content
from peer.service.options import Options
from tests.films import CATALOG
from tests.tastes import population

WORDS = ["red", "blue", "night", "day", "star", "war", "love", "dark", "moon", "city", "über"]
_rng = random.Random(0)
FILMS = [
    Described(
        str(n), f"{' '.join(_rng.sample(WORDS, 1 + n % 4))} ({1950 + n % 70})", (f"tmdb:{n}",)
    )
    for n in range(2000)
]
LARGE = Catalog(FILMS)


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("Godfather: Part II, The (1974)", "The Godfather: Part II (1974)"),
        ("Good, the Bad and the Ugly, The", "The Good, the Bad and the Ugly"),
        ("Postman, The (Postino, Il) (1994)", "The Postman (Il Postino) (1994)"),
        ("Atalante, L' (a.k.a. Barge, The) (1934)", "L'Atalante (a.k.a. The Barge) (1934)"),
        ("Vitelloni, I (1953)", "I Vitelloni (1953)"),
        ("Die, Mommie, Die (2003)", "Die, Mommie, Die (2003)"),
        ("Die, Bug, Die: A Novel", "Die, Bug, Die: A Novel"),
        ("Monsters, Inc. (2001)", "Monsters, Inc. (2001)"),
    ],
)
def test_a_title_is_shown_as_people_say_it_and_found_either_way(written, said):
    catalog = Catalog([Described("1", written)])
    assert catalog.title("1") == titles.spoken(said) == said
    assert catalog.recall(Described("", written)) == catalog.recall(Described("", said)) == "1"


def test_the_index_finds_what_a_scan_of_every_title_does():
    matcher, scan = MatchIndex().changed([], FILMS), SearchIndex(FILMS)
    for known in FILMS[::67]:
        for text in known.title, known.title[:-7], known.title[1:], known.title[:5]:
            assert (
                LARGE.look_up(Described("", text)).grounds == matcher.match(Described("", text))[1]
            )
            assert [found.item for found in LARGE.search(text, 5)] == scan.search(text, 5)
    assert LARGE.mistyped("dark mooon", 1)[0].title.startswith("dark moon")
    assert Catalog().search("a", 1) == Catalog().mistyped("a", 1) == []


def test_ids_with_one_hash_stay_apart(monkeypatch):
    for module in catalogs, finder, hashed:
        monkeypatch.setattr(module, "pair", lambda _, place: place)
    catalog = Catalog(CATALOG)
    assert [catalog[known.item] for known in CATALOG] == list(CATALOG)
    assert "none" not in catalog
    assert catalog.recall(Described("", aliases=("imdb:tt0133093",))) == "2571"


@given(st.text(max_size=12))
def test_any_text_can_be_looked_for(text):
    CATALOG.search(text, 3), CATALOG.mistyped(text, 3)
    assert (text in CATALOG) == any(known.item == text for known in CATALOG)


async def test_the_prepared_file_spares_the_work_and_is_made_again_if_damaged(
    tmp_path, monkeypatch
):
    options, file = Options(listen="127.0.0.1:0", api="127.0.0.1:0"), tmp_path / "films.prepared"

    async def restarted():
        async with serve(tmp_path, options) as api:
            catalog = api.peer.owner.shelf("films").catalog
            return list(catalog), catalog.search("dark mo", 3), dict(catalog.twins)

    async with serve(tmp_path, options) as api:
        await api.publish(Content(Catalog([*FILMS, Described("x")]), None).encode())
        stale = file.read_bytes()
        await api.publish(Content(Catalog([Described("x", "Dark Mo (2020)")]), None).encode())
    whole, expected = file.read_bytes(), await restarted()
    assert expected[1][0].item == "x"
    file.unlink()
    with monkeypatch.context() as later:  # a release whose file has another layout
        later.setattr(Content, "prepared", lambda _: codec.encode([99, "other fields"]))
        await restarted()
    foreign = file.read_bytes()
    assert b"other fields" in foreign
    file.unlink()
    with monkeypatch.context() as killed:
        killed.setattr(Content, "prepared", lambda _: b"")
        assert await restarted() == expected
    for damaged in stale, foreign, whole.replace(b"Dark Mo", b"Dark Me"), b"":
        file.write_bytes(damaged)
        assert await restarted() == expected
    monkeypatch.setattr(catalogs, "index_of", None)
    assert await restarted() == expected


async def test_an_edition_outlives_its_prepared_file_and_works_without_one(tmp_path):
    options, file = Options(listen="127.0.0.1:0", api="127.0.0.1:0"), tmp_path / "films.prepared"
    catalog = Catalog(Described(str(n), secrets.token_hex(40)) for n in range(1, 500))
    async with serve(tmp_path, options) as api:
        await api.publish(Content(catalog, None).encode())
        file.unlink()
        file.mkdir()  # so that it cannot be written again
        assert list(api.peer.owner.shelf("films").catalog) == list(catalog)
        passed_on = api.peer.node.anti_entropy.cache["films"].content
    assert list(Content.decode(passed_on).catalog) == list(catalog)
    async with serve(tmp_path, options) as api:
        assert list(api.peer.owner.shelf("films").catalog) == list(catalog)
        assert api.peer.node.anti_entropy.cache["films"].content == passed_on


async def test_a_large_edition_is_prepared_in_another_process(tmp_path, monkeypatch):
    options, noise = Options(listen="127.0.0.1:0", api="127.0.0.1:0"), random.Random(0).randbytes
    catalog = Catalog(Described(str(n), noise(150).hex()) for n in range(1, 15_000))
    monkeypatch.setattr(Content, "prepared", None)
    async with serve(tmp_path, options) as api:
        await api.publish(Content(catalog, None).encode())
        assert list(api.peer.owner.shelf("films").catalog) == list(catalog)
        assert (tmp_path / "films.prepared").exists()
        monkeypatch.undo()
        with pytest.raises(RefusedError):
            api.peer.editions.open("films", noise(3 * limits.MIB))


ROWS = "2,30,2.5,1400000000\n2,1,4,1300000000\n10,30,5,0\n2,30,3,1500000000000\n"


@pytest.mark.parametrize(
    ("text", "options", "is_quick"),
    [
        (f"userId,movieId,rating,timestamp\n{ROWS}", {}, True),
        ("\ufeff" + ROWS.replace("\n", "\r\n"), {"scale": (0, 10)}, True),
        (ROWS.replace(",", "::"), {}, True),
        ("A title\nitem\tuser\tplays\n1\t2\t30\n\n3\t2\t0\n4\t2\t7\n", {"counts": True}, True),
        ("user,item\n1,2\n1,3\n", {}, True),
        (ROWS + "2,001,4,0\n", {}, False),
        (ROWS + "2,1.0,1,0\n", {}, False),
        (ROWS + "2,9999999999,4,0\n", {}, False),
        (ROWS + 'ann,"7",4,\n', {}, False),
        (ROWS.replace(",", ";").replace(".", ","), {}, False),
        (ROWS + "3,3,9,0\n", {}, False),
        (ROWS + "3,3,4,0,1\n", {}, False),
        ("user,item,plays\n1,2,1.000\n", {"counts": True}, False),
    ],
)
def test_a_large_table_reads_as_a_small_one(tmp_path, monkeypatch, text, options, is_quick):
    def read():
        try:
            data = load(str(tmp_path / "table.csv"), **options)
        except InputError as error:
            return str(error)
        arrays = data.indptr, data.columns, data.values, data.days, data.arrival
        return data.users, data.items, [array.tolist() for array in arrays]

    (tmp_path / "table.csv").write_bytes(text.encode())
    expected = read()
    monkeypatch.setattr(loading, "LARGE_FILE_BYTES", 1)
    monkeypatch.setattr(numbers, "_BLOCK", 8)
    if is_quick:
        monkeypatch.setattr(loading, "read_ratings", None)
    assert read() == expected


def test_a_bounded_edition_counts_everybody_and_lacks_only_the_held_out(monkeypatch):
    data = population(300)
    monkeypatch.setattr(building, "MAX_ITEMS", 20)
    monkeypatch.setattr(building, "SAMPLED_RATINGS", len(data.values) // 8)
    monkeypatch.setitem(building.LEAST_SHARE, TASTE, 0.2)
    monkeypatch.setattr(tuning, "NEGLIGIBLE", 1)
    built = Communities.decode(tuning.tuned(data, 4).encode())
    train = data.without(tuning._held_out(data, np.random.default_rng(0)))
    raters = dict(zip(train.keys.tolist(), np.bincount(train.columns).tolist(), strict=False))
    tree = built.trees[TASTE]
    counted = np.bincount(tree.columns, tree.raters).tolist()
    assert counted == [raters[key] for key in built.keys.tolist()]
    assert sorted(counted) == sorted(raters.values())[-20:]
    assert (tree.raters >= 0.2 * tree.sizes[tree.nodes])[tree.nodes > 0].all()
    assert len(built.axes) and len(built.links.targets)
