"""An import never undoes what the owner said later, and whatever it did can be taken back."""

import pytest

from peer.errors import InputError
from peer.service.edition import Content
from peer.service.schema import Choice, Events, Marking, PreferencesPatch, Rating, Retitling, Visit
from tests.embedded import visit
from tests.films import CATALOG
from tests.owners import LETTERBOXD, bring, marks, sent, today, values

FILMS = "Alien,1979,{}5\n", "Heat,1995,{}4\n", "Tár,2022,{}3\n", "Aliens,1986,{}2\n"
DATED = LETTERBOXD + "".join("2024-05-01," + film.format(",") for film in FILMS)
UNDATED = "title,year,rating\n" + "".join(film.format("") for film in FILMS)
TAR = "title:tar:2022"
PLAYS = "utc_time,artist,album,track\n" + "".join(
    f'"{day} Jan 2023, 09:00",{artist},A,B\n' for day, artist in enumerate("XYXXZ", 10)
)


@pytest.mark.parametrize("file", [DATED, UNDATED], ids=["dated", "undated"])
async def test_an_old_file_brings_back_nothing(embedded, file):
    async with embedded(catalog=CATALOG) as api:
        await bring(api, file)
        await api.rate("1214", Rating(1))
        await api.unrate("6")
        await api.unrate(TAR)
        await api.rate("1200", Rating(2, private=True))
    async with embedded() as api:
        report = await bring(api, file)
        effects = {row.item: row.effect for row in report.rows}
        assert effects == {"1214": "older", "6": "removed", TAR: "removed", "1200": "same"}
        assert (report.changed, await values(api)) == (0, {"1214": 1, "1200": 2})
        await bring(api, file, overwrite=True)
        assert {row[:2] for row in sent(api)["films"]} == {("1214", 5), ("6", 4), (TAR, 3)}


@pytest.mark.parametrize("order", [1, -1])
async def test_of_two_files_the_newer_wins_in_either_order(embedded, order):
    async with embedded(catalog=CATALOG) as api:
        for row in ["2023-01-01,Heat,1995,,2\n", "2024-01-01,Heat,1995,,5\n"][::order]:
            await bring(api, LETTERBOXD + row)
        [mark] = (await marks(api)).values()
        assert (mark.value, mark.date) == (5, "2024-01-01")


async def test_a_removal_is_remembered_under_a_later_catalog_and_stays_private(embedded):
    async with embedded() as api:
        await bring(api, DATED, private=True)
        await api.unrate("title:heat:1995")
        await api.peer.publish(Content(CATALOG, None))
        await bring(api, DATED)
        assert "6" not in await values(api)
        await bring(api, f"{LETTERBOXD}{today()},Heat,1995,,1\n")
        assert ((await values(api))["6"], sent(api)) == (1, {})


async def test_a_dry_run_shows_each_row_and_changes_nothing(embedded):
    async with embedded(catalog=CATALOG) as api:
        await api.rate("6", Rating(1, private=True))
        file = "title,rating\nHeat (1995),4\nStar Wars (1977),5\nTár (2022),3\nEmma (1996),2\n"
        report = await bring(api, file, dry_run=True)
        assert {
            r.title: (r.match, r.effect, r.was and r.was.value, r.shared) for r in report.rows
        } == {
            "Heat (1995)": ("exact", "replaces", 1, None),
            "Star Wars (1977)": ("inexact", "new", None, 5),
            "Tár (2022)": ("outside", "new", None, 3),
            "Emma (1996)": ("ambiguous", "new", None, 2),
        }
        assert await values(api) == {"6": 1}
        assert await bring(api, file) == report


async def test_an_inexact_match_is_taken_back_for_good(embedded):
    async with embedded(catalog=CATALOG) as api:
        await api.rate("1214", Rating(5))
        file = "title,rating\nAlien (1980),1\n"
        assert [row.matched for row in (await bring(api, file)).inexact] == ["Alien (1979)"]
    async with embedded() as api:
        assert (await marks(api))["1214"].matched_from == "Alien (1980)"
        await api.settle("1214", Choice(None))
        assert (await bring(api, file)).changed == 0
        assert await values(api) == {"1214": 5, "title:alien:1980": 1}


@pytest.mark.parametrize("catalog", [None, CATALOG])
async def test_spellings_of_one_film_are_one_and_two_films_stay_two(embedded, catalog):
    async with embedded(catalog=catalog) as api:
        await bring(api, "title,rating\nOppenheimer (2023),1\nBarbie (2023),1\nNine (2009),1\n")
        await bring(api, 'title,rating\n"Oppenheimer, 2023",2\nBarbie 2023,3\n9 (2009),4\n')
        await bring(api, "title,rating\nWonder Woman (2017),5\nWonder Woman 1984,0.5\n")
        assert sorted((await values(api)).values()) == [0.5, 1, 2, 3, 4, 5]


async def test_merging_keeps_the_newer_rating_and_names_the_other(embedded):
    async with embedded(catalog=CATALOG) as api:
        file = f"{LETTERBOXD}2020-01-01,Emma,1996,,2\n"
        await bring(api, file, private=True)
        await api.rate("838", Rating(5))
        merged = await api.settle("title:emma:1996", Choice("838"))
        assert (merged.value, merged.dropped, merged.private) == (5, 2, True)
        await bring(api, file)
        assert await values(api) == {"838": 5}


async def test_two_that_were_merged_are_still_matched_by_a_later_catalog(embedded):
    async with embedded() as api:
        file = "title,rating\nHiet (1995),4\nHeat (1995),4\n"
        await bring(api, file)
        await api.settle("title:hiet:1995", Choice("title:heat:1995"))
        await api.peer.publish(Content(CATALOG, None))
        await bring(api, file)
        assert await values(api) == {"6": 4}


async def test_a_title_that_is_rated_again_stays_one_film(embedded):
    async with embedded(catalog=CATALOG) as api:
        await api.rate("mine", Rating(5, title="Star Wars (1977)"))
        await api.rate("mine", Rating(1, title="Star Wars (1977)", private=True))
        assert (await values(api), sent(api)) == ({"260": 1}, {})


async def test_leaving_the_watchlist_does_not_keep_a_rating_out(embedded):
    async with embedded(catalog=CATALOG) as api:
        await api.mark("6", Marking("want"))
        await api.unrate("6")
        await bring(api, DATED)
        assert (await values(api))["6"] == 4


async def test_a_rating_removed_before_the_catalog_is_still_known_as_old(embedded):
    async with embedded() as api:
        await bring(api, UNDATED)
        await api.unrate("title:heat:1995")
        await api.peer.publish(Content(CATALOG, None))
        await api.rate("6", Rating(1))
        await bring(api, UNDATED)
        assert (await values(api))["6"] == 1


async def test_the_old_title_of_a_renamed_film_does_not_bring_it_back_shared(embedded):
    async with embedded() as api:
        await bring(api, "title,imdb,rating\nTra (2022),tt14444726,3\n", private=True)
        await api.rename("imdb:tt14444726", Retitling("Tár (2022)"))
        await bring(api, "title,rating\nTra (2022),3\n")
        assert (await values(api), sent(api)) == ({"imdb:tt14444726": 3}, {})


async def test_an_id_that_was_merged_away_does_not_come_back(embedded):
    async with embedded() as api:
        await bring(api, "item,rating\nb-17,4\nb-18,4\n")
        await api.settle("b-17", Choice("b-18"))
        await bring(api, "item,rating\nb-17,4\nb-18,4\n")
        assert await values(api) == {"b-18": 4}


async def test_a_renamed_item_joins_what_its_new_title_names(embedded):
    async with embedded(catalog=CATALOG) as api:
        file = "title,rating\nHiet (1995),4\nTra (2022),3\nTár (2022),3\nFoo (2001),2\n"
        await bring(api, file)
        await api.rename("title:hiet:1995", Retitling("Heat (1995)"))
        await api.rename("title:tra:2022", Retitling("Tar, 2022"))
        assert (await api.rename("title:foo:2001", Retitling("Bar (2001)"))).title == "Bar (2001)"
        assert (await bring(api, file)).changed == 0
        assert await values(api) == {"6": 4, TAR: 3, "title:bar:2001": 2}
        with pytest.raises(InputError, match="catalog"):
            await api.rename("6", Retitling("Other"))


async def test_a_private_rating_and_a_visit_to_its_title_are_one_item(embedded):
    async with embedded() as api:
        await visit(api, "tmdb:7")
        before = sent(api)
        await bring(api, "title,imdb,tmdb,rating\nUp (2009),tt1049413,7,1\n", private=True)
        [mark] = (await marks(api)).values()
        assert (mark.value, mark.shared, sent(api)) == (1, 2, before)
        assert list(api.peer.owner.shelf("films").own.ratings().values()) == [1]


async def test_each_kind_of_edit_is_undone_exactly_after_a_restart(embedded):
    async with embedded(catalog=CATALOG) as api:
        states = []
        for change in (
            lambda: api.rate("6", Rating(1, date="2020-01-01", private=True)),
            lambda: bring(api, f"{DATED}2024-01-01,Emma,1996,,3\n"),
            lambda: api.settle("title:emma:1996", Choice("838")),
            lambda: api.unrate("1214"),
            lambda: api.rename(TAR, Retitling("Toy Story (1995)")),
            lambda: bring(api, PLAYS),
        ):
            states.append((await api.export_json(), api.peer.owner.removed))
            await change()
        await bring(api, DATED, dry_run=True)
        await bring(api, PLAYS)  # changes nothing, so it is no step
    async with embedded() as api:
        for state in reversed(states):
            await api.undo()
            assert (await api.export_json(), api.peer.owner.removed) == state
        with pytest.raises(InputError, match="nothing to undo"):
            await api.undo()


async def test_undo_outlasts_a_catalog_and_leaves_later_visits_and_choices(embedded):
    async with embedded() as api:
        await bring(api, "title,rating\nHeat (1995),1\n")
        await bring(api, UNDATED, name="new.csv")
        await api.peer.publish(Content(CATALOG, None))
        await api.add_events(Events([Visit("page", 1e9)]))
        await api.patch_preferences(PreferencesPatch(share="none"))
        assert (await api.undo()).undone == "the import of new.csv"
        assert await values(api) == {"6": 1}
        await api.undo()
        assert (list(await marks(api)), (await api.preferences()).share) == (["page"], "none")


async def test_plays_become_private_interest_and_count_once(embedded):
    async with embedded() as api:
        await api.add_events(Events([Visit("page", 1e9, seconds=9)]))
        page = (await marks(api))["page"].value
        assert (await bring(api, PLAYS)).visits == 5
        await bring(api, f'{PLAYS}"20 Jan 2023, 09:00",X,A,B\n')
    async with embedded() as api:
        counts = {v.item[-1]: v.count for v in api.peer.owner.visits if v.domain == "music"}
        assert (counts, sent(api)) == ({"x": 4, "y": 1, "z": 1}, {})
        listed = await marks(api)
        assert listed["music:title:x"].value > listed["music:title:z"].value
        assert listed["page"].value == page
