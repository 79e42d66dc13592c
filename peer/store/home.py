"""A peer's folder: its lock, its token, and the note by which commands find it running."""

import fcntl
import json
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from peer.errors import InputError, StorageError


class Running(NamedTuple):
    api: str
    token: str


class Home:
    def __init__(self, folder: Path | str | None = None) -> None:
        self.is_default = folder is None
        if folder is None:
            import platformdirs  # a megabyte and some milliseconds that most starts can save

            folder = platformdirs.user_data_dir("swarmix")
        self.folder = Path(folder).expanduser().absolute()
        self.database = self.folder / "swarmix.db"
        self.log = self.folder / "swarmix.db-wal"
        self.token_file = self.folder / "token"
        self._note = self.folder / "running.json"

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Make the folder, and hold it."""
        try:
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
            if self.database.exists() or not any(self.folder.iterdir()):
                self.folder.chmod(0o700)
        except OSError as error:
            raise StorageError(f"Cannot use {self.folder}: {error.strerror}.") from error
        busy = f"Another peer is already running in {self.folder}. Give each its own --dir."
        with locked(self.folder, busy):
            yield

    def token(self) -> str:
        """Made at first use."""
        if not (self.token_file.exists() and self.token_file.stat().st_size):
            write_whole(self.token_file, secrets.token_hex(24).encode())
        return self.token_file.read_text().strip()

    @contextmanager
    def announced(self, running: Running) -> Iterator[None]:
        """The note counts only while it is locked, so a killed peer's misleads nobody."""
        write_whole(self._note, json.dumps(running._asdict()).encode())
        with self._note.open() as note:
            fcntl.flock(note, fcntl.LOCK_EX)
            try:
                yield
            finally:
                self._note.unlink(missing_ok=True)

    def running(self) -> Running | None:
        try:
            with self._note.open() as note:
                try:
                    fcntl.flock(note, fcntl.LOCK_SH | fcntl.LOCK_NB)
                except BlockingIOError:
                    return Running(**json.load(note))
        except (FileNotFoundError, NotADirectoryError):
            pass
        return None


@contextmanager
def locked(folder: Path, busy: str) -> Iterator[int]:
    """Hold a folder, by the descriptor that this gives. It is let go however the process ends."""
    lock = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(busy) from None
        yield lock
    finally:
        os.close(lock)


def write_whole(path: Path, data: bytes, mode: int = 0o600) -> None:
    """No reader ever sees a part of the file."""
    draft = path.with_suffix(".new")
    try:
        draft.touch(mode)
        draft.write_bytes(data)
        draft.replace(path)
    except OSError as error:
        raise StorageError(f"Cannot write {path}: {error.strerror}.") from error
