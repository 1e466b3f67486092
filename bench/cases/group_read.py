"""pmc_group_read() on a one-thread target, against a bare read(2)."""

import subprocess
from collections.abc import Iterator

from harness import BUILD, Row


def run() -> Iterator[Row]:
    output = subprocess.check_output([BUILD / "bench/group_read"], text=True)
    with_times, without, bare = map(float, output.split())
    for work, ours in (("with its times", with_times), ("values alone", without)):
        yield Row(f"pmc_group_read of four events, {work}", f"{ours:.0f} ns",
                  f"read(2) {bare:.0f} ns", f"{ours / bare:.2f} times", "at most 1.15",
                  ours / bare <= 1.15)
