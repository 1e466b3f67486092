"""Multiplexed estimates and their bounds, against always-on twins of the same events.

The turns and the interval were tuned on other programs, which docs/estimates.md
lists. Each program is repeated for a fixed time, about two minutes in all.
PMC_BENCH_SECONDS changes that.
"""

import math
import os
import statistics
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass

import programs
from harness import BUILD, WORK, Command, Row, Skip, need

PROGRAM = BUILD / "bench/accuracy"
EVENTS = {"page-faults": "faults", "raw_syscalls:sys_enter": "system calls"}
SECONDS = float(os.environ.get("PMC_BENCH_SECONDS", "120"))


@dataclass
class Estimate:
    """Errors and bounds, as fractions of the truth."""
    error: float
    low: float
    high: float
    plain_error: float  # with turns of 4 ms

    @property
    def bounded(self) -> bool:
        return self.high > -1

    @property
    def held(self) -> bool:
        return self.low <= 0 <= self.high


def launch(mode: str, command: Command) -> str:
    return subprocess.run([PROGRAM, mode, *EVENTS, *command], cwd=WORK, check=True, text=True,
                          stdout=subprocess.PIPE).stdout


def estimate(command: Command, share: float) -> dict[str, list[Estimate]]:
    """Takes a share of the time. Each run gives two estimates of each event."""
    streams: dict[str, list[Estimate]] = {name: [] for name in EVENTS.values()}
    end = time.monotonic() + share * SECONDS
    while time.monotonic() < end or not any(streams.values()):
        for line in launch("twin", command).splitlines():
            event, truth, value, low, high, _, plain = line.split()
            streams[EVENTS[event]].append(
                Estimate(*(int(figure) / int(truth) - 1 for figure in (value, low, high, plain))))
    return streams


def errors(estimates: list[Estimate]) -> tuple[float, float]:
    return (statistics.fmean(abs(e.error) for e in estimates),
            statistics.fmean(abs(e.plain_error) for e in estimates))


def bounded(estimates: list[Estimate]) -> list[Estimate]:
    return [e for e in estimates if e.bounded]


def coverage(estimates: list[Estimate]) -> float:
    return statistics.fmean(e.held for e in estimates) if estimates else 0


def stream_row(name: str, estimates: list[Estimate]) -> Row:
    ours, plain = errors(estimates)
    result, met = "no intervals", False
    if found := bounded(estimates):
        width = (statistics.median((e.high - e.low) / 2 for e in found)
                 / math.sqrt(statistics.fmean(e.error ** 2 for e in found)))
        result = f"{coverage(found):.0%} of {len(found)} held; half-width {width:.1f} x RMS error"
        met = coverage(found) >= 0.9 and width <= 2.5
        if len(found) < len(estimates):
            result += f"; {len(estimates) - len(found)} had no interval"
    return Row(f"Estimate {name}", f"{ours:.1%} error", f"4 ms turns {plain:.1%}", result,
               "at least 90%; at most 2.5", met)


def error_row(name: str, streams: list[list[Estimate]]) -> Row:
    """Each stream weighs the same, however often it ran."""
    ours, plain = (statistics.fmean(column) for column in zip(*map(errors, streams)))
    return Row(f"Mean error, {name}", f"{ours:.1%}", f"4 ms turns {plain:.1%}",
               f"{ours / plain:.2f} times", "at most 0.4", ours <= 0.4 * plain)


def coverage_row(streams: list[list[Estimate]]) -> Row:
    found = [bounded(stream) for stream in streams]
    held = statistics.fmean(coverage(stream) for stream in found if stream)
    return Row("Intervals that hold the truth, mean of all streams", f"{held:.1%}", "",
               f"of {sum(map(len, found))}", "at least 95%", held >= 0.95)


def bias_row() -> Row:
    steady: list[Estimate] = sum(estimate([PROGRAM, "steady", "100000"], 0.06).values(), [])
    bias = statistics.fmean(e.error for e in steady)
    return Row("Bias on a steady workload", f"{bias:+.2%}", "",
               f"{coverage(bounded(steady)):.0%} of {len(bounded(steady))} held", "under 0.5%",
               abs(bias) < 0.005)


def interruptions() -> Row:
    """Far less noisy than run times, but blind to what turns do to caches."""
    def lost(mode: str) -> float:
        launch(mode, [PROGRAM, "gaps", "lost"])
        return float((WORK / "lost").read_text())

    extras = [lost("turns") - lost("none") for _ in range(max(1, round(SECONDS / 40)))]
    extra = statistics.median(extras)
    return Row("Time that turns take from a loop of 1.5 s", f"{extra:.1%}", "",
               f"{min(extras):.1%} to {max(extras):.1%}", "at most 2%", extra <= 0.02)


def workloads() -> dict[str, tuple[float, dict[str, Command]]]:
    """By kind: the share of the time that each program gets, and the programs."""
    return {
        "long programs": (0.14, {
            "python3": programs.python(), "node": programs.node(),
            "g++": ["g++", "-fsyntax-only", programs.SOURCES / "templates.cc"],
            "tar into zstd": ["sh", "-c", "tar cf - -C /usr include | zstd -3 --single-thread"],
        }),
        "short programs": (0.04, {
            "python3's imports": ["/usr/bin/python3", "-B", "-c", "import argparse, json"],
            "node's start": ["node", "-e", "0"],
        }),
        "bursty programs": (0.04, {
            "random bursts": [PROGRAM, "bursts", "60"],
            "phases of 2.5 ms": [PROGRAM, "phases", "2500"],
            "phases of 4 ms": [PROGRAM, "phases", "4000"],
        }),
    }


def run() -> Iterator[Row]:
    need("g++", "tar", "zstd")
    if subprocess.run([PROGRAM, "none", *EVENTS, "true"], capture_output=True,
                      check=False).returncode != 0:
        raise Skip("counting system calls needs root")
    everything = []
    for kind, (share, commands) in workloads().items():
        streams = []
        for name, command in commands.items():
            launch("none", command)
            for stream, estimates in estimate(command, share).items():
                streams.append(estimates)
                yield stream_row(f"{stream} of {name}", estimates)
        yield error_row(kind, streams)
        everything += streams
    yield coverage_row(everything)
    yield bias_row()
    yield interruptions()
