"""A day's rotated logs, merged to one page.

Each hour's log is the same made-up one, so the day has as many distinct stacks
as an hour has. Memory grows with those as well as with samples.
"""

import statistics
import subprocess
from collections.abc import Iterator

from harness import BUILD, PMC, WORK, Cost, Row, measure, spread

SAMPLES, THREADS, STACKS, DEPTH = 500_000, 8, 300_000, 5
HOURS, PART = 24, 6
ROUNDS = 3
MEGABYTES = 500


def merge(hours: int) -> Cost:
    return measure([PMC, "view", *["-i", "hour.data"] * hours, "-o", "day.html"])


def run() -> Iterator[Row]:
    with (WORK / "hour.data").open("wb") as log:
        subprocess.run([BUILD / "tests/workloads/large_log", *map(str, (SAMPLES, THREADS, STACKS, DEPTH, 0))],
                       stdout=log, check=True)
    parts, days = zip(*[(merge(PART), merge(HOURS)) for _ in range(ROUNDS)])
    growth = [day.cpu / part.cpu for part, day in zip(parts, days)]
    peak = max(day.megabytes for day in days)
    yield Row(f"{HOURS} logs of {SAMPLES:,} samples, with {STACKS:,} stacks, to one page "
              f"of {(WORK / 'day.html').stat().st_size / 1e6:.1f} MB",
              f"{spread([day.cpu for day in days], '.1f')} s of CPU, {peak:.0f} MB",
              f"{PART} logs: {spread([part.cpu for part in parts], '.1f')} s",
              f"{spread(growth, '.1f')} times the time", f"{HOURS / PART * 1.1:.1f} times; under {MEGABYTES} MB",
              statistics.median(growth) <= HOURS / PART * 1.1 and peak < MEGABYTES)
