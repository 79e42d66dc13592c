"""The first release, run from the repository's history."""

import io
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

COMMIT = "e4cf588"  # storage format 1, protocol version 1


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    """The words that stand for `swarmix` of that release."""
    archive = ["git", "-C", Path(__file__).parents[1], "archive", COMMIT, "peer", "bootstrap"]
    done = subprocess.run(archive, capture_output=True)
    if done.returncode:
        pytest.skip("needs a clone with the project's history")
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(fileobj=io.BytesIO(done.stdout)) as files:
        files.extractall(folder, filter="data")
    return "env", f"PYTHONPATH={folder}", sys.executable, "-P", "-m", "bootstrap"
