"""The rows of docs/performance.md: each a median of ratios to the peer, with their range."""

import shutil
import statistics
from collections.abc import Iterator, Sequence

import programs
from cases import analysis, recording, stacks
from harness import PMCSTAT, WORK, Command, Row, measure, need, race_brief, spread

ROUNDS = 5


def share(work: str, peer: str, seconds: Sequence[Sequence[float]]) -> Row:
    """From our time and the peer's in each round."""
    ours, theirs = (statistics.median(column) for column in zip(*seconds))
    return Row(work, f"{ours * 1e3:,.1f} ms", f"{peer}: {theirs * 1e3:,.1f} ms",
               spread([mine / other for mine, other in seconds], ".3f") + " of its time", "", None)


def brief(work: str, ours: Command, peer: str, theirs: Command, runs: int) -> Row:
    return share(work, peer, [race_brief([ours, theirs], runs) for _ in range(ROUNDS)])


def lengthy(work: str, ours: Command, peer: str, theirs: Command) -> Row:
    return share(work, peer, [[measure(ours).wall, measure(theirs).wall] for _ in range(ROUNDS)])


def starting() -> Iterator[Row]:
    yield brief("Count `true`", [PMCSTAT, "true"], "perf stat", ["perf", "stat", "true"], 21)
    yield brief("Record `true`", [PMCSTAT, "-O", WORK / "true.pmc", "true"], "perf record",
                [*recording.PERF[:-1], WORK / "true.data", "--call-graph", "dwarf", "true"], 3)


def recording_python() -> Iterator[Row]:
    work = "Record python3 at 4 kHz"
    alone, mine, theirs = recording.compete(
        [[], recording.ours(4000), recording.perfs(4000)], 1, programs.python(1), ROUNDS)
    ours, perfs = (spread([run.wall / bare.wall - 1 for run, bare in zip(runs, alone)], "+.0%")
                   for runs in (mine, theirs))
    yield Row(f"{work}: the target's time", ours, f"perf record: {perfs}", "", "", None)
    yield share(f"{work}: the recorder's CPU", "perf record",
                [[one.recorder_cpu, other.recorder_cpu] for one, other in zip(mine, theirs)])


def whole_stacks() -> Iterator[Row]:
    """The range is over the programs."""
    whole: list[tuple[float, float]] = []
    sizes: list[tuple[float, float]] = []
    for program in programs.ALL.values():
        ours = stacks.record_ours("whole.pmc.zst", program(1))
        perfs = stacks.record_perfs("whole.data", program(1), "-z")
        samples, reached, _ = stacks.our_stacks("whole.pmc.zst")
        perfs_samples, perfs_reached = stacks.perfs_stacks("whole.data")
        whole.append((reached / samples, perfs_reached / perfs_samples))
        sizes.append((ours / samples, perfs / perfs_samples))
    yield Row("Whole stacks, of all samples", spread([one for one, _ in whole], ".1%"),
              "perf: " + spread([other for _, other in whole], ".1%"), "", "", None)
    yield Row("Bytes a sample, both compressed", spread([one for one, _ in sizes], ".0f"),
              "perf record -z: " + spread([other for _, other in sizes], ".0f"),
              spread([one / other for one, other in sizes], ".3f") + " of its size", "", None)


def reporting() -> Iterator[Row]:
    for kind in "dwarf", "fp":
        measure([*analysis.perf_recorder(f"brief-{kind}.data", kind), "--", *programs.python(4)])
    work = f"A perf.data of {analysis.samples_in('brief-dwarf.data'):,} DWARF samples to stacks"
    folding = analysis.folding("brief-dwarf.data")
    yield lengthy(work, folding, "perf script", ["perf", "script", "--no-inline", "-i", "brief-dwarf.data"])
    if shutil.which("samply"):
        yield lengthy(work, folding, "samply import", ["samply", "import", "-s", "-o", "out", "brief-dwarf.data"])
    yield lengthy(f"A perf.data of {analysis.samples_in('brief-fp.data'):,} frame-pointer samples to a call graph",
                  [PMCSTAT, "-R", "brief-fp.data", "-G", "out"], "perf report",
                  ["perf", "report", "--stdio", "-i", "brief-fp.data"])


def run() -> Iterator[Row]:
    need("perf")
    yield from starting()
    yield from recording_python()
    yield from whole_stacks()
    yield from reporting()
