"""A cluster's folder: what it was made from, its lock, and the list of its running peers."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import msgspec

from bootstrap.cluster.host import peer_folder
from bootstrap.data.dataset import Dataset
from peer.errors import InputError, StorageError
from peer.gossip.settings import Protocol, Settings
from peer.store.home import locked, write_whole

LOG = "peers.log"


class Recipe(msgspec.Struct, frozen=True, kw_only=True):
    """What the peers were given. It cannot change while they hold it."""

    data: str
    fingerprint: str
    peers: int
    seed: int
    hide_one: bool
    settings: Settings

    @classmethod
    def of(
        cls,
        data: Dataset,
        peers: int | None = None,
        seed: int = 0,
        hide_one: bool = False,
        protocol: Protocol | None = None,
        **settings: Any,
    ) -> Recipe:
        digest = hashlib.sha256(msgspec.json.encode([data.users, data.items]))
        for array in (data.indptr, data.columns, data.values):
            digest.update(array.tobytes())
        return cls(
            data=data.name,
            fingerprint=digest.hexdigest(),
            peers=min(peers or len(data.users), len(data.users)),
            seed=seed,
            hide_one=hide_one,
            settings=Settings.of(protocol, **settings),
        )

    @property
    def options(self) -> dict[str, Any]:
        own = {"peers": self.peers, "seed": self.seed, "hide_one": self.hide_one}
        return own | asdict(self.settings)


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path.expanduser().absolute()
        self.listing = self.path / "cluster.json"
        self.log = self.path / LOG
        self._recipe = self.path / "recipe.json"
        self._seeded = self.path / "seeded"

    @property
    def has_peers(self) -> bool:
        """Those of a Dask worker are kept there, and only while they run."""
        return peer_folder(self.path, 0).exists()

    def recipe(self, data: Dataset, **options: Any) -> Recipe:
        """The recipe that these options ask for. One that is None stays as it was last time."""
        given = {name: value for name, value in options.items() if value is not None}
        if not self._recipe.exists():
            return Recipe.of(data, **given)
        try:
            before = msgspec.json.decode(self._recipe.read_bytes(), type=Recipe)
        except msgspec.DecodeError as error:
            raise StorageError(f"{self._recipe} is damaged. Use another --dir.") from error
        now = Recipe.of(data, given.get("peers"))
        if now.fingerprint != before.fingerprint:
            raise InputError(
                f"The cluster in {self.path} was made from other ratings ({before.data})."
                " Give the same --data, or another --dir."
            )
        for name, value in given.items():
            if (now.peers if name == "peers" else value) != (was := before.options[name]):
                flag = "--" + name.replace("_", "-")
                made = f"without {flag}" if was is False else f"with {flag} {was}"
                raise InputError(
                    f"The cluster in {self.path} was made {made}."
                    " Leave that option out to resume it, or use another --dir."
                )
        return before

    @contextmanager
    def claimed(self, recipe: Recipe) -> Iterator[int]:
        """Hold the folder, by the descriptor that this gives."""
        self.path.mkdir(parents=True, exist_ok=True)
        with locked(self.path, f"A cluster is already running in {self.path}.") as lock:
            self.listing.unlink(missing_ok=True)
            self.log.write_bytes(b"")
            _write(self._recipe, recipe)
            yield lock

    def is_seeded(self, number: int) -> bool:
        """Whether a peer has had its ratings. From then on they are its owner's to edit."""
        return self._seeded.exists() and peer_folder(self.path, number).exists()

    @contextmanager
    def announced(self, listing: object) -> Iterator[None]:
        if self.has_peers:
            self._seeded.touch()
        _write(self.listing, listing)
        try:
            yield
        finally:
            self.listing.unlink(missing_ok=True)


def _write(path: Path, value: object) -> None:
    write_whole(path, msgspec.json.format(msgspec.json.encode(value)) + b"\n", 0o666)
