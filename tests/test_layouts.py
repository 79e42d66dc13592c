"""From a file's bytes to a reading. Every layout has a sample here, and passes the same suite."""

import csv
import io
import json
import re
import zipfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from peer import limits
from peer.errors import InputError
from peer.imports import formats
from peer.imports.layouts import LAYOUTS
from peer.imports.reading import File, Options
from peer.ratings.owner import Owner

EXPORTS = Path(__file__).parent / "exports"
PLAYS = {
    ("music", "Pike & Perch", 1, 1646209800, 1646209800),
    ("music", "Ada Reed", 2, 1647289800, 1647290100),
}
# For each mark, the earliest first: domain, title, stars or state, day.
SAMPLES = {
    "criticker.csv": [
        "series Salt Marsh (2021) 0.5 2021-11-14",
        "films Léon (1994) 4.1 2022-03-09",
        "games Alien (2014) 5 2022-04-01",
    ],
    "goodreads.csv": [
        "books Dracula seen 2023-04-24",
        "books Emma want 2023-04-25",
        "books Middlemarch 5 2024-10-10",
    ],
    "imdb-2017.csv": [
        "films The Godfather (1972) 5 2017-03-04",
        "films Star Wars (1977) 3.5 2017-03-12",
    ],
    "imdb-italian.csv": [
        "films The Shawshank Redemption (1994) 5 2025-05-01",
        "films Dune: Part One (2021) 4 2025-05-02",
    ],
    "imdb-resaved.csv": [
        "films Inception (2010) 4.5 2020-07-08",
        "films Aliens (1986) 0.5 2020-07-23",
    ],
    "lastfm.csv": PLAYS,
    "lastfm-bare.csv": PLAYS,
    "lastfm-dated.csv": PLAYS,
    "letterboxd-diary.csv": [
        "films Blade Runner (1982) 5 2024-01-31",
        "films Fight Club (1999) seen 2024-02-03",
    ],
    "letterboxd-ratings.csv": [
        "films The Matrix (1999) 4.5 2024-01-05",
        "films Amélie (2001) 4 2024-01-06",
        "films Se7en (1995) 3.5 2024-01-07",
        "films Spirited Away (2001) 5 2024-01-08",
        "films Alien (1979) 0.5 2024-01-09",
        "films Star Wars (1977) 5 2024-01-10",
        "films The Empire Strikes Back (1980) 4.5 2024-01-11",
        "films Return of the Jedi (1983) 3 2024-01-12",
        "films Dune (2021) 4 2024-03-02",
        "films An Unreleased Short 3 2024-03-03",
    ],
    "letterboxd-watched.csv": [
        "films Pulp Fiction (1994) seen 2024-02-03",
        "films The Usual Suspects (1995) seen 2024-02-04",
    ],
    "letterboxd-own-watchlist.csv": ["films Heat (1995) want"],
    "letterboxd.rss": [
        "films Toy Story (1995) seen 2024-06-03",
        "films Alien (1979) 3.5 2024-06-14",
    ],
    "movielens-ratings.csv": [
        "films Toy Story (1995) 4",
        "films The Silence of the Lambs (1991) 2.5",
    ],
    "netflix.csv": [
        "films Heat seen 2022-03-02",
        "films John Wick: Chapter 2 seen 2022-03-02",
        "series Salt Marsh seen 2022-03-14",
    ],
    "rateyourmusic.csv": [
        "albums Heat (1995) 3.5",
        "albums Heat (1995) 1.5",
        "albums Frost (2001) want",
    ],
    "simkl.csv": [
        "films Aliens (1986) 3.5 2021-04-02",
        "series Salt Marsh (2021) seen 2021-04-19",
        "films Inception (2010) want",
    ],
    "spotify.json": PLAYS,
    "spotify-extended.json": PLAYS,
    "storygraph.csv": ["books Germinal 3.75 2022-02-20", "books Persuasion want 2022-03-15"],
    "tmdb.csv": ["films The Matrix (1999) 1.5 2023-05-17", "series Salt Marsh (2021) 5 2023-05-18"],
    "trakt-ratings.json": [
        "films City of God (2002) 4.5 2025-01-04",
        "films Twelve Monkeys (1995) 3 2025-01-05",
    ],
}
TABLES = [name for name in SAMPLES if name.endswith(".csv")]
DIARY = "Name,Year,Letterboxd URI,Rating,Watched Date\n"
LISTED = "Date,Name,Year,Letterboxd URI\n2024-03-01,Arrival,2016,https://boxd.it/a\n"


def read(data, name="file", **options):
    data = data.encode() if isinstance(data, str) else data
    return formats.read([File(name, data)], Options(**options), Owner())


def sample(name, data=None):
    options = {"scale": (0, 100)} if name == "criticker.csv" else {}
    return read((EXPORTS / name).read_bytes() if data is None else data, name, **options)


def said(reading):
    if reading.plays:
        return {(p.domain, p.known.title, p.count, p.first, p.last) for p in reading.plays}
    return [
        f"{m.domain} {m.title} {f'{m.value:g}' if m.value else m.state} {m.date or ''}".strip()
        for m in reading.marks
    ]


def zipped(files):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return out.getvalue()


def test_every_layout_has_a_sample(monkeypatch):
    used, read_part = [], formats.read_part
    monkeypatch.setattr(formats, "read_part", lambda *a: used.append(a[1]) or read_part(*a))
    for name in SAMPLES:
        assert name.startswith(sample(name).format)
    assert [layout for layout in LAYOUTS if layout not in used] == []


@pytest.mark.parametrize("name", SAMPLES)
def test_a_sample_is_read_alone_and_twice_in_a_zip(name):
    assert said(sample(name)) == SAMPLES[name]
    data = (EXPORTS / name).read_bytes()
    assert said(sample(name, zipped({name: data, f"copy/{name}": data}))) == SAMPLES[name]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", TABLES)
def test_a_sample_that_a_spreadsheet_saved_again(name, encoding):
    rows = list(csv.reader(io.StringIO((EXPORTS / name).read_text()), skipinitialspace=True))
    if name != "lastfm-bare.csv":
        rows[0] = [cell.upper() for cell in rows[0]]
    out = io.StringIO()
    writer = csv.writer(out, delimiter=";")
    for row in [["My list"] + [""] * (len(rows[0]) - 1), [], *rows, [""] * len(rows[0])]:
        writer.writerow(re.sub(r"^(\d+)\.(\d+)$", r"\1,\2", cell) for cell in row)
    assert sample(name, out.getvalue().encode(encoding)).marks == sample(name).marks
    assert said(sample(name, out.getvalue().encode(encoding))) == SAMPLES[name]


@pytest.mark.parametrize("name", SAMPLES)
@settings(max_examples=15, deadline=None)
@given(st.data())
def test_a_damaged_sample_is_read_or_refused(name, data):
    pieces = re.split(r'([,"<>\n])', (EXPORTS / name).read_text())
    odd = st.sampled_from(["", "0", "-1", "1e99", "9" * 400, "null", "[]", "\x07", "0001-01-01"])
    for at in data.draw(st.lists(st.integers(0, len(pieces) - 1), min_size=1, max_size=4)):
        pieces[at] = data.draw(odd)
    with suppress(InputError):
        marks = sample(name, "".join(pieces)).marks
        assert all((mark.state == "rated") == (mark.value is not None) for mark in marks)


def test_ids_genres_and_creators():
    film, series = sample("tmdb.csv").marks
    assert "tmdb:603" in film.aliases and series.item == "series:tmdb:603"
    assert sample("imdb-resaved.csv").marks[0].genres == ("Action", "Sci-Fi")
    assert [m.creator for m in sample("rateyourmusic.csv").marks[:2]] == [
        "Pike & Perch",
        "Ada Reed",
    ]
    assert "book:germinal:emilezola" in sample("storygraph.csv").marks[0].aliases
    assert [(row.line, row.reason) for row in sample("tmdb.csv").skipped] == [
        (4, "it is an episode")
    ]


@pytest.mark.parametrize(
    ("domain", "kinds"),
    [
        (
            "films",
            "Movie|tvMovie|TV Special|Short|Video|Spielfilm|Téléfilm|Película|Cortometraggio",
        ),
        ("series", "TV Series|tvMiniSeries|Fernsehserie|Mini serie TV|Série télévisée"),
        ("games", "Video Game|videoGame|Videospiel|Jeu vidéo|Videogioco|Videojuego"),
        ("podcasts", "Podcast Series"),
        (None, "TV Episode|Épisode télévisé|Fernsehepisode|Podcast Episode|Hologram"),
    ],
)
def test_imdbs_kinds(domain, kinds):
    for kind in kinds.split("|"):
        marks = read(f"Const,Your Rating,Title,Title Type\ntt1,8,Heat,{kind}\n").marks
        assert [mark.domain for mark in marks] == ([domain] if domain else []), kind


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("Star Wars: Episode VIII: The Last Jedi", None),
        ("The Twilight Saga: Breaking Dawn: Part 1", None),
        ("Kill Bill: Vol. 1", None),
        ("Star Trek: Voyager: Season 3: Warlord", "Star Trek: Voyager"),
        ("Salt Marsh: Limited Series: Low Water", "Salt Marsh"),
        ("Salt Marsh: Salt Marsh 2: Chapter One: Mud", "Salt Marsh"),
        ("Salt Marsh: Staffel 2: Ebbe", "Salt Marsh"),
        ("Salt Marsh: Episode 4", "Salt Marsh"),
    ],
)
def test_netflixs_series(title, expected):
    [mark] = read(f"Title,Date\n{title},2022-01-01\n").marks
    assert (mark.domain, mark.title) == (("series", expected) if expected else ("films", title))


@pytest.mark.parametrize(
    ("days", "expected"),
    [("111234", ["series"]), ("123456", ["films"] * 6), ("11123", ["films"] * 5)],
)
def test_netflixs_series_with_one_season_is_told_from_a_saga(days, expected):
    rows = [f"Salt Marsh: Tide {n},2022-01-0{day}\n" for n, day in enumerate(days)]
    assert [mark.domain for mark in read("".join(["Title,Date\n", *rows])).marks] == expected


def test_a_date_in_doubt_costs_the_date_and_never_the_rating():
    table = "title,rating,date\nHeat,4,1/2/2024\nAlien,3,soon\n"
    assert said(read(table)) == ["films Heat 4", "films Alien 3"]
    assert re.search(r"2 rows .* line 2, .* day or the month", read(table).notes[0])
    assert said(read(table + "Up,5,1/25/2024\n"))[0] == "films Heat 4 2024-01-02"
    assert "films Heat 4" in said(read(table + "Up,5,1/25/2024\nUs,5,25/1/2024\n"))


def test_a_list_without_ratings_is_told_by_its_name_or_asked_about():
    assert said(read(LISTED, "watched/watchlist.csv")) == ["films Arrival (2016) want 2024-03-01"]
    assert read(LISTED, "watchlist/watched.csv").marks[0].state == "seen"
    assert read(LISTED, "to-see.csv", unrated="want").marks[0].state == "want"
    for name in ("to-see.csv", "unwatched.csv", "not watched.csv"):
        with pytest.raises(InputError, match="--as seen, or --as want"):
            read(LISTED, name)


def test_a_sites_header_wins_over_a_plain_one_above_it():
    own_list = (EXPORTS / "letterboxd-own-watchlist.csv").read_text()
    assert said(read(own_list, unrated="seen")) == ["films Heat (1995) seen"]


def test_letterboxds_ratings_win_and_take_the_diarys_day():
    rated = (
        "Date,Name,Year,Letterboxd URI,Rating\n2024-01-05,Blade Runner,1982,https://boxd.it/b,2\n"
    )
    files = {
        "ratings.csv": rated.replace("2024-01-05", "2024-05-05"),
        "diary.csv": (EXPORTS / "letterboxd-diary.csv").read_text(),
        "watchlist.csv": LISTED,
        "profile.csv": "Date Joined,Username\n2020-01-01,someone\n",
        "likes/films.csv": LISTED.replace("Arrival", "Liked"),
        "deleted/diary.csv": rated.replace("Blade Runner", "Deleted"),
    }
    reading = read(zipped(files))
    assert said(reading) == [
        "films Blade Runner (1982) 2 2024-01-31",
        "films Fight Club (1999) seen 2024-02-03",
        "films Arrival (2016) want 2024-03-01",
    ]
    assert reading.marks[0].changed == "2024-05-05"
    assert [note.split()[2] for note in reading.notes] == ["profile.csv"]
    assert (
        read(zipped({"export.zip": zipped(dict(reversed(files.items())))})).marks == reading.marks
    )


def test_trakts_zip_of_pages():
    def page(kind, title, number, **fields):
        return json.dumps([{kind: {"title": title, "ids": {"tmdb": number}}, **fields}])

    day = "2025-01-0{}T16:00:00.000Z".format
    files = {
        "ratings-movies-1.json": page("movie", "Heat", 1, rating=8, rated_at=day(2)),
        "ratings-movies-2.json": page("movie", "Alien", 2, rating=10, rated_at=day(1)),
        "ratings-shows.json": page("show", "Heat", 1, rating=2, rated_at=day(3), type="show"),
        "ratings-seasons.json": page("show", "Heat", 1, rating=9, rated_at=day(8), type="season"),
        "watched-history-1.json": page("show", "Salt Marsh", 3, watched_at=day(4), type="episode"),
        "watched-movies.json": page("movie", "Heat", 1, last_watched_at=day(9)),
        "lists-watchlist.json": page("movie", "Up", 4, listed_at=day(5)),
        "lists-list-7-ferry.json": page("movie", "Us", 5, listed_at=day(5)),
        "collection-movies.json": page("movie", "It", 6, collected_at=day(5)),
        "user-profile.json": '{"username": "someone"}',
        "hidden-calendar.json": "[]",
    }
    assert said(read(zipped(files))) == [
        "films Alien 5 2025-01-01",
        "films Heat 4 2025-01-02",
        "series Heat 1 2025-01-03",
        "series Salt Marsh seen 2025-01-04",
        "films Up want 2025-01-05",
    ]
    with pytest.raises(InputError, match=r"ratings-movies-2\.json is damaged"):
        read(zipped(files | {"ratings-movies-2.json": files["ratings-movies-2.json"][:-9]}))


def test_both_of_spotifys_histories_count_a_play_once():
    names = "spotify.json", "spotify-extended.json"
    reading = read(zipped({name: (EXPORTS / name).read_bytes() for name in names}))
    assert said(reading) == PLAYS
    assert any("less than 30 seconds: 1" in note for note in reading.notes)


@pytest.mark.parametrize(
    ("table", "options", "expected"),
    [
        ("book,rating\nDune,5\n", {}, "books Dune 5"),
        ("Title,Author,Series,Rating\nDune,Frank Herbert,Dune,5\n", {}, "books Dune 5"),
        ("Artist,Title,Rating\nAda Reed,Heat,4\n", {}, "albums Heat 4"),
        ("artist,rating\nAda Reed,4\n", {}, "music Ada Reed 4"),
        ("title,type,rating\nHeat,TV series,4\n", {}, "series Heat 4"),
        ("title,type,rating\nHeat,DVD,4\n", {}, "films Heat 4"),
        ("title,domain,rating\nMerlot,wines,4\n", {}, "wines Merlot 4"),
        ("title,rating\nHeat,4\n", {"domain": "games"}, "games Heat 4"),
        ("title,rating,IMDb rating,Rating date\nHeat,4,8.3,2020\n", {}, "films Heat 4"),
        ("title,rating,my rating\nHeat,4,2\n", {"columns": "rating=My Rating"}, "films Heat 2"),
        ('Werk,"Note, 1-5"\nHeat,2\n', {"columns": "title=werk,rating=Note, 1-5"}, "films Heat 2"),
        (
            "title,year,rating,date\nHeat,1.995,4,45322\nTotal,,40,\n",
            {},
            "films Heat (1995) 4 2024-01-31",
        ),
        ("title\nHeat\n", {"unrated": "want"}, "films Heat want"),
    ],
)
def test_plain_tables(table, options, expected):
    assert said(read(table, **options)) == [expected]


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        ("Date,Amount\n2024-01-01,3.50\n", {}, "Date, Amount, and none .* --columns title=NAME"),
        ("2024-01-01,3.50\n2024-01-02,4\n", {}, "no header"),
        ("year,rating\n1995,4.5\n", {}, "none is named as a title"),
        ("name,score\nAda,4\n", {}, "do not show that they hold ratings"),
        ("Title,Date,Pages\nEmma,2024-01-01,400\n", {}, "none is named as the rating"),
        ("title,rating\n", {}, "no rows"),
        ("Title,Rating,My Rating\nHeat,4,2\n", {}, r"\(Rating, My Rating\).*--columns rating="),
        ("title,rating,Personal score\nHeat,4,2\n", {}, "could be the rating"),
        ("title,rating,rating\nHeat,4,2\n", {}, "two columns named 'rating'"),
        ("book,film,rating\nEmma,Clueless,4\n", {}, "could be the title"),
        ("title,rating\nHeat,4\n", {"columns": "rating=mark"}, "no column 'mark'"),
        ("title,rating\nHeat,4\n", {"columns": "stars"}, "does not name a column"),
        ("title,rating\nHeat,4\nUp,45\nUs,3\n", {}, "line 3: 45 looks like a typo.*correct it$"),
        ("title,rating\nHeat,4\nUp,9\nUs,7\n", {}, "line 3: .*5: give --scale"),
        ((EXPORTS / "criticker.csv").read_text(), {}, "picks a scale"),
        ((EXPORTS / "tmdb.csv").read_text(), {"scale": (1, 10)}, "leave out --scale"),
        ((EXPORTS / "tmdb.csv").read_text(), {"domain": "books"}, "holds films, series"),
        ('[{"title": "Heat", "rating": 4}]', {}, r"fields \(title, rating\)"),
        ('<?xml version="1.0"?><Library/>', {}, "XML"),
        ('<?xml version="1.0"?><!DOCTYPE rss [<!ENTITY a "b">]><rss/>', {}, "entities"),
        (DIARY + "Up,,,5,soon\nUp,,,3,2024-01-01\n", {}, "line 2: 'soon' is not a date"),
        ("<rss><channel><item/></channel></rss>", {}, "no known format"),
        ("utc_time,artist,track\n1/2/2024 10:00,Gull,Cry\n", {}, "line 2: .* day or the month"),
        (zipped({"[Content_Types].xml": "", "xl/workbook.xml": ""}), {}, "save it as CSV"),
        (zipped({"a.txt": "hello", "b.txt": ""}), {}, "nothing to import.*b.txt is empty"),
        ("title,rating\n" + "\n" * 400_001, {}, "more than 400,000 lines"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_refusals_name_the_cause(data, options, cause):
    with pytest.raises(InputError, match=cause):
        read(data, **options)


@pytest.mark.parametrize("limit", ["MAX_UNPACKED_FILE_BYTES", "MAX_UNPACKED_BYTES"])
def test_a_zip_that_unpacks_too_large_is_refused(monkeypatch, limit):
    monkeypatch.setattr(limits, limit, limits.MIB)
    with pytest.raises(InputError, match="larger than 1 MiB"):
        read(zipped({"inner.zip": zipped({"ratings.csv": bytes(limits.MIB + 1)})}))
