"""What recording with whole stacks costs, beside perf record."""

import os
import re
import statistics
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass

import programs
from harness import BUILD, PMCSTAT, WORK, Command, Row, measure, need, race_brief

PERF = ["perf", "record", "-q", "-B", "-N", "--no-bpf-event", "-o", "cost.data"]
# Runs copies of a command at once and reports on itself, so that what is left is the recorder's.
TARGET = BUILD / "bench/report_cost"


@dataclass
class Run:
    wall: float  # the target's
    recorder_cpu: float
    recorder_megabytes: float
    lost: int  # to a full ring
    dropped: int  # by the kernel, with room in the ring; known only for ours


def ours(hertz: int) -> Command:
    return [PMCSTAT, "-d", "--frequency", str(hertz), "-P", "cpu-clock", "-O", "cost.pmc", "--"]


def perfs(hertz: int) -> Command:
    return [*PERF, "-e", "cpu-clock", "-F", str(hertz), "--call-graph", "dwarf", "--"]


def output_of(command: Command) -> str:
    return subprocess.run(command, cwd=WORK, check=True, text=True, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT).stdout


def take_losses(errors: str) -> tuple[int, int]:
    """Of whichever recording was just made, which is then removed."""
    lost = dropped = 0
    if (WORK / "cost.pmc").exists():
        report = output_of([PMCSTAT, "-R", "cost.pmc", "--folded", os.devnull])
        lost = sum(map(int, re.findall(r"at least (\d+) records were lost", errors)))
        dropped = int(re.findall(r"samples: (?:at least )?(\d+) lost", report)[0]) - lost
    elif (WORK / "cost.data").exists():
        report = output_of(["perf", "script", "-i", "cost.data", "-G", "-F", "tid",
                            "--show-lost-events"])
        lost = sum(map(int, re.findall(r"PERF_RECORD_LOST lost (\d+)", report)))
    for name in ("cost.pmc", "cost.data"):
        (WORK / name).unlink(missing_ok=True)
    return lost, dropped


def record(recorder: Command, copies: int, work: Command) -> Run:
    whole = measure([*recorder, TARGET, "cost.txt", str(copies), *work])
    wall, cpu, kilobytes = map(float, (WORK / "cost.txt").read_text().split())
    return Run(wall, whole.cpu - cpu, kilobytes * 1024 / 1e6, *take_losses(whole.errors))


def compete(recorders: list[Command], copies: int, work: Command, rounds: int) -> list[list[Run]]:
    runs = [[record(recorder, copies, work) for recorder in recorders] for _ in range(rounds)]
    return [list(column) for column in zip(*runs)]


def losses(work: str, mine: list[Run], theirs: list[Run]) -> Row:
    lost = sum(run.lost for run in mine)
    return Row(f"{work}: records lost to a full ring in {len(mine)} runs", str(lost),
               f"perf {sum(run.lost for run in theirs)}",
               f"the kernel dropped {sum(run.dropped for run in mine)} more", "none", lost == 0)


def start_up() -> Iterator[Row]:
    log, data = WORK / "true.pmc", WORK / "true.data"
    mine, theirs = race_brief([[PMCSTAT, "-P", "cpu-clock", "-O", log, "true"],
                               [*PERF[:-1], data, "-g", "true"]], 31)
    yield Row("Record `true`", f"{mine * 1e3:.1f} ms", f"perf {theirs * 1e3:.0f} ms",
              f"{mine / theirs:.2f} of its time", "at most 0.25", mine <= theirs / 4)


def at_4_khz() -> Iterator[Row]:
    alone, mine, theirs = compete([[], ours(4000), perfs(4000)], 1, programs.python(1), 15)
    slower = [statistics.median(run.wall / bare.wall - 1 for run, bare in zip(runs, alone))
              for runs in (mine, theirs)]
    yield losses("Record python3 at 4 kHz", mine, theirs)
    yield Row("Record python3 at 4 kHz: the target slows by", f"{slower[0]:.1%}",
              f"perf {slower[1]:.1%}", "", "no more than perf", slower[0] <= slower[1])
    brief, long = (record(ours(4000), 1, programs.python(scale)) for scale in (4, 40))
    yield Row(f"Record python3 at 4 kHz: memory after {brief.wall:.0f} s and {long.wall:.0f} s",
              f"{brief.recorder_megabytes:.0f} and {long.recorder_megabytes:.0f} MB", "", "",
              "under 100 MB", long.recorder_megabytes < 100)


def at_10_khz() -> Iterator[Row]:
    work = "Record python3 on every core at 10 kHz"
    mine, theirs = compete([ours(10000), perfs(10000)], len(os.sched_getaffinity(0)),
                           programs.python(3), 5)
    cpu = [statistics.median(run.recorder_cpu for run in runs) for runs in (mine, theirs)]
    yield losses(work, mine, theirs)
    yield Row(f"{work}: the recorder's CPU", f"{cpu[0]:.2f} s", f"perf {cpu[1]:.2f} s",
              f"{cpu[0] / cpu[1]:.2f} of it", "at most 1", cpu[0] <= cpu[1])


def run() -> Iterator[Row]:
    need("perf")
    yield from start_up()
    yield from at_4_khz()
    yield from at_10_khz()
