"""An export holds everything, and is whole or refused."""

import csv
import io

import msgspec
import pytest

from peer.errors import InputError
from peer.imports.plan import plan_import
from peer.imports.reading import File, Options
from peer.ratings.export import export
from peer.ratings.interest import Visit
from peer.ratings.marks import Mark
from peer.ratings.owner import Owner, Preferences
from tests.films import by_item, outside_mark

FIRST_HEADER = (
    "item,title,state,rating,private,aliases,candidates,settled,"
    "time,seconds,size,favorite,links_followed,links_offered\r\n"
)
FIRST = (
    f"{FIRST_HEADER}1,Up (2009),rated,4.5,,title:up:2009,,,,,,,,\r\n"
    "goodreads:7,Emma,rated,5.0,True,goodreads:7 book:emma:janeausten,,,,,,,,\r\n"
)
OWNER = Owner(
    by_item(
        outside_mark("Tár (2022)", 4.5, date="2024-01-31", place=2, former=(1.5, 3.0)),
        Mark("x", state="want", domain="games", date="2023-02-01", place=1, changed="2024-03-04"),
        Mark("books:b", 3, private=True, domain="books", genres=("Sci Fi",), creator="=A. B"),
        *(Mark(str(number), 2) for number in range(7)),
    ),
    (Visit("music:title:x", 1.7e9, 1, domain="music", count=1200, first=1.6e9),),
    preferences=Preferences(share_dates=False, unshared=("books", "games")),
)


def restored(data):
    plan = plan_import(File("saved.csv", data), Options(), Owner(), 1.8e9)
    return plan.edit.applied(Owner(), 1.8e9).entered


@pytest.mark.parametrize("write", [export, msgspec.json.encode])
def test_everything_comes_back(write):
    assert restored(write(OWNER.entered)) == OWNER.entered


@pytest.mark.parametrize("owner", [OWNER, Owner()], ids=["full", "empty"])
def test_an_export_is_refused_wherever_it_is_cut(owner):
    data = export(owner.entered).rstrip()
    assert restored(data) == owner.entered
    for length in range(len(data)):
        with pytest.raises(InputError):
            restored(data[:length])


@pytest.mark.parametrize(
    "days", ["31.01.2024 01.02.2023 04.03.2024", "45322 44958 45355"], ids=["local", "serial"]
)
def test_an_export_that_a_spreadsheet_sorted_and_saved_again(days):
    header, *rows = csv.reader(io.StringIO(export(OWNER.entered).decode()))
    local = dict(zip(["2024-01-31", "2023-02-01", "2024-03-04"], days.split(), strict=True))
    local |= {"4.5": "4,5", "True": "TRUE", "False": "FALSE"}
    out = io.StringIO()
    cells = [[local.get(cell, cell) for cell in row] for row in reversed(rows)]
    csv.writer(out, delimiter=";").writerows([header, *cells])
    assert restored(out.getvalue().encode("utf-16")) == OWNER.entered


def test_the_first_releases_export_has_its_books_in_their_domain():
    marks = restored(FIRST.encode()).marks
    assert [(m.item, m.domain, m.private, m.date) for m in marks] == [
        ("1", "films", False, None),
        ("goodreads:7", "books", True, None),
    ]
    assert restored(FIRST_HEADER.encode()).marks == []
    with pytest.raises(InputError, match="cut short"):
        restored(FIRST[: FIRST.index(",True")].encode())


def test_the_first_releases_json_export():
    visit, known = {"item": "b", "time": 5}, ["b", "Emma", ["isbn:9780141439587"]]
    preferences = {"method": None, "share": "none", "share_interest": False}
    saved = {"marks": [], "visits": [visit], "visited": [known], "preferences": preferences}
    entered = restored(msgspec.json.encode(saved))
    assert (entered.visits[0].domain, entered.preferences.share) == ("books", "none")
