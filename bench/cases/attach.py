"""Attaching to a process with many threads."""

import resource
import subprocess
from collections.abc import Iterator

from harness import BUILD, PMCSTAT, Row, need, race_brief

THREADS = 2000


def run() -> Iterator[Row]:
    need("perf")
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    command = [str(BUILD / "tests/workloads/faults"), "-w", "-i", str(THREADS - 1), "0"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as target:
        assert target.stdout is not None
        target.stdout.readline()
        ours, perf = race_brief([
            [PMCSTAT, "-p", "task-clock", "-p", "page-faults", "-t", str(target.pid), "-l", "0.001"],
            ["perf", "stat", "-e", "task-clock,page-faults", "-p", str(target.pid), "true"]], 15)
    yield Row(f"Attach to {THREADS:,} threads and read", f"{ours * 1e3:.0f} ms",
              f"perf stat -p {perf * 1e3:.0f} ms", f"{ours / perf:.2f} times", "at most 1",
              ours <= perf)
