"""The sampler's consumer against the most that the kernel may produce."""

import statistics
import subprocess
from collections.abc import Iterator
from pathlib import Path

from harness import BUILD, Row


def run() -> Iterator[Row]:
    limit = int(Path("/proc/sys/kernel/perf_event_max_sample_rate").read_text())
    rate = statistics.median(
        float(subprocess.check_output([BUILD / "bench/ring_consumer"])) for _ in range(5))
    yield Row("Ring consumer, one core", f"{rate / 1e6:.1f} M samples/s",
              f"kernel's limit {limit:,}/s", f"{rate / limit:.0f} times",
              "at least 10", rate >= 10 * limit)
