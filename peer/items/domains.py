"""Domains: the kinds of item that have neighbours of their own. Items never match across them."""

import re
from typing import Annotated

from msgspec import Meta

from peer.errors import InputError

FILMS = "films"  # the domain of whatever names none
BOOKS = "books"
KNOWN = (FILMS, "series", BOOKS, "music", "albums", "games")

_WORD = r"^[a-z]{1,20}\Z"
Domain = Annotated[str, Meta(pattern=r"^[a-z]{1,20}$(?!\n)")]


def checked(domain: str) -> str:
    if not re.match(_WORD, domain):
        raise InputError(
            f"{domain!r} is not a domain. Give one of {', '.join(KNOWN)}, or another word of up to"
            " 20 lower-case letters."
        )
    return domain


def prefix(domain: str) -> str:
    """What a catalog's ids begin with, so that no two domains have one id: `books:17`."""
    return "" if domain == FILMS else f"{domain}:"
