"""How a peer is told to run. It remembers what it was told, so a restart needs no flags."""

from pathlib import Path
from typing import Literal

import msgspec
from msgspec.structs import asdict, replace

from peer import limits
from peer.errors import InputError
from peer.gossip.address import Address, is_wildcard
from peer.gossip.settings import Protocol, Settings

LISTEN = "127.0.0.1:7470"
LISTEN_ON_LAN = "0.0.0.0:7470"
API = "127.0.0.1:7471"
_FORGETTABLE = "mailbox", "proxy", "public_url"


class Options(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The options of `swarmix run`. None means: as last time, or else the default."""

    name: str | None = None
    mailbox: str | None = None
    listen: str | None = None
    api: str | None = None
    advertise: str | None = None  # "auto" forgets an earlier one
    proxy: str | None = None
    map_port: bool | None = None
    public_url: str | None = None  # "none" forgets an earlier one, as it does a proxy or mailbox
    interval: float | Literal["auto"] | None = None  # "auto" forgets an earlier one
    protocol: Protocol | None = None
    cache: int | None = None
    neighbors: int | None = None
    similarity: str | None = None
    share: Literal["all", "none"] | None = None
    buddies: tuple[str, ...] = ()  # invites or addresses
    open: str | None = None
    auth: bool = True
    token: str | None = None

    def over(self, earlier: Options) -> Options:
        given = {name: value for name, value in asdict(self).items() if value is not None}
        given |= {name: None for name in _FORGETTABLE if given.get(name) == "none"}
        if given.get("mailbox"):  # a later start may be from another working folder
            given["mailbox"] = str(Path(given["mailbox"]).expanduser().absolute())
        return replace(earlier, **given)

    def remembered(self) -> Options:
        """Not the secrets, nor what has a home of its own, and never a door left open."""
        return replace(self, buddies=(), open=None, share=None, auth=True, token=None)

    @property
    def settings(self) -> Settings:
        return Settings.of(self.protocol, self.cache, self.neighbors, self.similarity)

    @property
    def fixed_interval(self) -> float | None:
        return None if self.interval == "auto" else self.interval

    @property
    def listening(self) -> Address:
        return Address.parse(self.listen or (LISTEN_ON_LAN if self.map_port else LISTEN))

    @property
    def advertised(self) -> Address | None:
        return None if self.advertise in (None, "auto") else Address.parse(self.advertise or "")

    def check(self) -> None:
        for address in (self.listen or LISTEN, self.api or API):
            Address.parse(address)
        if self.advertised and (is_wildcard(self.advertised.host) or not self.advertised.port):
            raise InputError("--advertise needs the host and port at which others can reach you.")
        name = self.name or ""
        if len(name) > limits.MAX_NAME_LENGTH or not name.isprintable():
            raise InputError(f"--name takes up to {limits.MAX_NAME_LENGTH} printable characters.")
        if self.fixed_interval is not None and not 0.001 <= self.fixed_interval <= 86_400:
            raise InputError("--interval must lie between 0.001 and 86400 seconds.")
        if self.token is not None and not all("!" <= letter <= "~" for letter in self.token or " "):
            raise InputError("SWARMIX_API_TOKEN must be printable ASCII, with no spaces.")
