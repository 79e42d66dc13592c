"""Phones and other devices that the owner has paired, each with a token of its own."""

import hashlib
import secrets
import time
from contextlib import suppress

import msgspec

from peer.errors import InputError, NotFoundError, StorageError
from peer.gossip.address import Address, HttpsAddress
from peer.service.schema.devices import Device, DeviceList
from peer.store.home import Home, write_whole

MAX_DEVICES = 32
_NOTED_SECONDS = 3600  # how exact the time of last use is


def public_origin(url: str) -> str:
    with suppress(InputError):
        address = Address.parse(url)
        if isinstance(address, HttpsAddress) and address.path == "/":
            return str(address)
    raise InputError(f"--public-url takes https://HOST or https://HOST:PORT, not {url!r}.")


class Devices:
    def __init__(self, home: Home, public_url: str | None, *, auth: bool) -> None:
        """With no public URL, no device is let in."""
        if public_url and not auth:
            raise InputError(
                "--no-auth would open the API to all who reach --public-url. Leave it out, or"
                " add --public-url none."
            )
        self.origin = public_origin(public_url) if public_url else None
        self._file = home.devices
        self._paired: dict[str, Device] = {}  # by a hash of the token, which is stored nowhere
        try:
            self._paired = msgspec.json.decode(self._file.read_bytes(), type=dict[str, Device])
        except FileNotFoundError:
            pass
        except ValueError as error:
            raise StorageError(f"{self._file} is damaged. Delete it, and pair again.") from error

    def pair(self, name: str) -> str:
        """The new device's token."""
        if len(self._paired) >= MAX_DEVICES:
            raise InputError(f"{MAX_DEVICES} devices are paired. Revoke one: `swarmix devices`.")
        token, now = secrets.token_hex(24), int(time.time())
        paired = self._paired | {
            _hashed(token.encode()): Device(secrets.token_hex(4), name, now, now)
        }
        self._write(paired)
        self._paired = paired
        return token

    def admits(self, token: bytes) -> bool:
        device = self._paired.get(_hashed(token))
        if not (device and self.origin):
            return False
        if abs(time.time() - device.last_used) > _NOTED_SECONDS:
            device.last_used = int(time.time())
            with suppress(StorageError):
                self._write(self._paired)
        return True

    async def listed(self) -> DeviceList:
        """The paired devices."""
        return DeviceList(list(self._paired.values()))

    async def revoke(self, device: str) -> None:
        """Shut a device out, from its next request on."""
        kept = {key: other for key, other in self._paired.items() if other.id != device}
        if len(kept) == len(self._paired):
            raise NotFoundError(f"No device has the id {device!r}. `swarmix devices` lists them.")
        self._write(kept)
        self._paired = kept

    def _write(self, paired: dict[str, Device]) -> None:
        write_whole(self._file, msgspec.json.encode(paired))


def _hashed(token: bytes) -> str:
    return hashlib.sha256(token).hexdigest()
