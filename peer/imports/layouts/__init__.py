"""The sites whose files are known. A new one is a module here, and its name in `_SITES`."""

from importlib import import_module

from peer.imports.layout import Layout

_SITES = (
    "criticker",
    "goodreads",
    "imdb",
    "lastfm",
    "letterboxd",
    "movielens",
    "netflix",
    "rateyourmusic",
    "simkl",
    "spotify",
    "storygraph",
    "tmdb",
    "trakt",
)

# Of a site's layouts, the first that fits is taken.
LAYOUTS: list[Layout] = [
    layout for site in _SITES for layout in import_module(f"{__name__}.{site}").LAYOUTS
]
