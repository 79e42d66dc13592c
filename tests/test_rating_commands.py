"""The commands for domains, imports and undo, against a real peer."""

import json
import resource
import shutil
import subprocess
from pathlib import Path

from tests.peers import ENV, SWARMIX

EXPORTS = Path(__file__).parent / "exports"


def test_a_title_in_two_domains_is_never_guessed(peers):
    peer = peers()
    peer.command("rate", "Dune (2021)", "3", "--date", "2024-03-01")
    peer.command("rate", "Dune", "want", "--domain", "books")
    refused = peer.command("rate", "dune", "1", check=False)
    assert refused.returncode == 1 and "--domain" in refused.stderr
    assert "was want" in peer.command("rate", "dune", "5", "--domain", "books").stdout
    peer.command("prefer", "--no-share-domain", "books")
    marks = json.loads(peer.command("ratings", "--json").stdout)["marks"]
    assert {m["domain"]: (m["value"], m["shared"]) for m in marks} == {
        "films": (3, 3),
        "books": (5, None),
    }
    assert "2024-03-01" in peer.command("ratings", "--domain", "films").stdout
    shown = peer.command("shared").stdout
    assert "2024-03-01" in shown and "--no-share-dates" in shown and "books" not in shown


def test_a_folder_and_a_file_are_one_import_and_one_undo(peers, tmp_path):
    peer, folder = peers(), tmp_path / "export"
    (folder / "deleted").mkdir(parents=True)
    shutil.copy(EXPORTS / "letterboxd-ratings.csv", folder / "ratings.csv")
    shutil.copy(EXPORTS / "letterboxd-diary.csv", folder / "deleted/diary.csv")
    files = folder, EXPORTS / "goodreads.csv"
    shown = peer.command("import", *files, "--dry-run").stdout
    assert "Middlemarch" in shown and "yes: 4.5" in shown and "Blade Runner" not in shown
    peer.command("import", *files)
    peer.command("rename", "middlemarch", "Middlemarch: A Study")
    assert "replaces your" in peer.command("merge", "alien", "the matrix").stdout
    undone = [peer.command("undo").stdout for _ in range(3)]
    assert "renaming" in undone[1] and "import of export and 1 more" in undone[2]
    assert peer.get("/v1/marks")["marks"] == []


def test_an_export_that_cannot_be_written_leaves_the_earlier_one(peers, tmp_path):
    peer, file = peers(ratings={"1": 4}), tmp_path / "saved/ratings.csv"
    file.parent.mkdir()
    peer.command("export", file)
    earlier = file.read_bytes()
    peer.rate(dict.fromkeys(map(str, range(500)), 3))
    done = subprocess.run(
        [SWARMIX, "export", file, "--dir", peer.folder],
        env=ENV,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)),
    )
    assert done.returncode == 1 and "Cannot write" in done.stderr
    assert [path.read_bytes() for path in file.parent.iterdir()] == [earlier]


def test_a_title_is_listed_on_a_terminal_that_lacks_its_letters(peers):
    peer = peers()
    peer.command("rate", "千と千尋 Spirited Away (2001)", "5")
    listed = peer.command("ratings", env={"PYTHONIOENCODING": "ascii"}).stdout
    assert "???? Spirited Away (2001)" in listed
