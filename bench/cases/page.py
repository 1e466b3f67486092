"""The page of a large recording: its size, and its speed in a browser."""

import json
import statistics
import subprocess
import sys
from collections.abc import Iterator

from harness import BUILD, SOURCE, WORK, Row, measure

SAMPLES, THREADS = 1_000_000, 200
# Distinct stacks, the frames that each has to itself, and waits.
SHAPES = [(148_000, 8, 0), (1_000_000, 8, 500_000)]
TIMER = SOURCE / "tests/pmcstat/reports/time_page.py"


def timing(work: str, seconds: list[float], limit: float) -> Row:
    median = statistics.median(seconds)
    return Row(work, f"{median:.3f} s ({min(seconds):.3f} to {max(seconds):.3f})", "", "", f"{limit:g} s", median < limit)


def shape(stacks: int, depth: int, waits: int) -> Iterator[Row]:
    with (WORK / "large.data").open("wb") as log:
        subprocess.run([BUILD / "tests/workloads/large_log", *map(str, (SAMPLES, THREADS, stacks, depth, waits))],
                       stdout=log, check=True)
    cost = measure([BUILD / "bin/pmc", "view", "large.data", "-o", "large.html"])
    megabytes = (WORK / "large.html").stat().st_size / 1e6
    yield Row(f"The page of {SAMPLES:,} samples on {THREADS} threads, with {stacks:,} stacks and {waits:,} waits",
              f"{megabytes:.1f} MB", "", f"written in {cost.cpu:.1f} s of CPU, {cost.megabytes:.0f} MB", "10 MB",
              megabytes < 10)
    for browser in "chromium", "firefox":
        times = json.loads(subprocess.run([sys.executable, "-B", TIMER, browser, WORK / "large.html"],
                                          stdout=subprocess.PIPE, check=True).stdout)
        if times is None:
            yield Row(f"That page in {browser}", "", "", f"skipped: {browser} is not installed", "", None)
            continue
        opening = timing(f"Opening it in {browser}", times["open"], 2)
        opening.result = times["left_out"] or "nothing is left out"
        yield opening
        yield timing(f"Selecting a range in {browser}", times["select"], 0.2)


def run() -> Iterator[Row]:
    for stacks, depth, waits in SHAPES:
        yield from shape(stacks, depth, waits)
