"""The README's commands and the documented example, run as they are printed."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.peers import ENV, SWARMIX

ROOT = Path(__file__).parent.parent
README = (ROOT / "README.md").read_text()


def commands(heading):
    return re.search(rf"## {heading}\n.*?```sh\n(.*?)```", README, re.DOTALL)[1]


def shell(script, folder, **variables):
    path = f"{Path(SWARMIX).parent}:{ENV['PATH']}"
    env = ENV | {"PATH": path, "BROWSER": "true"} | variables
    done = subprocess.run(
        ["bash", "-ec", script], cwd=folder, env=env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_readmes_own_peer(peers, tmp_path):
    """The built-in sample stands in for the download, and a free port for the usual one."""
    peer = peers()
    shutil.copy(ROOT / "tests/exports/letterboxd-ratings.csv", tmp_path / "ratings.csv")
    script = commands("Your own peer").replace("ml-latest-small", "sample")
    shown = shell(
        script.replace("127.0.0.1:7471", peer.api), tmp_path, SWARMIX_DIR=str(peer.folder)
    )
    items = json.loads(shown.splitlines()[-1])["items"]
    assert len(items) == 10
    assert all(item["title"] in shown and "Matrix (1999)" not in item["title"] for item in items)


@pytest.mark.slow
def test_the_readmes_many_peers(tmp_path):
    """Each command is cut short, and runs on the built-in sample."""
    script = commands("Many peers").replace("ml-100k", "sample --peers 25 --cycles 3")
    script = script.replace("--out report", "--out report --trials 1 --timed-users 100")
    shell(script, tmp_path)
    assert (tmp_path / "swarm/recipe.json").exists()
    assert list((tmp_path / "report").glob("*.html"))


def test_the_embedding_example():
    example = [sys.executable, ROOT / "docs/examples/embed.py"]
    assert subprocess.check_output(example, text=True, timeout=60) == "heat\n"


def test_every_link_between_pages_leads_somewhere():
    for page in (ROOT / "README.md", *(ROOT / "docs").glob("*.md")):
        for target in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
