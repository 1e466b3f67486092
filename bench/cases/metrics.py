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

RUNS = int(os.environ.get("PMC_BENCH_RUNS", "8"))
METRICS = {
    "rate": ("faults for each CPU ms", "page-faults / task-clock * 1e6"),
    "share": ("the user's share of faults", "page-faults:u / minor-faults"),
    "cost": ("CPU ns for each fault", "cpu-clock / faults"),
    "across": ("a formula across two groups", "max(minor-faults - faults / 2, 0) / task-clock"),
}


@dataclass
class Trial:
    spec: str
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


def lines_in(name: str, kind: str) -> list[Any]:
    return [line for line in map(json.loads, (WORK / name).read_text().splitlines())
            if line["type"] == kind]


def trials_of(kind: str) -> list[Trial]:
    truth = {line["spec"]: line for line in lines_in("truth", kind)}
    turns = lines_in("turns", kind)
    assert all(line["status"] == "exact" for line in truth.values()), truth
    assert all(line["status"] == "scaled" for line in turns), turns
    return [Trial(line["spec"], truth[line["spec"]]["value"], line["value"], line["low"],
                  line["high"]) for line in turns]


def count(command: Command) -> None:
    target = subprocess.Popen(["sh", "-c", 'echo; read line; exec "$@" >/dev/null', "sh", *command],
                              cwd=WORK, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert target.stdout is not None
    target.stdout.readline()
    watchers = [watch(target.pid, "truth"), watch(target.pid, "turns", "--counters", "2")]
    for process in (target, *watchers):
        process.communicate(b"\n")
        if process.returncode != 0:
            raise RuntimeError(f"{process.args!r} failed")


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
    metrics: list[Trial] = []
    inputs: list[Trial] = []
    for command in commands * RUNS:
        count(command)
        metrics += trials_of("metric")
        inputs += [t for t in trials_of("total") if "faults" in t.spec]
    for name, (words, _) in METRICS.items():
        yield row(words, [t for t in metrics if t.spec.startswith(f"{name}=")], None)
    yield row("the counts of faults in those", inputs, None)
    yield row("a metric's truth", metrics, 0.93)
