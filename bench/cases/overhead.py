"""What `pmc record`, with its defaults, takes from its target and from the machine."""

import os
import re
import statistics
from collections.abc import Iterator

import programs
from cases.recording import TARGET, perfs
from harness import BUILD, PMC, WORK, Command, Row, measure, need, race_brief, spread

ROUNDS = 5
# An ordinary user's locked memory and, for root, none of its capabilities.
UNPRIVILEGED = ["prlimit", "--memlock=8388608",
                *(["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.getuid() == 0 else [])]


def ours(hertz: int) -> Command:
    return [PMC, "record", "-F", str(hertz), "-o", "cost.pmc", "--"]


def pauses(recorder: Command) -> list[float]:
    measure([*recorder, BUILD / "bench/time_taken", "cost.txt", "250"])
    return [float(share) for share in (WORK / "cost.txt").read_text().split()]


def time_taken() -> Iterator[Row]:
    recorders: list[Command] = [[], ours(997), ours(4000), perfs(4000)]
    rounds = [[pauses(recorder) for recorder in recorders] for _ in range(ROUNDS)]
    for kind, name in enumerate(("Time taken from a loop", "Of that, in pauses under 0.2 ms,")):
        usual, mine, theirs = ([runs[i][kind] - runs[0][kind] for runs in rounds] for i in (1, 2, 3))
        ratio = statistics.median(mine) / statistics.median(theirs)
        # Where other tasks take much from the bare loop, the differences are noise.
        quiet = statistics.median(runs[0][kind] for runs in rounds) < 0.05
        yield Row(f"{name} at 997 Hz", spread(usual, ".2%"), "", "" if quiet else "the machine was busy",
                  "under 1%", statistics.median(usual) < 0.01 if quiet else None)
        yield Row(f"{name} at 4 kHz", spread(mine, ".2%"), f"perf {spread(theirs, '.2%')}",
                  f"{ratio:.2f} of it", "at most 0.5", ratio <= 0.5 if quiet else None)


def record_python(recorder: Command) -> tuple[float, int, int]:
    """The recorder's CPU seconds, its samples and its losses, with python3 on every core."""
    whole = measure([*recorder, TARGET, "cost.txt", str(len(os.sched_getaffinity(0))),
                     *programs.python(1)])
    samples, lost = re.findall(r"(\d+) samples: (?:at least )?(\d+) lost", whole.errors)[0]
    return whole.cpu - float((WORK / "cost.txt").read_text().split()[1]), int(samples), int(lost)


def cpu_a_sample() -> Iterator[Row]:
    runs = [record_python(ours(10000)) for _ in range(ROUNDS)]
    micros = [cpu * 1e6 / samples for cpu, samples, _ in runs]
    work = "python3 on every core at 10 kHz"
    yield Row(f"{work}: the recorder's CPU a sample, start-up included", f"{spread(micros, '.1f')} µs", "",
              f"{1e6 / statistics.median(micros):,.0f} samples/s a thread", "at most 4 µs",
              statistics.median(micros) <= 4)
    shares = [lost / (lost + samples) for _, samples, lost in runs]
    yield Row(f"{work}: lost or dropped", spread(shares, ".2%"), "", "", "under 0.1%",
              statistics.median(shares) < 0.001)


def unprivileged() -> Iterator[Row]:
    lost = [record_python([*UNPRIVILEGED, *ours(4000)])[2] for _ in range(ROUNDS)]
    yield Row("python3 on every core at 4 kHz, unprivileged: records lost", spread(lost, ".0f"), "", "",
              "none", max(lost) == 0)


def start_up() -> Iterator[Row]:
    record: Command = [PMC, "record", "-o", WORK / "true.pmc"]
    rounds = [race_brief([[*record, "true"], [*record, "--no-args", "true"]], 5) for _ in range(ROUNDS)]
    usual, without = ([seconds * 1e3 for seconds in column] for column in zip(*rounds))
    yield Row("`pmc record true`", f"{spread(usual, '.1f')} ms",
              f"--no-args {spread(without, '.1f')} ms", "", "", None)


def run() -> Iterator[Row]:
    need("perf", "prlimit", "setpriv")
    yield from time_taken()
    yield from cpu_a_sample()
    yield from unprivileged()
    yield from start_up()
