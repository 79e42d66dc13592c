"""Machines for tests: network namespaces, joined to each other and to nothing else."""

import ctypes
import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.peers import Peer

_CLONE_NEWNET = 0x40000000


class Machine:
    def __init__(self, name, home):
        self.name, self.home, self.started = name, home, []
        self.servers = []
        self.hosts = home / "hosts"
        home.mkdir()
        self.hosts.write_text("127.0.0.1 localhost\n")
        # `ip netns exec` gives each command its own mounts, so only it sees this hosts file.
        own_hosts = 'mount --bind "$0" /etc/hosts && exec "$@"'
        self.prefix = ["ip", "netns", "exec", name, "sh", "-c", own_hosts, self.hosts]

    def ip(self, *commands):
        script = "\n".join(commands)
        subprocess.run(["ip", "-n", self.name, "-batch", "-"], input=script, text=True, check=True)

    def run(self, *command, **options):
        return subprocess.check_output([*self.prefix, *command], text=True, **options)

    def serve(self, program, *arguments, **options):
        """Start a program that runs until the test ends."""
        if not shutil.which(program):
            pytest.skip(f"needs {program}")
        with (self.home / f"{program}.log").open("a") as log:
            command = [*self.prefix, program, *arguments]
            self.servers.append(subprocess.Popen(command, stdout=log, stderr=log, **options))
        return self.servers[-1]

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


@pytest.fixture
def machine(tmp_path):
    made = []

    def make():
        name = f"swarmix-{os.getpid()}-{len(made)}"
        if not shutil.which("ip") or subprocess.run(["ip", "netns", "add", name]).returncode:
            pytest.skip("needs root on Linux, and iproute2, to make network namespaces")
        made.append(Machine(name, tmp_path / name))
        made[-1].ip("link set lo up")
        return made[-1]

    yield make
    started = [peer for machine in made for peer in machine.started]
    for peer in started:
        peer.process.kill()
        peer.process.wait()
    for machine in made:
        for server in machine.servers:
            server.kill()
            server.wait()
        subprocess.run(["ip", "netns", "delete", machine.name], check=True)
    for peer in started:
        assert "Traceback" not in peer.log.read_text(), peer.log.read_text()
