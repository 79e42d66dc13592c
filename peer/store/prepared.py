"""Each large edition and what was worked out from it, in a form that is used where it lies.

A peer maps the file, so it starts quickly and only the parts that it reads take memory. These
files lie beside the database, which is rewritten whenever something must be erased. Any of them
can be made again, so one that is missing, stale or damaged counts as none.
"""

import mmap
import zlib
from contextlib import suppress
from pathlib import Path

from peer.errors import StorageError
from peer.store.home import write_whole

_SUFFIX = ".prepared"
_SUM_BYTES = 4


class PreparedFile:
    """It holds the edition as it travels, then the prepared form, then that form's checksum."""

    def __init__(self, path: Path, edition_bytes: int) -> None:
        with path.open("rb") as file:
            self._map = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        self.edition = memoryview(self._map)[:edition_bytes]
        self.prepared = memoryview(self._map)[edition_bytes:-_SUM_BYTES]

    def is_made_from(self, edition: bytes) -> bool:
        is_whole = self._map[-_SUM_BYTES:] == _sum(self.prepared)
        return is_whole and self._map[: len(edition)] == edition

    def release(self) -> None:
        """After one pass over the file. The system brings back whatever is read again."""
        self._map.madvise(mmap.MADV_DONTNEED)


class PreparedFiles:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def get(self, domain: str, edition: bytes) -> PreparedFile | None:
        try:
            file = PreparedFile(self._path(domain), len(edition))
        except OSError, ValueError:  # an empty file cannot be mapped
            return None
        return file if file.is_made_from(edition) else None

    def put(self, domain: str, edition: bytes, prepared: bytes) -> None:
        """The file is replaced and never changed, since the old one may still be mapped."""
        with suppress(StorageError):
            write_whole(self._path(domain), b"".join((edition, prepared, _sum(prepared))))

    def forget(self) -> None:
        for path in self._folder.glob(f"*{_SUFFIX}"):
            with suppress(OSError):
                path.unlink()

    def _path(self, domain: str) -> Path:
        return self._folder / f"{domain}{_SUFFIX}"


def _sum(prepared: bytes | memoryview) -> bytes:
    return zlib.crc32(prepared).to_bytes(_SUM_BYTES)
