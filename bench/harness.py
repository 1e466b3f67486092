"""What the benchmarks share. Each bench/cases/NAME.py defines run(), which
yields Rows; `bench/run NAME` prints them."""

import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("PMC_BUILD", SOURCE / "build")).resolve()
PMC = BUILD / "bin/pmc"
PMCSTAT = BUILD / "bin/pmcstat"
# Recordings that several benchmarks read. bench/run makes and removes it.
WORK = Path(os.environ.get("PMC_BENCH_WORK", BUILD / "bench/work"))

Command = Sequence[str | Path]


class Skip(Exception):
    """The benchmark cannot run here, for the reason given."""


@dataclass
class Row:
    work: str
    ours: str
    peer: str
    result: str  # usually a ratio of the two
    target: str
    met: bool | None  # None where there is no target, or no result


@dataclass
class Cost:
    wall: float  # seconds
    cpu: float  # seconds, with the children that it waited for
    megabytes: float  # the largest resident size among them
    errors: str = ""  # its standard error


def spread(values: Sequence[float], form: str) -> str:
    """The median, and the range."""
    return f"{statistics.median(values):{form}} ({min(values):{form}} to {max(values):{form}})"


def need(*programs: str) -> None:
    for program in programs:
        if not shutil.which(program):
            raise Skip(f"{program} is not installed")


def measure(command: Command) -> Cost:
    """Runs a command once in WORK, discarding its output."""
    need("time")
    # Replacing the last command's report would be charged to this one.
    (WORK / "out").unlink(missing_ok=True)
    with tempfile.NamedTemporaryFile("r") as usage:
        # A child of ours would inherit our own peak size; one of time(1)'s does not.
        begun = time.perf_counter()
        done = subprocess.run(["time", "-o", usage.name, "-f", "%U %S %M", *command], cwd=WORK,
                              stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL,
                              stderr=subprocess.PIPE, text=True, check=False)
        wall = time.perf_counter() - begun
        if done.returncode != 0:
            raise RuntimeError(f"{command} failed: {done.stderr[-2000:]}")
        user, system, kilobytes = map(float, usage.read().split())
    return Cost(wall, user + system, kilobytes * 1024 / 1e6, done.stderr)


def race(commands: Sequence[Command], rounds: int) -> list[Cost]:
    """Each command's median cost, from runs that take turns."""
    runs = [[measure(command) for command in commands] for _ in range(rounds)]
    return [
        Cost(statistics.median(cost.wall for cost in costs),
             statistics.median(cost.cpu for cost in costs),
             max(cost.megabytes for cost in costs))
        for costs in zip(*runs)
    ]


def race_brief(commands: Sequence[Command], rounds: int) -> list[float]:
    """Median seconds of commands so brief that time(1) would count."""
    quiet = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_WRONLY, 0) for fd in (1, 2)]

    def once(command: Command) -> float:
        argv = [shutil.which(str(command[0])) or str(command[0]), *map(str, command[1:])]
        begun = time.perf_counter()
        _, status = os.waitpid(os.posix_spawn(argv[0], argv, os.environ, file_actions=quiet), 0)
        if status != 0:
            raise RuntimeError(f"{command} failed")
        return time.perf_counter() - begun

    runs = [[once(command) for command in commands] for _ in range(rounds)]
    return [statistics.median(times) for times in zip(*runs)]
