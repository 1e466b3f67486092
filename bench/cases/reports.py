"""From a recording to each report, beside perf script and samply.

The programs are Debian's python3, which is stripped, and g++'s compiler, which
is a large C++ program. PMC_BENCH_PROGRAM=python3 or g++ chooses one.
"""

import os
import shutil
import statistics
from collections.abc import Iterator, Sequence

import programs
from cases import analysis
from harness import PMC, PMCSTAT, WORK, Command, Cost, Row, measure, need, spread

ROUNDS = 3
PROGRAMS = {"python3": (programs.python, 8), "g++": (programs.cxx, 5)}
LOG, DWARF = "reports.pmc", "reports.data"
REPORTS: dict[str, Command] = {
    **{f"pmcstat {' '.join(map(str, report))}": [PMCSTAT, "-R", LOG, *report] for report in analysis.REPORTS},
    "pmc report": [PMC, "report", "-i", LOG],
    "pmc report --tree": [PMC, "report", "-i", LOG, "--tree"],
}


def shown(costs: Sequence[Cost]) -> str:
    return f"{spread([cost.wall for cost in costs], '.3f')} s, {max(cost.megabytes for cost in costs):.0f} MB"


def versus(work: str, ours: Sequence[Cost], peer: str, theirs: Sequence[Cost], times: int,
           scale: float = 1) -> Row:
    """`scale` is the number of our samples for each of the peer's."""
    ratios = [other.wall * scale / one.wall for one, other in zip(ours, theirs)]
    return Row(work, shown(ours), f"{peer}: {shown(theirs)}", f"{spread(ratios, '.1f')} times as fast",
               f"{times} times", statistics.median(ratios) >= times)


def reports_of(name: str, program: Command) -> Iterator[Row]:
    measure([*analysis.perf_recorder(DWARF, "dwarf"), "--", *program])
    measure([PMCSTAT, "-d", "--frequency", analysis.FREQUENCY, "-P", "cpu-clock", "-O", LOG, "--", *program])
    samples, logged = analysis.samples_in(DWARF), analysis.samples_in(LOG)
    commands: dict[str, Command] = {
        "folded": analysis.folding(DWARF), "perf script": ["perf", "script", "--no-inline", "-i", DWARF], **REPORTS}
    if shutil.which("samply"):
        commands["samply import"] = ["samply", "import", "-s", "-o", "out", DWARF]
    rounds = [{key: measure(command) for key, command in commands.items()} for _ in range(ROUNDS)]
    costs = {key: [one[key] for one in rounds] for key in commands}
    for recording in DWARF, LOG:
        (WORK / recording).unlink()

    work = f"{name}: perf.data with {samples:,} DWARF samples to folded stacks"
    for peer, times in ("perf script", 25), ("samply import", 5):
        yield (versus(work, costs["folded"], peer, costs[peer], times) if peer in costs else
               Row(work, "", peer, "skipped: it is not installed", f"{times} times", None))
    for report in REPORTS:
        yield versus(f"{name}: our log of {logged:,} samples to `{report}`, sample for sample", costs[report],
                     "perf script", costs["perf script"], 80, logged / samples)


def run() -> Iterator[Row]:
    need("perf")
    chosen = os.environ.get("PMC_BENCH_PROGRAM")
    for name in [chosen] if chosen else PROGRAMS:
        program, scale = PROGRAMS[name]
        yield from reports_of(name, program(scale))
