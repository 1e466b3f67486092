"""What the tests of pmcstat's counting share."""

import json
import select
import subprocess
import time
import unittest
from pathlib import Path

from support import PMCSTAT, ROOT, workload
from support.processes import ProcessCase

FAULTS = workload("faults")
STEPS = workload("steps")
# More faults than a workload takes to start, and than it takes between steps.
START_UP = 200
BETWEEN_STEPS = 30
PARANOID = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())


def lines(text, kind="total"):
    objects = [json.loads(line) for line in text.splitlines()]
    return [line for line in objects if line["type"] == kind]


def values(text):
    return [line["value"] for line in lines(text)]


def need_system():
    if not ROOT and PARANOID > 0:
        raise unittest.SkipTest("counting a whole CPU needs root")


def need_user():
    if PARANOID > 2:
        raise unittest.SkipTest("perf_event_paranoid allows an ordinary user nothing")


def wait_until(condition, every=0.005):
    """The condition's first true value. The limit only ends a hung test."""
    deadline = time.monotonic() + 120
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError("the condition never came true")
        time.sleep(every)
    return value


def process_state(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]
    except OSError:
        return None


def children_of(pid):
    found = subprocess.run(["ps", "-o", "pid=", "--ppid", str(pid)], capture_output=True)
    return [int(word) for word in found.stdout.split()]


class CountingCase(ProcessCase):
    def assertNear(self, value, truth, above=START_UP):
        self.assertTrue(truth <= value <= truth + above, f"{value} is not {truth} + {above} at most")

    def totals(self, *args, kind="total", **options):
        return lines(self.pmcstat("--json", "-o", "-", *args, **options).stdout, kind)

    def counts(self, *args, **options):
        return [line["value"] for line in self.totals(*args, **options)]

    def refused(self, status, message, *args, **options):
        done = self.pmcstat(*args, status=status, **options)
        self.assertRegex(done.stderr, f"^pmcstat: ERROR: .*{message}")
        return done

    def ready(self, process):
        """Waits for a process that is, or runs, the steps workload."""
        self.assertEqual(process.stdout.readline(), "ok\n")
        return process

    def step(self, process, *steps):
        for text in steps:
            print(text, file=process.stdin, flush=True)
            self.ready(process)

    def watch(self, *args):
        """A pmcstat that writes JSON, once it has begun to count."""
        pmcstat = self.start(PMCSTAT, "--json", "-o", "-", "-w", "0.01", *args)
        self.assertTrue(select.select([pmcstat.stdout], [], [], 120)[0])
        return pmcstat
