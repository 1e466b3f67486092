"""Reading a group on a one-thread target, against a bare read(2)."""

import subprocess
from collections.abc import Iterator

from harness import BUILD, Row


def row(work: str, ours: float, bare: float) -> Row:
    return Row(work, f"{ours:.0f} ns", f"read(2) {bare:.0f} ns", f"{ours / bare:.2f} times",
               "at most 1.15", ours / bare <= 1.15)


def run() -> Iterator[Row]:
    output = subprocess.check_output([BUILD / "bench/group_read"], text=True)
    with_times, without, bare = map(float, output.split())
    yield row("pmc_group_read of four events, with its times", with_times, bare)
    yield row("pmc_group_read of four events, values alone", without, bare)
    ours, bare = map(float, subprocess.check_output([BUILD / "bench/counter_read"]).split())
    yield row("pmc_counters_read of four events", ours, bare)
