"""How often --compare is wrong about real runs."""

import json
import subprocess
from collections import Counter
from collections.abc import Iterator

from harness import BUILD, PMCSTAT, Row

FAULTS = BUILD / "tests/workloads/faults"
TRIALS = 400
# Chance takes a true rate of 5% above this in one benchmark of a hundred.
ALARMS_MAX = 31


def verdicts(pages_a: int, pages_b: int, trials: int) -> Counter[tuple[str, str]]:
    found: Counter[tuple[str, str]] = Counter()
    for _ in range(trials):
        done = subprocess.run(
            [PMCSTAT, "--compare", "--json", "-o", "-", "-p", "page-faults,task-clock",
             f"{FAULTS} {pages_a}", f"{FAULTS} {pages_b}"], capture_output=True, check=True)
        found.update((line["event"], line["verdict"])
                     for line in map(json.loads, done.stdout.splitlines()))
    return found


def run() -> Iterator[Row]:
    same = verdicts(200, 200, TRIALS)
    for event in ("page-faults", "task-clock", "elapsed"):
        alarms = TRIALS - same[event, "no difference found"]
        yield Row(f"--compare, a command with itself: {event}", f"{alarms} of {TRIALS} flagged", "",
                  f"{alarms / TRIALS:.1%}", "about 5%, no more", alarms <= ALARMS_MAX)
    hits = verdicts(200, 213, 50)["page-faults", "increase"]
    yield Row("--compare, 5% more page faults", f"{hits} of 50 found", "", f"{hits / 50:.0%}",
              "found", hits == 50)
