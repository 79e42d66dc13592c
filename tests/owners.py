"""Shorthands for what an owner asks of a peer that runs inside the test."""

from datetime import date

from peer.service.schema import ImportQuery

LETTERBOXD = "Date,Name,Year,Letterboxd URI,Rating\n"


def today():
    return date.today().isoformat()


async def bring(api, text, **options):
    return await api.import_file(ImportQuery(**options), text.encode())


async def marks(api):
    return {mark.item: mark for mark in (await api.marks()).marks}


async def values(api):
    return (await api.ratings()).ratings


def sent(api):
    """For each domain, the shared items in the owner's order, each with its value and day."""
    listed = {}
    for domain, profile in api.peer.owner.shared.items():
        rows = zip(
            profile.order.tolist(), profile.ratings().items(), profile.days.tolist(), strict=True
        )
        listed[domain] = [(item, value, day, place) for place, (item, value), day in sorted(rows)]
    return listed
