"""What counting a command costs, beside perf stat."""

from collections.abc import Iterator

from harness import PMCSTAT, Command, Row, need, race_brief

EVENTS = "task-clock,page-faults"


def row(work: str, ours: Command, theirs: Command) -> Row:
    pmcstat, perf, alone = race_brief([[*ours, "true"], [*theirs, "true"], ["true"]], 201)
    return Row(f"{work} ({alone * 1e3:.1f} ms alone)", f"{pmcstat * 1e3:.1f} ms",
               f"perf stat {perf * 1e3:.1f} ms", f"{pmcstat / perf:.2f} of its time",
               "at most 0.33", pmcstat / perf <= 1 / 3)


def run() -> Iterator[Row]:
    need("perf")
    yield row("Count `true`, default events", [PMCSTAT], ["perf", "stat"])
    yield row("Count `true`, two events", [PMCSTAT, "-d", "-p", EVENTS],
              ["perf", "stat", "-e", EVENTS])
