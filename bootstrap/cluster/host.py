"""A host runs a share of a cluster's peers. It is this machine, or a Dask worker."""

from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

import msgspec

from peer.errors import SwarmixError
from peer.service.options import Options

if TYPE_CHECKING:
    from bootstrap.cluster.folder import Folder

ANY_PORT = "127.0.0.1:0"
GRACE_SECONDS = 10  # for a peer to store its cache, while all the others do the same


def peer_folder(cluster: Path, number: int) -> Path:
    return cluster / "peers" / str(number)


class NoAnswerError(SwarmixError):
    """A peer is gone, or refused a request."""


class Room(NamedTuple):
    """What a host has for peers."""

    memory: float  # in bytes
    cores: float


class Order(msgspec.Struct, tag=True):
    """To start a peer."""

    number: int
    options: Options


class Report(msgspec.Struct, tag=True, omit_defaults=True):
    """How a peer's start went."""

    number: int
    pid: int = 0
    id: str = ""
    address: str = ""
    api: str = ""
    token: str = ""
    problem: str = ""


class Request(msgspec.Struct, tag=True):
    """To a peer's API. Its host adds the token."""

    number: int
    verb: str
    path: str  # with the query, as it is sent
    headers: dict[str, str]
    body: bytes
    patience: float  # seconds


class Answer(msgspec.Struct, tag=True):
    status: int
    headers: dict[str, str]
    body: bytes


class Peers(Protocol):
    """A host's peers, while they run."""

    async def start(self, order: Order) -> Report:
        """The report's API and token are for the caller's machine."""

    async def request(self, request: Request) -> Answer:
        """Raises NoAnswerError."""

    async def open_gate(self) -> None:
        """Let gossip begin."""


class Host(Protocol):
    worker: str | None  # its address in Dask
    room: Room
    is_lost: bool

    def running(self, folder: Folder, lock: int) -> AbstractAsyncContextManager[Peers]:
        """No peer outlives the block, or the launcher. `lock` is the descriptor of the folder's."""
