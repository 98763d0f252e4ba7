"""Timing and recording, shared by the benchmarks.

Times are processor seconds on one thread, so that other work on the machine barely moves them.
"""

import json
import multiprocessing
import os
import platform
import re
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pandas as pd
from threadpoolctl import threadpool_limits

RESULTS = Path(__file__).parents[2] / "pu_lib/studies/results/benchmarks"


def cpu_seconds(function, *, repeats=1):
    """Call function(); return its result and the least time of the repeats."""
    times = []
    with threadpool_limits(1):
        for _ in range(repeats):
            start = time.process_time()
            result = function()
            times.append(time.process_time() - start)
    return result, min(times)


def in_fresh_process(function, *args):
    """Call function(*args) in a new process; return its result, its time and the peak GB."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_measure, function, args).result()


def record(topic, rows):
    """Print and store rows made by compared() and scaled(), with the hardware."""
    processor = _proc_field("cpuinfo", "model name")
    hardware = f"{processor}, {os.cpu_count()} cores, Python {platform.python_version()}"
    RESULTS.mkdir(parents=True, exist_ok=True)
    text = json.dumps({"hardware": hardware, "rows": rows}, indent=1)
    (RESULTS / f"{topic}.json").write_text(text + "\n")
    print(pd.DataFrame(rows).to_string())


def compared(task, *, seconds, peer, peer_seconds, quality):
    """A row for our time beside a peer's; quality says in a phrase how the results compare."""
    times = {"seconds": round(seconds, 6), "peer_seconds": round(peer_seconds, 6)}
    return {"kind": "compared", "task": task, "peer": peer, **times, "quality": quality}


def scaled(task, *, rows, seconds, gigabytes):
    """A row for the cost of a task at one size."""
    cost = {"seconds": round(seconds, 3), "gigabytes": round(gigabytes, 2)}
    return {"kind": "scaled", "task": task, "rows": rows, **cost}


def _measure(function, args):
    result, seconds = cpu_seconds(lambda: function(*args))
    # Unlike getrusage, VmHWM does not inherit the parent's peak.
    kilobytes = int(_proc_field("self/status", "VmHWM").split()[0])
    return result, seconds, kilobytes * 1024 / 1e9


def _proc_field(file, name):
    return re.search(rf"{name}\s*:\s*(.*)", Path("/proc", file).read_text()).group(1)
