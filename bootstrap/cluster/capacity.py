"""How many peers this machine can hold, and how fast it can let them gossip."""

import sys
from contextlib import suppress
from pathlib import Path

import psutil
from joblib import cpu_count

from bootstrap.data.dataset import Dataset
from peer.errors import InputError

_SHORTEST_INTERVAL = 0.2
# A core's time for one early exchange, both ends and the watcher's share included.
_EXCHANGE_SECONDS = 0.01
# macOS has 16,384 ports to dial from, and rests each for 30 s after use: about 550 a second.
_MACOS_CONNECTIONS_A_SECOND = 500
_CONNECTIONS_A_CYCLE = 3  # for each peer, the watcher's included, while caches still change

_PEER_BYTES = 20.5e6
_TITLE_BYTES = 300
_RATING_BYTES = 40  # in a cache
_CGROUP_LIMITS = "/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"


def usual_interval(peers: int) -> float:
    seconds_each = _EXCHANGE_SECONDS / float(cpu_count())
    if sys.platform == "darwin":
        seconds_each = max(seconds_each, _CONNECTIONS_A_CYCLE / _MACOS_CONNECTIONS_A_SECOND)
    return max(_SHORTEST_INTERVAL, round(seconds_each * peers, 2))


def check_memory(data: Dataset, cache: int) -> None:
    """Refuse a cluster of these users if it will not fit."""
    peers, free = len(data.users), _free_bytes()
    cached = min(cache, peers) * len(data.values) / peers
    each = _PEER_BYTES + _TITLE_BYTES * len(data.described) + _RATING_BYTES * cached
    if peers * each > free:
        raise InputError(
            f"{peers:,} peers need about {peers * each / 1e9:,.1f} GB of memory"
            f" ({each / 1e6:.0f} MB each), and {free / 1e9:,.1f} GB are free."
            f" Try --peers {int(0.9 * free / each)}, or `swarmix simulate`."
        )


def _free_bytes() -> int:
    free: int = psutil.virtual_memory().available
    for limit in _CGROUP_LIMITS:
        with suppress(OSError, ValueError):  # there is no container, or its limit is "max"
            free = min(free, int(Path(limit).read_text()) - psutil.Process().memory_info().rss)
    return free
