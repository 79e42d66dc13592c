"""What a data set's table of titles gives the catalog."""

import pytest

from bootstrap.data.load import load
from peer.errors import InputError
from peer.items import naming
from peer.items.described import Described


@pytest.fixture
def described(tmp_path):
    def described(text, name="what_they_are.txt", **options):
        (tmp_path / "plays.txt").write_text("user,item\n1,1\n")
        (tmp_path / "people.txt").write_text("User ID,Name\n1,Ann\n")
        (tmp_path / name).write_text(text, "utf-8")
        return load(str(tmp_path), **options).described

    return described


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("movies.dat", "1::Up (2009)::Animation|Comedy\n2::Pi (1998)::\n"),
        ("x.csv", 'id,genres,title\n1,"Animation, Comedy",Up (2009)\n2,(no genres listed),Pi'),
        ("u.item", f"1|Up (2009)||||0|0|0|1|0|1{'|0' * 13}\n2|Pi (1998)||||1{'|0' * 18}\n"),
    ],
)
def test_genres(described, name, text):
    assert [known.genres for known in described(text, name)] == [("Animation", "Comedy"), ()]


def test_a_book_is_known_as_an_import_knows_it(described):
    table = "ID\tISBN\tBook-Title\tBook-Author\n1\t141439580\tEmma (Classics)\tJANE AUSTEN\n"
    (emma,) = described(table, domain="books")
    assert (emma.item, emma.creator) == ("books:1", "JANE AUSTEN")
    assert emma.aliases == ("book:emma:janeausten", "isbn:0141439580")
    assert emma.aliases[0] in naming.describe("Emma", domain="books", creator="Jane Austen").aliases


def test_cut_entities_are_mended_and_a_rare_broken_row_is_told_of(described, capsys):
    rows = ["id\ttitle\tauthor", "1\tSalt &amp\t Pepper\tA &amp; B", "2\tOne\t Two\tC"]
    with pytest.raises(InputError, match="line 3: 4 cells where 3"):
        described("\n".join(rows))
    found = described("\n".join(rows + [f"{n}\tBook\tD" for n in range(3, 200)]))
    assert found[:2] == [
        Described("1", "Salt & Pepper", creator="A & B"),
        Described("3", "Book", creator="D"),
    ]
    assert "(1, the first on line 3)" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("text", "aliases"),
    [
        ("0133093::The Matrix (1999)\n1049413::Up (2009)\n", ("imdb:tt0133093",)),
        ("0000001::The Matrix (1999)\n0000002::Up (2009)\n", ()),
        ("0133093::Soap\n1049413::Brush\n", ()),
    ],
)
def test_imdb_numbers_are_told_from_other_ids(described, text, aliases):
    assert described(text, "movies.dat")[0].aliases == aliases
