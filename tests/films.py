"""A small catalog in MovieLens's spelling, for the tests of matching and importing."""

from peer.items.catalog import Catalog
from peer.items.described import Described
from peer.items.naming import describe
from peer.ratings import merging
from peer.ratings.edit import under
from peer.ratings.marks import Mark
from peer.ratings.owner import Owner

_FILMS = """\
1|Toy Story (1995)|imdb:tt0114709 tmdb:862
6|Heat (1995)|
32|Twelve Monkeys (a.k.a. 12 Monkeys) (1995)|imdb:tt0114746 tmdb:63
47|Seven (a.k.a. Se7en) (1995)|
50|Usual Suspects, The (1995)|imdb:tt0114814
260|Star Wars: Episode IV - A New Hope (1977)|imdb:tt0076759
296|Pulp Fiction (1994)|
318|Shawshank Redemption, The (1994)|imdb:tt0111161
541|Blade Runner (1982)|
593|Silence of the Lambs, The (1991)|imdb:tt0102926
838|Emma (1996)|imdb:tt0116191
858|Godfather, The (1972)|imdb:tt0068646
1196|Star Wars: Episode V - The Empire Strikes Back (1980)|
1200|Aliens (1986)|imdb:tt0090605
1210|Star Wars: Episode VI - Return of the Jedi (1983)|
1214|Alien (1979)|
2021|Dune (1984)|
2571|Matrix, The (1999)|imdb:tt0133093
2959|Fight Club (1999)|
4973|Amelie (Fabuleux destin d'Amélie Poulain, Le) (2001)|
5618|Spirited Away (Sen to Chihiro no kamikakushi) (2001)|
6016|City of God (Cidade de Deus) (2002)|imdb:tt0317248
6365|Matrix Reloaded, The (2003)|
7842|Dune (2000)|
26958|Emma (1996)|imdb:tt0118308
79132|Inception (2010)|imdb:tt1375666
90001|Heat, The (2013)|
90002|Dracula (1931)|
90003|300 (2007)|"""

CATALOG = Catalog(
    Described(item, title, tuple(aliases.split()))
    for item, title, aliases in (line.split("|") for line in _FILMS.splitlines())
)


def outside_mark(title, value, *aliases, **fields):
    item, title, aliases, *_ = describe(title, aliases)
    return Mark(item, value, title=title, aliases=aliases, **fields)


def by_item(*marks):
    return {mark.item: mark for mark in marks}


def applied(marks, changes):
    return {item: mark for item, mark in (marks | changes).items() if mark}


def reconcile(marks, catalog):
    """What a catalog's arrival changes."""
    return under(Owner(marks), "films", catalog).changes


def settle(marks, item, chosen, catalog):
    return merging.settle(Owner(marks, catalogs={"films": catalog}), item, chosen).edit.changes


def values(marks):
    return {item: mark.value for item, mark in marks.items()}
