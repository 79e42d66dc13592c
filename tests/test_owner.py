"""What the owner entered keeps its meaning and its privacy. These peers run inside the test."""

import asyncio
import threading

import msgspec
import pytest

from peer.errors import InputError, StorageError
from peer.ratings.edit import Edit
from peer.ratings.marks import Mark
from peer.service.edition import Content
from peer.service.schema import (
    Choice,
    Events,
    ImportQuery,
    PreferencesPatch,
    Rating,
    RatingsPatch,
    RecommendationQuery,
    SearchQuery,
    Visit,
)
from tests.embedded import OLD, shared, until, visit
from tests.films import CATALOG

MATRIX = "imdb:tt0133093"


async def test_a_visit_keeps_its_film_in_another_swarm(embedded):
    async with embedded(catalog=OLD) as api:
        await visit(api, "50")
        await api.leave()
    async with embedded() as api:
        assert await shared(api) == {"title:starwars:1977": 2}
        await api.peer.publish(Content(CATALOG, None))
    async with embedded() as api:
        assert [(m.item, m.state) for m in (await api.marks()).marks] == [("260", "visited")]


async def test_visits_go_where_their_rating_goes(embedded):
    async with embedded() as api:
        await visit(api, MATRIX, "heat", "emma")
        await api.rate(MATRIX, Rating(1))
        await api.rate("heat", Rating(3, title="Heat (1995)"))
        await api.rate("emma", Rating(4, title="Emma (1996)"))
        await api.peer.publish(Content(CATALOG, None))
        await api.settle("emma", Choice("838"))
        assert await shared(api) == {"2571": 1, "6": 3, "838": 4}


async def test_a_private_rating_leaves_what_visits_share_and_the_owner_can_see_it(embedded):
    async with embedded() as api:
        await visit(api, "heat")
        before = await api.shared()
        marked = await api.rate("heat", Rating(0.5, private=True, title="Heat (1995)"))
        assert (marked.value, marked.private, marked.shared) == (0.5, True, 2)
        await api.peer.publish(Content(CATALOG, None))
        assert await api.shared() == before


async def test_an_outside_id_stands_for_its_item(embedded):
    async with embedded(catalog=CATALOG) as api, embedded("friend", api) as friend:
        await friend.patch_ratings(RatingsPatch({"2571": 5, "1": 4}))
        await until(lambda: api.peer.node.cache())
        assert (await api.prediction(MATRIX)).value == (await api.prediction("2571")).value
        assert (await api.rate(MATRIX, Rating(5))).item == "2571"
        assert [item.item for item in (await api.recommendations()).items] == ["1"]
        await api.unrate(MATRIX)
        assert (await api.patch_ratings(RatingsPatch({"tmdb:862": 3}))).ratings == {"1": 3}
        await visit(api, "imdb:tt0076759")
        assert await shared(api) == {"1": 3, "260": 2}


async def test_a_film_under_another_spelling_is_not_recommended_back(embedded):
    spelled = b"title,rating\nThe Shawshank Redemtion (1994),5\nGlass Onion (2022),4\n"
    liked = b"title,rating\nGlass Onion: A Knives Out Mystery (2022),5\nTenet (2020),4\n"
    async with embedded(catalog=CATALOG) as api, embedded("friend", api) as friend:
        report = await api.import_file(ImportQuery(), spelled)
        assert [c.item for row in report.ambiguous_rows for c in row.candidates] == ["318"]
        await friend.import_file(ImportQuery(), liked)
        await friend.rate("318", Rating(5))
        await until(lambda: [len(n.profile) for n in api.peer.advice().voters] == [3])
        for n in (1, 10):
            answer = await api.recommendations(RecommendationQuery(n=n))
            assert [item.title for item in answer.items] == ["Tenet (2020)"]


async def test_titles_and_imdb_ids_given_as_ids_join_the_catalog(embedded):
    async with embedded() as api:
        await api.patch_ratings(RatingsPatch({"Inception": 5, "tt0133093": 4, "b-17": 3}))
        await api.peer.publish(Content(CATALOG, None))
        assert (await api.ratings()).ratings == {"79132": 5, "2571": 4, "b-17": 3}
        assert (await api.rate("tt0111161", Rating(2))).item == "318"
        events = b"item,time,seconds\nToy Story (1995),1e9,5\ntt0076759,1e9,5\n"
        assert [(await api.import_file(ImportQuery(), events)).changed for _ in "12"] == [2, 0]
        assert set(api.peer.owner.derived) == {"1", "260"}


async def test_a_later_import_does_not_share_what_a_private_rating_may_mean(embedded):
    async with embedded(catalog=CATALOG) as api:
        await api.import_file(ImportQuery(private=True), b"title,rating\nEmma (1996),1\n")
        await api.import_file(ImportQuery(), b"imdb,rating\ntt0116191,1\ntt0133093,5\n")
        assert await shared(api) == {"2571": 5}


async def test_the_owner_can_name_a_film_that_matching_missed(embedded):
    async with embedded(catalog=CATALOG) as api:
        await api.rate("x", Rating(5, title="Die Verurteilten (1994)"))
        [found] = (await api.search(SearchQuery("shawshenk redemption"))).items
        await api.settle("x", Choice(found.item))
        assert await shared(api) == {"318": 5}


@pytest.mark.parametrize("form", ["export", "export_json"])
async def test_an_export_restores_visits_and_preferences_and_uncovers_nothing(embedded, form):
    async with embedded(catalog=OLD, share="none") as api:
        await visit(api, "50")
        await api.rate("up", Rating(4))
        await api.patch_preferences(PreferencesPatch(method="ridge"))
        saved, preferences = await getattr(api, form)(), await api.preferences()
        saved = saved if form == "export" else msgspec.json.encode(saved)
    async with embedded("fresh", catalog=CATALOG) as fresh:
        await fresh.import_file(ImportQuery(), saved)
        assert await shared(fresh) == {}
        assert await fresh.preferences() == preferences
        assert {m.item: m.value for m in (await fresh.marks()).marks} == {"up": 4, "260": 2}
    async with embedded("used") as used:
        await used.add_events(Events([Visit("secret", 1e9)]))
        await used.import_file(ImportQuery(), saved)
        assert not (await used.preferences()).share_interest


async def test_values_that_no_request_could_carry_are_refused_from_python_too(embedded):
    async with embedded() as api:
        for value in (8, 0, float("nan")):
            with pytest.raises(InputError, match="'2'"):
                await api.patch_ratings(RatingsPatch({"1": 4, "2": value}))
        with pytest.raises(InputError, match="seconds"):
            await api.add_events(Events([Visit("1", 1e9, seconds=-1)]))
        with pytest.raises(InputError, match="magic"):
            await api.patch_preferences(PreferencesPatch(method="magic"))
    with pytest.raises(InputError, match="nobody"):
        await embedded(share="nobody").__aenter__()
    async with embedded() as api:
        assert (await api.marks()).marks == []


async def test_stopping_does_not_wait_for_a_change_that_is_still_being_planned(embedded):
    begun, stopped = threading.Event(), threading.Event()

    def plan(_):
        begun.set()
        stopped.wait(10)
        return Edit({"late": Mark("late", 4)})

    async with embedded() as api:
        editing = asyncio.create_task(api.peer.edit(plan))
        await until(begun.is_set)
    stopped.set()
    with pytest.raises(StorageError, match="stopped"):
        await editing
    async with embedded() as api:
        assert (await api.ratings()).ratings == {}


async def test_two_who_ask_at_once_get_the_same_invite(embedded):
    async with embedded() as api:
        first, second = await asyncio.gather(api.invite(), api.invite())
        assert first.invite == second.invite


async def test_of_two_founders_of_an_open_swarm_the_invites_wins(embedded):
    async with embedded(open="club", catalog=OLD) as api:
        await api.rate("50", Rating(5))
    async with (
        embedded("first", open="club", catalog=CATALOG) as first,
        embedded(buddy=first) as api,
    ):
        await until(lambda: len(api.peer.owner.shelf("films").catalog) == len(CATALOG))
        assert (await api.ratings()).ratings == {"260": 5}
        assert not api.peer.node.is_founder


@pytest.mark.parametrize("calls", [True, False])
async def test_a_peer_known_only_to_a_mailbox_must_leave_before_it_changes_swarms(embedded, calls):
    async with (
        embedded("a") as called,
        embedded("b", called, advertise="127.0.0.1:1") as caller,
    ):
        owner, mailbox = (caller, called) if calls else (called, caller)
        await owner.rate("1", Rating(4))
        await until(lambda: mailbox.peer.node.cache())
        await until(lambda: caller.peer.node.reach.outgoing)
    with pytest.raises(InputError, match="swarmix leave"):
        await embedded("b" if calls else "a", open="other").__aenter__()


@pytest.mark.parametrize("meanwhile", [{}, {"share": "none"}])
async def test_a_leave_that_took_two_tries_restores_the_owners_choice(embedded, meanwhile):
    async with embedded() as api:
        await api.rate("1", Rating(4))
        async with embedded("friend", api) as friend:
            await until(lambda: friend.peer.node.cache())
        assert not (await api.leave()).left
    async with embedded() as api, embedded("friend") as friend:
        await api.patch_preferences(PreferencesPatch(**meanwhile))
        async with asyncio.timeout(20):
            while not (await api.leave()).left:
                await asyncio.sleep(0.01)
    async with embedded() as api:
        assert (await api.preferences()).share == meanwhile.get("share", "all")


async def test_a_farewell_waits_its_turn_behind_an_exchange_with_the_only_friend(embedded):
    async with embedded() as friend, embedded("leaver", friend) as api:
        await api.rate("1", Rating(4))
        await until(lambda: friend.peer.node.cache())
        assert api.gossiper.cycle()
        assert (await api.leave()).told == 1


async def test_an_edition_that_cannot_be_read_shows_in_the_status(embedded):
    async with embedded() as api, embedded("friend", api) as friend:
        api.peer.node.anti_entropy.absorb([api.peer.editions.sign("films", b"a later form", 0)])
        await until(lambda: friend.peer.problems)
        assert "Upgrade" in (await friend.status()).problem
        await api.peer.publish(Content(OLD, None))
        await until(lambda: not friend.peer.problems)
        assert (await friend.status()).catalog == len(OLD)
