"""What thread states and arguments cost to record, and waits to read."""

import json
import subprocess
from collections.abc import Iterator

from harness import PMC, WORK, Command, Row, need, race

ROUNDS = 5
ROUND_TRIPS = 50_000
PROCESSES = 500
RECORD: Command = [PMC, "record", "-q", "-o"]
PERF: Command = ["perf", "record", "-q", "-B", "-N", "--no-bpf-event", "-o", "switches.perf"]


def states() -> Iterator[Row]:
    """Two processes on one CPU do nothing but switch, which is the worst case."""
    work = ["taskset", "-c", "0", "perf", "bench", "sched", "pipe", "-l", str(ROUND_TRIPS)]
    without, ours, perf = race([
        [*RECORD, "plain.pmc", "--no-states", *work],
        [*RECORD, "switches.pmc", *work],
        [*PERF, "-e", "cpu-clock", "-F", "997", "--call-graph", "dwarf", "--switch-events", *work]], ROUNDS)
    each = (ours.cpu - without.cpu) / (2 * ROUND_TRIPS)
    size = ((WORK / "switches.pmc").stat().st_size - (WORK / "plain.pmc").stat().st_size) / (2 * ROUND_TRIPS)
    yield Row(f"Record {2 * ROUND_TRIPS:,} context switches: CPU of the target and the recorder",
              f"{ours.cpu:.2f} s; {without.cpu:.2f} s with --no-states", f"perf --switch-events {perf.cpu:.2f} s",
              f"{each * 1e6:.1f} µs and {size:.0f} bytes a switch", "", None)
    waits, script = race([[PMC, "waits", "switches.pmc"],
                          ["perf", "script", "-i", "switches.perf", "-G", "--show-switch-events"]], ROUNDS)
    yield Row("List the longest of their waits", f"{waits.cpu:.2f} s, {waits.megabytes:.0f} MB",
              f"perf script {script.cpu:.2f} s", f"{waits.cpu / script.cpu:.2f} of its time", "at most 1",
              waits.cpu <= script.cpu)


def arguments() -> Iterator[Row]:
    work = ["sh", "-c", f"for i in $(seq {PROCESSES}); do /bin/true $i; done"]
    without, ours = race([[*RECORD, "plain.pmc", "--no-args", *work], [*RECORD, "arguments.pmc", *work]], ROUNDS)
    listed = subprocess.run([PMC, "processes", "--json", "--process", "^true$", WORK / "arguments.pmc"],
                            check=True, text=True, stdout=subprocess.PIPE).stdout
    known = sum(json.loads(line).get("argv") is not None for line in listed.splitlines())
    yield Row(f"Record {PROCESSES} runs of `true`", f"{known} have their arguments", "",
              f"{(ours.cpu - without.cpu) / PROCESSES * 1e6:.0f} µs of CPU each", "", None)


def run() -> Iterator[Row]:
    need("perf", "taskset")
    yield from states()
    yield from arguments()
