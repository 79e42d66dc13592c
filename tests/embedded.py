"""Peers that run inside the test."""

import asyncio
from contextlib import asynccontextmanager

import pytest

from peer.items.catalog import Catalog
from peer.items.described import Described
from peer.service.daemon import serve
from peer.service.edition import Content
from peer.service.options import Options
from peer.service.schema import (
    Events,
    PreferencesPatch,
    Visit,
)

OLD = Catalog([Described("50", "Star Wars (1977)")])


@pytest.fixture
def embedded(tmp_path):
    @asynccontextmanager
    async def start(name="peer", buddy=None, catalog=None, **options):
        buddies = ((await buddy.invite()).invite,) if buddy else ()
        usual = {"listen": "127.0.0.1:0", "api": "127.0.0.1:0", "interval": 0.02}
        async with serve(tmp_path / name, Options(**usual, buddies=buddies, **options)) as api:
            if catalog:
                await api.peer.publish(Content(catalog, None))
            yield api

    return start


async def until(condition):
    async with asyncio.timeout(20):
        while not condition():
            await asyncio.sleep(0.01)


async def visit(api, *items):
    """Each is worth 2 stars."""
    await api.add_events(Events([Visit(item, 1e9, favorite=True) for item in items]))
    await api.patch_preferences(PreferencesPatch(share_interest=True))


async def shared(api):
    return {item.item: item.value for item in (await api.shared()).items}
