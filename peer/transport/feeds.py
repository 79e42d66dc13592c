"""Fetches a public feed: the only request that a peer makes outside its swarm."""

import asyncio
from typing import NamedTuple

import aiohttp
from aiohttp.http import HttpProcessingError
from yarl import URL

from peer import limits
from peer.errors import InputError
from peer.transport.dialler import tls

SECONDS = 20.0  # for the whole of a fetch
_MAX_REDIRECTS = 3
_MAX_LENGTH = 500  # of an address, and of a validator that is kept
_LETTERBOXD = "letterboxd.com"
_REDIRECTS = 301, 302, 303, 307, 308
_MAY_PASS = 403, 408, 429  # besides the 5xx; a site's shield against robots says 403


class FetchError(InputError):
    def __init__(self, cause: str, *, may_pass: bool = False, retry_after: float = 0) -> None:
        super().__init__(cause)
        self.may_pass = may_pass
        self.retry_after = retry_after  # in seconds


class Fetched(NamedTuple):
    body: bytes | None  # None if it has not changed
    conditions: dict[str, str]  # the headers that ask next time whether it has


def addresses(given: str) -> list[str]:
    """Where the feed may be, given its own address or that of a member's profile."""
    try:
        url = URL(given if "://" in given else f"https://{given}").with_fragment(None)
        host, parts = url.host, [part for part in url.parts[1:] if part]
    except ValueError:
        host = None
    is_plain = len(given) <= _MAX_LENGTH and given.isprintable() and " " not in given
    if not host or not is_plain or url.scheme not in ("http", "https") or "@" in url.raw_authority:
        raise _not_an_address(given)
    if host.removeprefix("www.") == _LETTERBOXD:
        if not parts or parts[0] in ("film", "films"):
            raise _not_an_address(given)
        return [str(URL(f"https://{_LETTERBOXD}") / parts[0].lower() / "rss/")]
    if "://" not in given:
        raise _not_an_address(given)
    may_be_profile = len(parts) == 1 and "." not in parts[0] and parts[0] != "rss"
    return [str(url), str(url / "rss/")] if may_be_profile else [str(url)]


def _not_an_address(given: str) -> InputError:
    return InputError(
        f"{given[:80]!r} is not the address of a member's profile or feed, such as"
        f" https://{_LETTERBOXD}/NAME/"
    )


async def fetch(address: str, conditions: dict[str, str]) -> Fetched:
    """It sends no cookie, and follows a redirect only on the same host."""
    headers = {"User-Agent": "Swarmix", "Accept-Encoding": "identity", **conditions}
    url = URL(address)
    try:
        async with (
            asyncio.timeout(SECONDS),
            aiohttp.ClientSession(
                headers=headers, cookie_jar=aiohttp.DummyCookieJar(), auto_decompress=False
            ) as session,
        ):
            for _ in range(_MAX_REDIRECTS + 1):
                async with session.get(url, allow_redirects=False, ssl=tls()) as response:
                    if response.status not in _REDIRECTS:
                        return await _read(response, conditions)
                    url = _redirected(url, response.headers.get("Location", ""))
    except TimeoutError:
        raise FetchError(f"it did not answer in {SECONDS:g} seconds", may_pass=True) from None
    except aiohttp.ClientSSLError:
        raise FetchError("its certificate was refused", may_pass=True) from None
    except aiohttp.ClientError, HttpProcessingError, OSError, ValueError:
        raise FetchError("it cannot be reached, or broke off", may_pass=True) from None
    raise FetchError("it redirects without end")


def _redirected(url: URL, location: str) -> URL:
    target = url.join(URL(location))
    to_https = (target.scheme, target.host, target.port) == ("https", url.host, 443)
    if target.origin() != url.origin() and not to_https:
        raise FetchError("it redirects to another site")
    return target


async def _read(response: aiohttp.ClientResponse, conditions: dict[str, str]) -> Fetched:
    status = response.status
    if status == 304 and conditions:
        return Fetched(None, conditions)
    if status != 200:
        wait = response.headers.get("Retry-After", "")
        raise FetchError(
            f"it answers HTTP {status}",
            may_pass=status >= 500 or status in _MAY_PASS,
            retry_after=float(wait) if wait.isdecimal() else 0,
        )
    body = bytearray()
    async for piece in response.content.iter_any():
        body += piece
        if len(body) > limits.MAX_FEED_BYTES:
            raise FetchError(f"it is larger than {limits.MAX_FEED_BYTES // limits.MIB} MiB")
    validators = {
        "If-None-Match": response.headers.get("ETag", ""),
        "If-Modified-Since": response.headers.get("Last-Modified", ""),
    }
    return Fetched(bytes(body), {name: v for name, v in validators.items() if _is_plain(v)})


def _is_plain(value: str) -> bool:
    return 0 < len(value) <= _MAX_LENGTH and value.isascii() and value.isprintable()
