"""Real peers for tests: each a process of its own, on loopback."""

import http.client
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

SWARMIX = os.environ.get("SWARMIX_TEST_COMMAND") or str(Path(sys.executable).with_name("swarmix"))
ENV = {k: v for k, v in os.environ.items() if not k.startswith("SWARMIX_")}


def swarmix(*arguments, check=True, env=None, **options):
    done = subprocess.run(
        [SWARMIX, *map(str, arguments)],
        capture_output=True,
        text=True,
        timeout=120,
        env=ENV | (env or {}),
        **options,
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert not check or done.returncode == 0, done.stderr
    return done


def wait_for(condition, seconds=30):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still {value!r} after {seconds} s"
        time.sleep(0.02)
    return value


class Peer:
    def __init__(self, folder, program=(SWARMIX,)):
        self.program = program
        self.folder = folder
        self.log = folder.with_suffix(".log")
        self.process = None

    def start(self, *flags, prefix=(), env=None, **options):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                [*prefix, *self.program, "run", "--json", "--dir", self.folder, *map(str, flags)],
                stdout=subprocess.PIPE,
                stderr=log,
                env=ENV | (env or {}),
                **options,
            )
        with self.process.stdout as lines:
            line = lines.readline()
        assert line, self.log.read_text()
        started = json.loads(line)
        self.id, self.address, self.api = started["id"], started["address"], started["api"]
        self.token = json.loads((self.folder / "running.json").read_text())["token"]
        return self

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        return self.process.wait(10)

    def request(self, verb, path, body=None, headers=None):
        """The response, with its body read into `.data`."""
        connection = http.client.HTTPConnection(self.api, timeout=60)
        data = body if body is None or isinstance(body, bytes) else json.dumps(body)
        sent = {"Authorization": f"Bearer {self.token}"} | (headers or {})
        try:
            connection.request(verb, path, data, {k: v for k, v in sent.items() if v})
            response = connection.getresponse()
            response.data = response.read()
        finally:
            connection.close()
        return response

    def call(self, verb, path, body=None):
        response = self.request(verb, path, body)
        assert response.status < 300, response.data
        return json.loads(response.data or b"null")

    def get(self, path):
        return self.call("GET", path)

    def rate(self, ratings, **more):
        return self.call("PATCH", "/v1/ratings", {"ratings": ratings, **more})

    def recommended(self, query=""):
        return [item["item"] for item in self.get(f"/v1/recommendations?{query}")["items"]]

    def neighbors(self):
        return {neighbor["id"]: neighbor for neighbor in self.get("/v1/neighbors")["neighbors"]}

    @property
    def status(self):
        return self.get("/v1/status")

    @property
    def invite(self):
        return self.get("/v1/invite")["invite"]

    def command(self, *arguments, **options):
        return swarmix(*arguments, "--dir", self.folder, **options)
