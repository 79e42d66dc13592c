"""A backup: a peer's whole database in a zip, whose checksum shows any damage."""

import io
import time
import zipfile
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import NamedTuple

from peer import limits
from peer.errors import InputError, StorageError
from peer.store.database import Database
from peer.store.home import Home, sync_names, write_whole
from peer.store.store import Store

_MEMBER = "swarmix.db"
_MAX_BYTES = 8192 * limits.MIB  # above the largest cache of the largest profiles


class Restored(NamedTuple):
    marks: int
    set_aside: Path | None  # the folder that now holds the peer that was there


def pack(database: Database) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(_MEMBER, database.snapshot())
    return packed.getvalue()


def pack_stopped(home: Home) -> bytes:
    if not home.database.exists():
        raise InputError(f"No peer has run in {home.folder}. Name its folder with --dir.")
    busy = f"The peer in {home.folder} is starting or stopping. Try again."
    with home.claimed(busy), closing(Database.as_it_is(home)) as database:
        return pack(database)


def restore(file: Path, home: Home, *, replace: bool) -> Restored:
    """Make a folder the peer in a backup. Whatever peer it held is moved, and never deleted."""
    busy = f"A peer is running in {home.folder}. Stop it, and restore again."
    with home.claimed(busy), TemporaryDirectory(".restoring", dir=home.folder) as folder:
        draft = Home(folder)
        _unpack(file, draft.database)
        try:
            with closing(Store(draft, {})) as store:  # which checks it as a start would
                store.required("secret", bytes)
                marks = _count_marks(store.database)
        except StorageError as error:
            why = str(error).replace(str(draft.database), "its database").partition(" Restore")[0]
            raise InputError(f"Cannot restore {file}: {why}") from None
        if not replace and (held := _marks_at_stake(home)):
            raise InputError(
                f"The peer in {home.folder} holds {held:,} ratings or other marks. Restore into"
                " another --dir, or add --replace, which moves that peer to a folder of its own."
            )
        set_aside = _set_aside(home)
        draft.database.replace(home.database)
        sync_names(home.folder)
    return Restored(marks, set_aside)


def _unpack(file: Path, database: Path) -> None:
    with file.open("rb") as stream:
        try:
            with zipfile.ZipFile(stream) as archive:
                if archive.getinfo(_MEMBER).file_size > _MAX_BYTES:
                    raise zipfile.LargeZipFile
                with archive.open(_MEMBER) as member:
                    content = member.read(archive.getinfo(_MEMBER).file_size)
        except Exception as error:  # zipfile has a dozen kinds for a damaged archive
            raise InputError(
                f"{file} is damaged, or was not written by `swarmix backup`. Nothing was changed."
                " For a file of ratings, use `swarmix import`."
            ) from error
    write_whole(database, content)


def _count_marks(database: Database) -> int:
    with database.explained():
        query = "SELECT (SELECT count(*) FROM marks) + (SELECT count(*) FROM visits)"
        return int(database.connection.execute(query).fetchone()[0])


def _marks_at_stake(home: Home) -> int:
    try:
        with closing(Database.as_it_is(home)) as database:
            return _count_marks(database)
    except StorageError:
        return 0  # it is missing or damaged, which is what a backup is for


def _set_aside(home: Home) -> Path | None:
    """The database goes first, so that no kill leaves it without its log."""
    files = [home.database, home.log, home.folder / f"{home.database.name}-journal", home.devices]
    if not (files := [file for file in files if file.exists()]):
        return None
    folder = Path(mkdtemp(prefix=time.strftime("replaced-%Y-%m-%d-"), dir=home.folder))
    for file in files:
        file.rename(folder / file.name)
    return folder
