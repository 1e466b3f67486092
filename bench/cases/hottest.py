"""pmc report and pmc diff: their speed, and how often they are wrong on real recordings."""

import json
import subprocess
from collections.abc import Iterator
from typing import Any

import programs
from harness import PMC, PMCSTAT, SOURCE, WORK, Row, measure, need, race

SAMPLES = 150_000
ROUNDS = 11
RECORDINGS = 100
CHANGED_RECORDINGS = 20
# In a round of the workload, as fractions of the whole.
TRUE_SHARES = {("work", "namesakes"): 1 / 3, ("work", "libnamesakes.so"): 1 / 3}


def lines_of(subcommand: str, *args: str) -> list[dict[str, Any]]:
    done = subprocess.run([PMC, subcommand, "--json", *args], cwd=WORK, check=True, capture_output=True)
    return [json.loads(line) for line in done.stdout.splitlines()]


def key(row: dict[str, Any]) -> tuple[str, str]:
    return row["name"], (row["object"] or "").rpartition("/")[2]


def speed() -> Iterator[Row]:
    scale, samples = 2, 0
    while samples < SAMPLES:
        measure([PMC, "record", "-q", "-e", "cpu-clock", "-F", "10000", "-o", "hot.data", *programs.python(scale)])
        samples = lines_of("report", "hot.data")[-1]["samples"]
        scale = scale * SAMPLES * 11 // (10 * samples) + 1
    folded, ours = race([[PMCSTAT, "-R", "hot.data", "--folded", "-"], [PMC, "report", "hot.data"]], ROUNDS)
    yield Row(f"`pmc report` on {samples:,} samples", f"{ours.wall:.3f} s, {ours.megabytes:.0f} MB",
              f"`--folded`: {folded.wall:.3f} s, {folded.megabytes:.0f} MB",
              f"{ours.wall / folded.wall:.2f} times the time", "1 time at most", ours.wall <= folded.wall)


def record_namesakes(name: str, library_units: int, frequency: int = 4000) -> str:
    measure([PMC, "record", "-q", "-e", "cpu-clock:u", "-F", str(frequency), "-o", name,
             "./namesakes", "200", "1", str(library_units)])
    return name


def changes(before: str, after: str) -> set[tuple[str, str]]:
    return {key(row) for row in lines_of("diff", before, after)[:-1] if row["verdict"] in ("grew", "shrank")}


def coverage(rate: str, recordings: list[str]) -> Row:
    """Samples are independent only where the period is longer than a round; elsewhere margins are wide."""
    held = [row["self_low"] <= TRUE_SHARES[key(row)] <= row["self_high"]
            for name in recordings for row in lines_of("report", name)[:-1] if key(row) in TRUE_SHARES]
    return Row(f"Margins of `pmc report` that hold the true share, at {rate}", f"{sum(held)} of {len(held)}", "",
               f"{sum(held) / len(held):.1%}", "about 95% at least", sum(held) >= 0.92 * len(held))


def errors() -> Iterator[Row]:
    for flags in (["-DLIBRARY", "-shared", "-fPIC", "-o", "libnamesakes.so"],
                  ["-o", "namesakes", "-L.", "-lnamesakes", "-Wl,-rpath,$ORIGIN"]):
        subprocess.run(["cc", "-O1", SOURCE / "tests/pmc_tool/subjects/namesakes.c", *flags], cwd=WORK, check=True)
    like = [record_namesakes(f"like{i}.data", 1) for i in range(RECORDINGS)]
    yield coverage("4,000 Hz", like)
    yield coverage("397 Hz",
                   [record_namesakes(f"sparse{i}.data", 1, 397) for i in range(RECORDINGS)])
    alarms = [bool(changes(*pair)) for pair in zip(like, like[1:])]
    yield Row("`pmc diff` of like runs of 100 functions: any called changed", f"{sum(alarms)} of {len(alarms)}",
              "", f"{sum(alarms) / len(alarms):.1%}", "about 5% at most", sum(alarms) <= 0.09 * len(alarms))
    found = [changes(before, record_namesakes("changed.data", 2)) == {("work", "libnamesakes.so")}
             for before in like[:CHANGED_RECORDINGS]]
    yield Row("`pmc diff` where one of two namesakes doubled: it alone is listed", f"{sum(found)} of {len(found)}",
              "", f"{sum(found) / len(found):.0%}", "90%", sum(found) >= 0.9 * len(found))


def run() -> Iterator[Row]:
    need("cc")
    yield from speed()
    yield from errors()
