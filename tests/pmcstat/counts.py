"""What the tests of pmcstat's counting share."""

import fcntl
import json
import os
import select
import signal
import subprocess
import termios
import time
import unittest
from pathlib import Path

from support import PMCSTAT, ROOT, Case, workload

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


class CountingCase(Case):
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

    def start(self, *args, **options):
        """A process in a group of its own, which ends with the test."""
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        process = subprocess.Popen([str(arg) for arg in args], cwd=self.dir, text=True,
                                   start_new_session=True, **{**pipes, **options})
        self.addCleanup(self._end, process)
        return process

    @staticmethod
    def _end(process):
        with process:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)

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

    def finish(self, process, status=0):
        out, err = process.communicate(timeout=120)
        self.assertEqual(process.returncode, status, err)
        return subprocess.CompletedProcess(process.args, status, out, err)

    def terminal(self, *args, program=PMCSTAT, rows=24, **environment):
        """Starts pmcstat on a terminal of its own. Gives it and the master."""
        def take_terminal():
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            fcntl.ioctl(0, termios.TIOCSCTTY, 0)

        master, slave = os.openpty()
        self.addCleanup(os.close, master)
        termios.tcsetwinsize(slave, (rows, 200))
        inherited = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
        process = self.start(program, *args, stdin=slave, stdout=slave, stderr=slave,
                             env={**inherited, "TERM": "xterm", **environment},
                             preexec_fn=take_terminal)
        os.close(slave)
        return process, master


def read_terminal(master, until=None):
    text = b""
    while until is None or not until(text.decode(errors="replace")):
        try:
            text += os.read(master, 65536)
        except OSError:
            break
    return text.decode()
