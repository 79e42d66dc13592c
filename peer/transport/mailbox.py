"""A folder that a sync service keeps in step among members. Each writes only its own files.

A file is a msgpack array of envelopes. Anything else in the folder is left alone, such as conflict
copies, drafts, and the files of other swarms.
"""

import os
import re
import stat
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from msgspec import Meta

from peer import codec, limits
from peer.errors import RefusedError
from peer.store.home import write_whole

MAX_FILES = 1024
MAX_FILE_BYTES = 128 * limits.MIB

Stamp = tuple[int, int, int]  # it changes when a file does

_Envelopes = Annotated[
    list[Annotated[bytes, Meta(max_length=limits.MAX_MESSAGE_BYTES)]],
    Meta(max_length=2 * MAX_FILES),
]


class Mailbox:
    def __init__(self, folder: Path, swarm: str) -> None:
        """`swarm` is a few hex digits, with which the names of its files begin."""
        self.folder = folder
        self._start = f"swarmix-{swarm}-"
        self._name = re.compile(self._start + r"([0-9a-f]{16}(?:-[0-9a-f]{8})?)\.bin")

    def _path(self, name: str) -> Path:
        return self.folder / f"{self._start}{name}.bin"

    def list(self) -> dict[str, Stamp]:
        """An absent folder is an error, and is never made: its disk may just not be there yet."""
        found = {}
        with os.scandir(self.folder) as files:
            for file in files:
                if (match := self._name.fullmatch(file.name)) and (stamp := self.stamp(match[1])):
                    found[match[1]] = stamp
        newest = sorted(found, key=found.__getitem__, reverse=True)[:MAX_FILES]
        return {name: found[name] for name in newest}

    def stamp(self, name: str) -> Stamp | None:
        try:
            about = self._path(name).lstat()
        except OSError:
            return None
        usable = stat.S_ISREG(about.st_mode) and about.st_size <= MAX_FILE_BYTES
        return (about.st_mtime_ns, about.st_ctime_ns, about.st_size) if usable else None

    def read(self, name: str) -> Sequence[bytes]:
        """Nothing, for a file that is half there or is not a letter."""
        try:
            envelopes: Sequence[bytes] = codec.decode(self._path(name).read_bytes(), _Envelopes)
        except RefusedError, FileNotFoundError:
            return []
        return envelopes

    def write(self, name: str, envelopes: Sequence[bytes]) -> Stamp | None:
        if not self.stamp(name):  # such as a link, which would lead the write elsewhere
            self.delete(name)
        write_whole(self._path(name), codec.encode(envelopes), 0o666)
        return self.stamp(name)

    def delete(self, name: str) -> None:
        self._path(name).unlink(missing_ok=True)
