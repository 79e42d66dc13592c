"""The files in a zip, unpacked one at a time."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from peer import limits
from peer.errors import InputError
from peer.imports.reading import File

_MAX_FILES = 5000
_MAX_DEPTH = 2  # a site's zip, in the zip of a folder
# What the owner deleted or only liked on Letterboxd, and what macOS adds.
_IGNORED_FOLDERS = {"deleted", "orphaned", "likes", "__macosx"}
_SPREADSHEET_PARTS = {"[Content_Types].xml", "mimetype"}


def is_zip(data: bytes) -> bool:
    return data.startswith(b"PK\3\4")


class Unpacked:
    """The files, each zip replaced by what it holds. A spreadsheet is a zip that stays whole."""

    def __init__(self, files: Sequence[File]) -> None:
        self._files = files
        self._bytes_left = limits.MAX_UNPACKED_BYTES
        self._files_left = _MAX_FILES

    def __iter__(self) -> Iterator[File]:
        for file in self._files:
            if len(file.data) > limits.MAX_UPLOAD_BYTES:
                raise _too_large(file.name, limits.MAX_UPLOAD_BYTES)
            yield from self._unpack(file.data, file.name, 1)

    def _unpack(self, data: bytes, name: str, depth: int) -> Iterator[File]:
        if not is_zip(data):
            yield File(name, data)
            return
        try:
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                if depth > _MAX_DEPTH or not _SPREADSHEET_PARTS.isdisjoint(archive.namelist()):
                    yield File(name, data)
                    return
                members = list(filter(_is_wanted, archive.infolist()))
                self._allow(members, name)
                for member in sorted(members, key=_by_page):
                    with archive.open(member) as file:
                        content = file.read(member.file_size + 1)
                    yield from self._unpack(content, member.filename, depth + 1)
        except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, ValueError) as error:
            raise InputError(f"{name} cannot be unpacked ({error}): download it again") from None

    def _allow(self, members: list[zipfile.ZipInfo], name: str) -> None:
        for member in members:
            # Only these two methods are unpacked a bounded piece at a time.
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise NotImplementedError("its compression method is not Deflate")
            if member.file_size > limits.MAX_UNPACKED_FILE_BYTES:
                raise _too_large(f"unpacked, {member.filename}", limits.MAX_UNPACKED_FILE_BYTES)
        self._bytes_left -= sum(member.file_size for member in members)
        self._files_left -= len(members)
        if self._bytes_left < 0:
            raise _too_large(f"unpacked, {name}", limits.MAX_UNPACKED_BYTES)
        if self._files_left < 0:
            raise InputError(f"{name} holds more than {_MAX_FILES:,} files: import it in parts")


def _is_wanted(member: zipfile.ZipInfo) -> bool:
    path = PurePosixPath(member.filename.lower().replace("\\", "/"))
    hidden = path.name.startswith(".") or not _IGNORED_FOLDERS.isdisjoint(path.parts[:-1])
    return not member.is_dir() and not hidden


def _by_page(member: zipfile.ZipInfo) -> str:
    """Page 2 before page 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(9), member.filename)


def _too_large(name: str, limit: int) -> InputError:
    return InputError(f"{name} is larger than {limit // limits.MIB} MiB")
