"""What counting a command costs, beside perf stat."""

import statistics
from collections.abc import Iterator

from harness import PMC, PMCSTAT, Command, Row, need, race_brief, spread

EVENTS = "task-clock,page-faults"
ROUNDS, RUNS = 5, 41
TARGET = 0.2


def row(work: str, ours: Command, theirs: Command) -> Row:
    rounds = [race_brief([[*ours, "true"], [*theirs, "true"], ["true"]], RUNS) for _ in range(ROUNDS)]
    mine, perfs, alone = ([seconds * 1e3 for seconds in column] for column in zip(*rounds))
    ratios = [one / other for one, other in zip(mine, perfs)]
    return Row(f"{work} ({statistics.median(alone):.1f} ms alone)", f"{spread(mine, '.1f')} ms",
               f"perf stat {spread(perfs, '.1f')} ms", f"{spread(ratios, '.2f')} of its time",
               f"at most {TARGET}", statistics.median(ratios) <= TARGET)


def run() -> Iterator[Row]:
    need("perf")
    yield row("Count `true` with `pmc stat`", [PMC, "stat"], ["perf", "stat"])
    yield row("Count `true` with pmcstat", [PMCSTAT], ["perf", "stat"])
    yield row("Count `true` with pmcstat, two events", [PMCSTAT, "-d", "-p", EVENTS],
              ["perf", "stat", "-e", EVENTS])
