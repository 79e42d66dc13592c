import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from peer.errors import InputError
from peer.imports.tables import Row, decode, heading, number, read_rows

ROWS = [["Name", "Year", "Rating"], ["Amélie’s day", "2001", "4.5"], ["Up", "2009", "3"]]


def cells(text):
    return [row.cells for row in read_rows(text.encode(), "t")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("separator", [",", ";", "\t", "|", "::", " , "])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_table_reads_the_same_however_it_was_saved(encoding, separator, end):
    data = end.join(map(separator.join, ROWS)).encode(encoding)
    assert read_rows(data, "t") == [Row(line, row) for line, row in enumerate(ROWS, 1)]


@pytest.mark.parametrize("text", ["1553\tCéU", "760\tLAKE R▲DIO", "8½"])
def test_odd_but_valid_utf8_stays_utf8(text):
    assert decode(text.encode(), "t") == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", []),
        ("1  2 3,5\n 1 3 4,0\n", [["1", "2", "3,5"], ["1", "3", "4,0"]]),
        ("Some film number 7,2020,4\n", [["Some film number 7", "2020", "4"]]),
        (
            "title,rating\n" + "Toy Story 2,4\n" * 3,
            [["title", "rating"], *[["Toy Story 2", "4"]] * 3],
        ),
        ("item rating\n" + "2 4,5\n" * 3, [["item", "rating"], *[["2", "4,5"]] * 3]),
        ("1;2;3,5\n", [["1", "2", "3,5"]]),
        ("sep=;\na,b,c;d\n", [["a,b,c", "d"]]),
        ("1,The Big Old Film\n", [["1", "The Big Old Film"]]),
        ('a , "b, c" , d\n', [["a", "b, c", "d"]]),
        ('1\t"Weird Al" Yankovic\n', [["1", '"Weird Al" Yankovic']]),
        ('1\t"A ""B"""\n', [["1", 'A "B"']]),
    ],
)
def test_separators_and_quotes(text, expected):
    assert cells(text) == expected


def test_rows_know_their_line_past_titles_blanks_and_line_breaks_in_cells():
    rows = read_rows(b'My films\n\n,,\na,"b\nc",d\ne,f,g\n', "t")
    assert rows == [Row(1, ["My films"]), Row(4, ["a", "b\nc", "d"]), Row(6, ["e", "f", "g"])]


def test_a_long_table_loses_nothing_between_blocks():
    rows = [[str(n), f"two\r\nlines {n}"] for n in range(10_000)]
    assert cells("".join(f'{a},"{b}"\r\n' for a, b in rows)) == rows


@given(
    st.lists(st.lists(st.text('ab1é,;"', min_size=1), min_size=3, max_size=3), max_size=5),
    st.sampled_from(",;\t"),
)
def test_what_a_spreadsheet_writes_is_read_back(rows, separator):
    out = io.StringIO(f"sep={separator}\n")
    out.seek(0, io.SEEK_END)
    csv.writer(out, delimiter=separator).writerows(rows)
    assert cells(out.getvalue()) == rows


def test_an_open_quote_is_named_by_its_line():
    with pytest.raises(InputError, match="t, line 2: a quote"):
        cells('a,b\nc,"d\ne,f\n')


def test_a_binary_file_is_refused():
    with pytest.raises(InputError, match="book is not a text table"):
        read_rows(b"PK\x03\x04\x00\x00", "book")


def test_numbers():
    assert [number(text) for text in ("4", " 3,5 ", "-.5", "4.5E+00")] == [4, 3.5, -0.5, 4.5]


@pytest.mark.parametrize("text", ["", "nan", "inf", "1e999", "1_0", "1,234.5", "4 stars"])
def test_not_numbers(text):
    with pytest.raises(ValueError):
        number(text)


def test_headings_compare_by_letters_and_digits():
    assert {heading(text) for text in ("User ID", "user_id", " userId ")} == {"userid"}
