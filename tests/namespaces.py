"""Machines for tests: network namespaces, joined to each other and to nothing else."""

import ctypes
import subprocess
from contextlib import contextmanager
from pathlib import Path

from tests.peers import Peer

_CLONE_NEWNET = 0x40000000


class Machine:
    def __init__(self, name, home):
        self.name, self.home, self.started = name, home, []
        self.hosts = home / "hosts"
        home.mkdir()
        self.hosts.write_text("127.0.0.1 localhost\n")
        # `ip netns exec` gives each command its own mounts, so only it sees this hosts file.
        own_hosts = 'mount --bind "$0" /etc/hosts && exec "$@"'
        self.prefix = ["ip", "netns", "exec", name, "sh", "-c", own_hosts, self.hosts]

    def ip(self, *commands):
        script = "\n".join(commands)
        subprocess.run(["ip", "-n", self.name, "-batch", "-"], input=script, text=True, check=True)

    def wire(self, card, address, other, other_address):
        self.ip(f"link add {card} type veth peer name {card} netns {other.name}")
        for machine, own in ((self, address), (other, other_address)):
            machine.ip(f"address add {own} dev {card}", f"link set {card} up")

    @contextmanager
    def entered(self):
        """Sockets that this thread opens meanwhile are this machine's."""
        setns = ctypes.CDLL(None).setns
        with Path("/proc/thread-self/ns/net").open() as back:
            with Path("/run/netns", self.name).open() as there:
                assert setns(there.fileno(), _CLONE_NEWNET) == 0
            try:
                yield
            finally:
                assert setns(back.fileno(), _CLONE_NEWNET) == 0

    def peer(self, *flags, ratings=None, **options):
        peer = _Resident(self, self.home / f"peer{len(self.started)}")
        self.started.append(peer)
        peer.start("--api", "127.0.0.1:0", "--interval", "0.05", *flags, **options)
        if ratings:
            peer.rate(ratings)
        return peer


class _Resident(Peer):
    def __init__(self, machine, folder):
        super().__init__(folder)
        self.machine = machine

    def start(self, *flags, **options):
        return super().start(*flags, prefix=self.machine.prefix, **options)

    def request(self, *arguments, **options):
        with self.machine.entered():
            return super().request(*arguments, **options)
