"""Downloads a MovieLens edition, once."""

import logging
import socket
import ssl
from http.client import IncompleteRead
from pathlib import Path

import click
import platformdirs
import pooch
from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn

from peer.errors import InputError

HOME = "https://files.grouplens.org/datasets/movielens"
_TERMS = (
    "MovieLens is the work of GroupLens Research, University of Minnesota. It is for research: "
    "credit them, and ask them before any commercial use. The archive's README has the full "
    "terms, including those on redistribution."
)


def cache_folder() -> Path:
    return platformdirs.user_cache_path("swarmix")


def fetch(name: str, sha256: str) -> Path:
    """The edition's zip in the user's cache, with its sum checked."""
    url, path = f"{HOME}/{name}.zip", cache_folder() / f"{name}.zip"
    if path.is_file() and pooch.file_hash(path) == sha256:
        return path
    if path.exists():
        raise InputError(
            f"{path} has the wrong SHA-256 sum: delete it, or give it to --data to use it as it is"
        )
    click.echo(f"Downloading {url}\n{_TERMS}", err=True)
    pooch.get_logger().setLevel(logging.WARNING)
    columns = BarColumn(), DownloadColumn(), TimeRemainingColumn()
    try:
        with Progress(*columns, console=Console(stderr=True)) as progress:
            downloader = pooch.HTTPDownloader(_Bar(progress), chunk_size=1 << 16, timeout=20)
            pooch.retrieve(url, f"sha256:{sha256}", path.name, path.parent, downloader=downloader)
    except OSError as error:
        raise InputError(
            f"could not download {url} ({_cause(error)}): "
            f"fetch it some other way, and save it as {path}"
        ) from error
    except ValueError as error:
        raise InputError(
            f"{url} has the wrong SHA-256 sum, and was not kept: try again or, "
            "if GroupLens has replaced the edition, download it and give the zip to --data"
        ) from error
    return path


def _cause(error: BaseException) -> str:
    """The libraries wrap the real cause in several errors of their own."""
    match error:
        case ssl.SSLCertVerificationError():
            return f"the server's certificate was refused: {error.verify_message}"
        case socket.gaierror():
            return "the server's name does not resolve"
        case TimeoutError():
            return "the server did not answer in time"
        case IncompleteRead():
            return "the download broke off"
        case OSError(strerror=str(words)):
            return words
    if (response := getattr(error, "response", None)) is not None:
        return f"the server answered HTTP {response.status_code}"
    inner = error.__cause__ or error.__context__
    return _cause(inner) if inner else str(error)


class _Bar:
    """A rich progress bar, with the methods of tqdm's that pooch calls."""

    def __init__(self, progress: Progress) -> None:
        self.total = 0
        self._progress = progress
        self._task = progress.add_task("", total=None)

    def update(self, size: int) -> None:
        self._progress.update(self._task, advance=size, total=self.total or None)

    def reset(self) -> None:
        self._progress.reset(self._task)

    def close(self) -> None:
        self._progress.stop()
