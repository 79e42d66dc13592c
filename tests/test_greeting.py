"""What a newcomer is told. The other tests start peers with --json, which skips the greeting."""

import json
import subprocess
from contextlib import contextmanager

from tests.peers import ENV, SWARMIX, wait_for


@contextmanager
def greeted(peer, *flags):
    """Restarts the peer, and reads its greeting to the last line."""
    peer.stop()
    peer.process = subprocess.Popen(
        [SWARMIX, "run", "--dir", peer.folder, *flags], stdout=subprocess.PIPE, text=True, env=ENV
    )
    with peer.process.stdout as lines:
        assert any(line.startswith("  Try") for line in lines)
        yield


def test_a_peer_starts_with_a_single_use_invite_and_after_its_removal(peers):
    founder, guest = peers(), peers(ratings={"a": 5})
    with greeted(guest, "--buddy", founder.command("invite", "--once").stdout.strip()):
        wait_for(lambda: founder.recommended() == ["a"])
        assert json.loads(guest.command("invites", "--json").stdout)["invites"] == []
        founder.command("remove", guest.id)
        wait_for(lambda: "You were removed" in guest.command("status").stdout)
    with greeted(guest):
        status = guest.command("status").stdout
        assert "You were removed" in status and "others receive 0" in status
        assert "--buddy" not in status and "No other peer answers" not in status


def test_a_missing_or_forgotten_mailbox_is_named(peers, tmp_path):
    box, other = tmp_path / "box", tmp_path / "other"
    founder = peers(None, "--mailbox", box)
    wait_for(lambda: "Cannot use the mailbox" in founder.command("invite").stderr)
    box.mkdir()
    other.mkdir()
    guest = peers(founder)
    assert "Restart with --mailbox" in guest.status["summary"]
    guest.stop()
    assert "the shared folder, and synced" in guest.start("--mailbox", other).status["summary"]
    guest.stop()
    guest.start("--mailbox", box)
    wait_for(lambda: guest.status["summary"] == "Connected to the swarm.")
