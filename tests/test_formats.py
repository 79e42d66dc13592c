"""What a released version stored opens whole."""

import asyncio
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from peer.service import daemon
from peer.service.schema import RecommendationQuery


@pytest.mark.parametrize("dump", sorted(Path(__file__).with_name("formats").glob("*.sql")))
async def test_a_stored_peer_opens_with_all_that_it_had(dump, tmp_path):
    with closing(sqlite3.connect(tmp_path / "swarmix.db")) as database:
        database.executescript(dump.read_text())
    # The gate stays shut, since the addresses in the dump belong to no peer of this test.
    async with daemon.serve(tmp_path, gate=asyncio.Event()) as api:
        assert (await api.status()).id == "c4a2351d4cf69407594a9a74a98cc7b8"
        assert (api.peer.node.is_founder, api.peer.node.settings.neighbors) == (True, 7)
        assert {(m.title or m.item, m.state, m.private) for m in (await api.marks()).marks} == {
            ("Alien (1979)", "rated", False),
            ("Dune (2021)", "rated", True),
            ("cats", "not-interested", True),
            ("site", "visited", True),
        }
        assert (await api.ratings()).ratings == {"1": 4.5, "dune": 5}
        assert [item.title for item in (await api.recommendations()).items] == ["Heat (1995)"]
        assert len((await api.recommendations(RecommendationQuery(method="community"))).items) == 2
