"""The intervals of `pmc stat -M` under multiplexing, against always-on twins.

Two runs of pmc watch one process from its start: one with two counters for all
the metrics' events, and one with no limit, whose values are exact.
"""

import json
import os
import statistics
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import programs
from harness import PMC, WORK, Command, Row, need

RUNS = int(os.environ.get("PMC_BENCH_RUNS", "10"))
METRICS = {
    "rate": ("faults for each CPU ms", "page-faults / task-clock * 1e6"),
    "share": ("the user's share of faults", "page-faults:u / minor-faults"),
    "cost": ("CPU ns for each fault", "cpu-clock / faults"),
    "across": ("a formula across two groups", "max(minor-faults - faults / 2, 0) / task-clock"),
}


@dataclass
class Trial:
    truth: float
    value: float
    low: float | None
    high: float | None

    @property
    def held(self) -> bool:
        """A value with no interval counts as a miss."""
        return self.low is not None and self.high is not None and self.low <= self.truth <= self.high


def watch(pid: int, name: str, *options: str) -> subprocess.Popen[bytes]:
    """Returns once it is counting. It ends when its standard input does."""
    formulas = ",".join(f"{metric}={formula}" for metric, (_, formula) in METRICS.items())
    pmc = subprocess.Popen([PMC, "stat", "--json", "-o", name, "-M", formulas, *options,
                            "-p", str(pid), "--", "sh", "-c", "echo; read line; true"],
                           cwd=WORK, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert pmc.stdout is not None
    pmc.stdout.readline()
    return pmc


def metrics_in(name: str) -> dict[str, Any]:
    lines = map(json.loads, (WORK / name).read_text().splitlines())
    return {line["name"]: line for line in lines if line["type"] == "metric"}


def trial(command: Command) -> dict[str, Trial]:
    target = subprocess.Popen(["sh", "-c", 'echo; read line; exec "$@" >/dev/null', "sh", *command],
                              cwd=WORK, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert target.stdout is not None
    target.stdout.readline()
    watchers = [watch(target.pid, "truth"), watch(target.pid, "turns", "--counters", "2")]
    for process in (target, *watchers):
        process.communicate(b"\n")
        if process.returncode != 0:
            raise RuntimeError(f"{process.args!r} failed")
    truth, turns = metrics_in("truth"), metrics_in("turns")
    assert all(line["status"] == "exact" for line in truth.values()), truth
    assert all(line["status"] == "scaled" for line in turns.values()), turns
    return {name: Trial(truth[name]["value"], line["value"], line["low"], line["high"])
            for name, line in turns.items()}


def row(work: str, trials: list[Trial], target: float | None) -> Row:
    held = statistics.fmean(t.held for t in trials)
    widths = [(t.high - t.low) / 2 / t.truth for t in trials
              if t.low is not None and t.high is not None]
    error = statistics.fmean(abs(t.value / t.truth - 1) for t in trials)
    return Row(f"Intervals that hold {work}", f"{held:.1%} of {len(trials)}", "",
               f"mean error {error:.1%}; median half-width {statistics.median(widths):.1%}; "
               f"{len(trials) - len(widths)} with none",
               f"at least {target:.0%}" if target else "", held >= target if target else None)


def run() -> Iterator[Row]:
    need("g++", "tar", "zstd")
    commands: list[Command] = [
        programs.python(), programs.node(),
        ["g++", "-fsyntax-only", programs.SOURCES / "templates.cc"],
        ["sh", "-c", "tar cf - -C /usr include | zstd -3 --single-thread"],
    ]
    trials = [trial(command) for _ in range(RUNS) for command in commands]
    for name, (words, _) in METRICS.items():
        yield row(words, [each[name] for each in trials], None)
    yield row("a metric's truth", [t for each in trials for t in each.values()], 0.93)
