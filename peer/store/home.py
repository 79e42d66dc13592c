"""A peer's folder: its lock, its token, and the note by which commands find it running."""

import errno
import fcntl
import json
import os
import secrets
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from peer.errors import InputError, StorageError

LOCK = "swarmix.lock"
_DRAFT = ".swarmix-draft"
# Linux caches each write as one block, all of which is resident once a mapping reads a byte of it.
_WRITE_BYTES = 32 * 1024
_STREAMS = "/dev", "/dev/fd", "/proc/self/fd"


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
        self.devices = self.folder / "devices.json"
        self._note = self.folder / "running.json"

    @contextmanager
    def claimed(self, busy: str = "") -> Iterator[None]:
        """Make the folder, and hold it. `busy` is what to say if a peer already does."""
        try:
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
            if self.database.exists() or not any(self.folder.iterdir()):
                self.folder.chmod(0o700)
        except OSError as error:
            raise StorageError(f"Cannot use {self.folder}: {error.strerror}.") from error
        usual = f"Another peer is already running in {self.folder}. Give each its own --dir."
        with locked(self.folder, busy or usual):
            for draft in self.folder.glob(f".*{_DRAFT}"):  # of a peer that was killed
                draft.unlink(missing_ok=True)
            yield

    def owns(self, path: Path) -> bool:
        own = self.database, self.log, self.token_file, self.devices, self._note, self.folder / LOCK
        return path.parent == self.folder.resolve() and path.name in [file.name for file in own]

    def token(self) -> str:
        """Made at first use."""
        if not (self.token_file.exists() and self.token_file.stat().st_size):
            write_whole(self.token_file, secrets.token_hex(24).encode())
        return self.token_file.read_text().strip()

    @contextmanager
    def announced(self, running: Running) -> Iterator[None]:
        """The note counts only while it is locked, so a killed peer's misleads nobody."""
        write_whole(self._note, json.dumps(running._asdict()).encode())
        with self._note.open("r+") as note:  # NFS locks only what is open for writing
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
        except FileNotFoundError, NotADirectoryError:
            pass
        return None


@contextmanager
def locked(folder: Path, busy: str) -> Iterator[int]:
    """Hold a folder, by the descriptor that this gives. It is let go however the process ends."""
    with ExitStack() as stack:

        def hold(path: Path, flags: int) -> int:
            descriptor = os.open(path, flags, 0o600)
            stack.callback(os.close, descriptor)
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InputError(busy) from None
            return descriptor

        with suppress(OSError):  # release 0.1 locked the folder itself, which NFS cannot
            hold(folder, os.O_RDONLY)
        try:
            lock = hold(folder / LOCK, os.O_RDWR | os.O_CREAT)
        except OSError as error:
            raise StorageError(f"Cannot lock {folder}: {error.strerror}.") from error
        yield lock


def write_whole(path: Path, data: bytes, mode: int = 0o600) -> None:
    """Replace a file whole or not at all, and have it on the disk before this returns.

    A symbolic link stays, and its target is replaced. A pipe or a device is simply written to.
    """
    try:
        if is_stream(path):
            with path.open("ab") as stream:
                stream.write(data)
        else:
            _replace(Path(os.path.realpath(path)), data, mode)
    except OSError as error:
        raise StorageError(f"Cannot write {path}: {error.strerror}.") from error


def is_stream(path: Path) -> bool:
    """/dev/stdout is one even where the shell has led it into a file."""
    return str(path.parent) in _STREAMS or (path.exists() and not path.is_file())


def _replace(path: Path, data: bytes, mode: int) -> None:
    if path.exists() and not os.access(path, os.W_OK):  # a rename would not ask
        raise OSError(errno.EACCES, os.strerror(errno.EACCES))
    draft = path.with_name(f".{secrets.token_hex(8)}{_DRAFT}")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            for at in range(0, len(data), _WRITE_BYTES):
                file.write(data[at : at + _WRITE_BYTES])
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise
    sync_names(path.parent)


def sync_names(folder: Path) -> None:
    """Make a rename survive a power cut, on the file systems that can."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
