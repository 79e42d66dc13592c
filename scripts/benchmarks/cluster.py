"""Many real processes: all of MovieLens 100K, and the demo."""

import asyncio
import json
import math
import time
from collections.abc import AsyncIterator
from pathlib import Path

import psutil

from benchmarks.common import SWARMIX, at_most, ratio
from bootstrap.lab.verdicts import Row

CYCLES = 100


async def _lines(*arguments: str | Path) -> AsyncIterator[tuple[float, str, int]]:
    """Each line that the command prints, with the seconds since its start, and its pid."""
    began, pipe = time.perf_counter(), asyncio.subprocess.PIPE
    child = await asyncio.create_subprocess_exec(SWARMIX, *arguments, stdout=pipe)
    assert child.stdout
    async for line in child.stdout:
        yield time.perf_counter() - began, line.decode(), child.pid
    await child.wait()


async def measure(data: Path, folder: Path) -> AsyncIterator[Row]:
    async for seconds, line, _ in _lines("demo", "--seconds", "10"):
        if line.lstrip().startswith("curl"):
            yield at_most("swarmix demo, until converged and recommending", seconds, 10, "s")

    flags = "--data", data / "ml-100k", "--dir", folder / "swarm", "--hide-one", "--json"
    good = math.inf
    memory: list[float] = []
    async for seconds, line, pid in _lines("cluster", *flags, "--cycles", str(CYCLES)):
        event = json.loads(line)
        if event["event"] == "ready":
            yield at_most("943 processes, until all answer", seconds, 60, "s")
        elif event["event"] == "round" and event["cycle"] <= CYCLES:
            last = event
            good = min(good, seconds) if event["recall"] >= 0.95 else good
            if event["cycle"] > 0.85 * CYCLES and not memory:
                family = psutil.Process(pid).children(recursive=True)
                memory = [process.memory_full_info().pss / 1e6 for process in family]
    yield at_most("  until recall 0.95, from the command's start", good, 180, "s")
    yield at_most("  PSS a peer", sum(memory) / last["answering"], 15, "MB")
    yield at_most("  PSS of all", sum(memory) / 1000, 15, "GB")
    recall, ours, central = last["recall"], last["hit_rate"], last["central"]["hit_rate"]
    yield Row(f"  recall at cycle {last['cycle']:.0f}", f"{recall:.4f}", "≥ 0.98", recall >= 0.98)
    yield ratio("  hit rate", ours, central, "at 10", "≥", 0.98)
