"""Multiplexed estimates and their bounds, against always-on twins of the same events.

The turns and the interval were tuned on other programs: perl, git, sqlite3, xz,
rustc, java, clang, find, objdump and sort.
"""

import math
import os
import statistics
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass

import programs
from harness import BUILD, WORK, Command, Row, Skip, need

PROGRAM = BUILD / "bench/accuracy"
EVENTS = {"page-faults": "faults", "raw_syscalls:sys_enter": "system calls"}
RUNS = int(os.environ.get("PMC_BENCH_RUNS", "30"))


@dataclass
class Estimate:
    """Errors and bounds, as fractions of the truth."""
    error: float
    low: float
    high: float
    plain_error: float  # with turns of 4 ms

    @property
    def held(self) -> bool:
        return self.low <= 0 <= self.high


def launch(mode: str, command: Command) -> str:
    return subprocess.run([PROGRAM, mode, *EVENTS, *command], cwd=WORK, check=True, text=True,
                          stdout=subprocess.PIPE).stdout


def estimate(command: Command, runs: int) -> dict[str, list[Estimate]]:
    """Each run gives two estimates of each event, from different turns."""
    streams: dict[str, list[Estimate]] = {name: [] for name in EVENTS.values()}
    for _ in range(runs):
        for line in launch("twin", command).splitlines():
            event, truth, value, low, high, _, plain = line.split()
            streams[EVENTS[event]].append(
                Estimate(*(int(figure) / int(truth) - 1 for figure in (value, low, high, plain))))
    return streams


def errors(estimates: list[Estimate]) -> tuple[float, float]:
    return (statistics.fmean(abs(e.error) for e in estimates),
            statistics.fmean(abs(e.plain_error) for e in estimates))


def coverage(estimates: list[Estimate]) -> float:
    return statistics.fmean(e.held for e in estimates)


def stream_row(name: str, estimates: list[Estimate]) -> Row:
    ours, plain = errors(estimates)
    width = (statistics.median((e.high - e.low) / 2 for e in estimates)
             / math.sqrt(statistics.fmean(e.error ** 2 for e in estimates)))
    return Row(f"Estimate {name}", f"{ours:.1%} error", f"4 ms turns {plain:.1%}",
               f"{coverage(estimates):.0%} held; half-width {width:.1f} x RMS error",
               "at least 85%; at most 3", coverage(estimates) >= 0.85 and width <= 3)


def slowdown(commands: list[Command], pairs: int) -> Row:
    ratios = []
    for command in commands:
        for pair in range(pairs):
            modes = ("turns", "none") if pair % 2 else ("none", "turns")
            seconds = {mode: float(launch(mode, command)) for mode in modes}
            ratios.append(seconds["turns"] / seconds["none"] - 1)
    middle = statistics.median(ratios)
    error = 1.25 * statistics.stdev(ratios) / math.sqrt(len(ratios))
    return Row("Those programs, slowed by turns", f"{middle:+.1%}", "", f"standard error {error:.1%}",
               "at most 2%", middle <= 0.02)


def interruptions(pairs: int) -> Row:
    """Far less noisy than run times, but blind to what turns do to caches."""
    def lost(mode: str) -> float:
        launch(mode, [PROGRAM, "gaps", "lost"])
        return float((WORK / "lost").read_text())

    extra = statistics.median(lost("turns") - lost("none") for _ in range(pairs))
    return Row("Time that turns take from a loop of 1.5 s", f"{extra:.1%}", "", "", "at most 2%",
               extra <= 0.02)


def run() -> Iterator[Row]:
    need("g++", "tar", "zstd")
    if subprocess.run([PROGRAM, "none", *EVENTS, "true"], capture_output=True,
                      check=False).returncode != 0:
        raise Skip("counting system calls needs root")
    real: dict[str, Command] = {
        "python3": programs.python(), "node": programs.node(),
        "g++": ["g++", "-fsyntax-only", programs.SOURCES / "templates.cc"],
        "tar into zstd": ["sh", "-c", "tar cf - -C /usr include | zstd -3 --single-thread"],
    }
    everything = []
    for name, command in real.items():
        launch("none", command)
        for stream, estimates in estimate(command, RUNS).items():
            everything += estimates
            yield stream_row(f"{stream} of {name}", estimates)
    ours, plain = errors(everything)
    yield Row("Mean error of those streams", f"{ours:.1%}", f"4 ms turns {plain:.1%}",
              f"{ours / plain:.2f} times", "at most 0.8", ours <= 0.8 * plain)
    yield Row("Their intervals that hold the truth", f"{coverage(everything):.1%}", "",
              f"of {len(everything)}", "at least 93%", coverage(everything) >= 0.93)
    for phase in (2500, 4000):
        streams = estimate([PROGRAM, "phases", str(phase)], RUNS // 2)
        yield stream_row(f"phases of {phase / 1000:g} ms", sum(streams.values(), []))
    steady: list[Estimate] = sum(estimate([PROGRAM, "steady", "150000"], RUNS // 3).values(), [])
    bias = statistics.fmean(e.error for e in steady)
    yield Row("Bias on a steady workload", f"{bias:+.2%}", "", f"{coverage(steady):.0%} held",
              "under 0.5%", abs(bias) < 0.005)
    yield slowdown(list(real.values()), RUNS // 5)
    yield interruptions(RUNS // 6)
