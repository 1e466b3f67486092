"""pmc samples, beside perf script."""

from collections.abc import Iterator

from cases.analysis import ROUNDS, perf_recorder, record, shown, versus
from harness import BUILD, Command, Row, need, race

PMC = BUILD / "bin/pmc"


def listing(*recordings: str) -> Command:
    return [PMC, "samples", "--json", *recordings]


def run() -> Iterator[Row]:
    need("perf")
    samples = record("dwarf.data", perf_recorder("dwarf.data", "dwarf"))
    script: Command = ["perf", "script", "--no-inline", "-i", "dwarf.data"]
    ours, text, theirs = race([listing("dwarf.data"), [PMC, "samples", "dwarf.data"], script], ROUNDS)
    work = f"perf.data with {samples:,} DWARF samples to"
    yield versus(f"{work} `pmc samples --json`", ours, "perf script", theirs, 10, 150)
    yield versus(f"{work} `pmc samples`", text, "perf script", theirs, 10, 150)

    # Time cuts the samples down, and leaves the same binaries to be read.
    part, whole = race([[*listing("dwarf.data"), "--time", ":2"], listing("dwarf.data")], ROUNDS)
    larger = whole.megabytes / part.megabytes
    yield Row("All of those samples, beside their first 2 s", shown(whole), f"2 s: {shown(part)}",
              f"{larger:.2f} times the memory", "the same memory", larger < 1.15)
