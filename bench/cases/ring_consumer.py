"""How many samples one thread takes: out of the rings, and on through the recorder."""

import statistics
import subprocess
from collections.abc import Iterator
from pathlib import Path

import programs
from cases import analysis
from harness import BUILD, WORK, Command, Row, measure, need, spread

ROUNDS = 5
# What 256 busy CPUs make in a second at the default rate.
MANY_CPUS = 256_000


def rates(command: Command) -> list[float]:
    return [float(subprocess.check_output(command, cwd=WORK)) for _ in range(ROUNDS)]


def run() -> Iterator[Row]:
    limit = int(Path("/proc/sys/kernel/perf_event_max_sample_rate").read_text())
    draining = statistics.median(rates([BUILD / "bench/ring_consumer"]))
    yield Row("Ring consumer, one core", f"{draining / 1e6:.1f} M samples/s",
              f"kernel's limit {limit:,}/s", f"{draining / limit:.0f} times",
              "at least 10", draining >= 10 * limit)
    need("perf")
    for name, program in ("python3", programs.python(8)), ("g++", programs.cxx(5)):
        measure([*analysis.perf_recorder("replay.data", "dwarf"), "--", *program])
        both = [1 / (1 / rate + 1 / draining)
                for rate in rates([BUILD / "bench/recorder_replay", "replay.data", "replay.pmc"])]
        yield Row(f"{name}'s samples replayed through one recorder thread, with the consumer's time added",
                  f"{spread(both, ',.0f')} a second", "", f"{1e6 / statistics.median(both):.1f} µs each",
                  f"at least {MANY_CPUS:,}", statistics.median(both) >= MANY_CPUS)
