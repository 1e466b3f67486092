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

    # Memory follows the distinct addresses, so the same code is read with more samples.
    thrice, = race([listing(*["dwarf.data"] * 3)], ROUNDS)
    larger = thrice.megabytes / ours.megabytes
    yield Row("That perf.data three times over to `pmc samples --json`", shown(thrice), f"once: {shown(ours)}",
              f"{larger:.2f} times the memory", "the same memory", larger < 1.15)
