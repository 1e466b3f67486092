"""Frame-pointer stacks beside perf report, growth, and refusals. See also reports.py."""

import re
import subprocess
import sys
from collections.abc import Iterator

import programs
from harness import PMCSTAT, SOURCE, WORK, Command, Cost, Row, measure, need, race

SAMPLES = 130_000
FREQUENCY = "10000"
ROUNDS = 3
REPORTS: list[Command] = [
    ["--folded", "out"], ["-G", "out"], ["-F", "out"], ["--pprof", "out"],
    ["--flamegraph", "out.html"], ["--flamegraph", "out.svg"], ["-g", "-D", "."], ["-T"],
    ["-m", "out"], ["-a", "out"],
]


def folding(recording: str) -> Command:
    return [PMCSTAT, "-R", recording, "--folded", "out"]


def samples_in(recording: str) -> int:
    notes = subprocess.run([*folding(recording), "-o", "-"], cwd=WORK, check=True,
                           capture_output=True, text=True).stdout
    return int(re.findall(r"#samples/total +(\d+)", notes)[0])


def record(name: str, recorder: Command) -> int:
    """Runs CPython for long enough, and returns the number of samples."""
    scale = 14
    while not (WORK / name).exists() or (samples := samples_in(name)) < SAMPLES:
        measure([*recorder, "--", *programs.python(scale)])
        scale = scale * SAMPLES * 21 // (20 * samples_in(name)) + 1
    return samples


def perf_recorder(name: str, stacks: str) -> Command:
    return ["perf", "record", "-q", "-N", "--no-bpf-event", "-e", "cpu-clock", "-F", FREQUENCY,
            "--call-graph", stacks, "-o", name]


def shown(cost: Cost) -> str:
    return f"{cost.wall:.3f} s, {cost.megabytes:.0f} MB"


def versus(work: str, ours: Cost, peer: str, theirs: Cost, times: float, megabytes: int = 0) -> Row:
    ratio = theirs.wall / ours.wall
    return Row(work, shown(ours), f"{peer}: {shown(theirs)}", f"{ratio:.1f} times as fast",
               f"{times:g} times" + (f", under {megabytes} MB" if megabytes else ""),
               ratio >= times and (megabytes == 0 or ours.megabytes < megabytes))


def frame_pointers() -> Iterator[Row]:
    samples = record("fp.data", perf_recorder("fp.data", "fp"))
    ours, report = race([[PMCSTAT, "-R", "fp.data", "-G", "out"],
                         ["perf", "report", "--stdio", "-i", "fp.data"]], ROUNDS)
    yield versus(f"perf.data with {samples:,} frame-pointer samples to `-G`", ours, "perf report",
                 report, 5)


def growth() -> Iterator[Row]:
    """A log joined to itself has more samples, and no more distinct stacks."""
    record("ours.pmc", [PMCSTAT, "--frequency", FREQUENCY, "-P", "cpu-clock", "-O", "ours.pmc"])
    log = (WORK / "ours.pmc").read_bytes()
    with (WORK / "tenfold.pmc").open("wb") as tenfold:
        tenfold.writelines([log] * 10)
    once, ten = race([folding("ours.pmc"), folding("tenfold.pmc")], ROUNDS)
    slower, larger = ten.wall / once.wall, ten.megabytes / once.megabytes
    yield Row("That log ten times over to folded stacks", shown(ten), f"once: {shown(once)}",
              f"{slower:.1f} times the time, {larger:.2f} times the memory",
              "11 times; the same memory", slower <= 11 and larger < 1.15)


def refusals() -> Iterator[Row]:
    folder = WORK / "excesses"
    folder.mkdir(exist_ok=True)
    subprocess.run([sys.executable, "-B", SOURCE / "tests/analysis/input/perfgen.py", "excesses", folder],
                   check=True)
    costs = race([["sh", "-c", '"$@" || test $? = 65', "sh", *folding(str(path))]
                  for path in folder.iterdir()], ROUNDS)
    worst = Cost(max(c.wall for c in costs), max(c.cpu for c in costs), max(c.megabytes for c in costs))
    yield Row(f"Input past each of {len(costs)} limits, at worst", shown(worst), "", "",
              "1 s, 256 MB", worst.wall < 1 and worst.megabytes < 256)


def run() -> Iterator[Row]:
    need("perf")
    yield from frame_pointers()
    yield from growth()
    yield from refusals()
