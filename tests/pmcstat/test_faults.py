"""Failures, and targets that go away, at each step of pmcstat's set-up.

A sample of the steps is tried by default, and all of them under stress.
"""
# test-tag: plain
# test-tag: stress

import os
import re
import signal
import unittest
from collections import Counter

from counts import FAULTS, STEPS, CountingCase, children_of, lines, process_state, wait_until
from support import PMCSTAT, need

STRIDE = 1 if os.environ.get("PMC_STRESS") == "1" else 5
COUNTING = ["--json", "-o", "out", "-p", "{faults,task-clock}", "-p", "minor-faults"]
FALLIBLE = {"openat": "EMFILE", "pipe2": "EMFILE", "socketpair": "ENFILE", "clone": "EAGAIN",
            "pidfd_open": "ENOMEM", "perf_event_open": "ENOMEM", "getdents64": "EIO",
            "read": "EIO", "ioctl": "EIO", "ppoll": "ENOMEM", "write": "ENOSPC"}
FAILING_MALLOC = """
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>
void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t);
static long left;
__attribute__((constructor)) static void arm(void)
{ left = atol(getenv("FAIL_AT")); unsetenv("LD_PRELOAD"); }
static int fails(void) { return --left == 0 && write(1, "failed", 6) && (errno = ENOMEM); }
void *malloc(size_t n) { return fails() ? 0 : __libc_malloc(n); }
void *calloc(size_t n, size_t m) { return fails() ? 0 : __libc_calloc(n, m); }
void *realloc(void *p, size_t n) { return fails() ? 0 : __libc_realloc(p, n); }
"""


class Steps(CountingCase):
    def steps(self, *args):
        """(name, which call of that name) for each system call from main() on."""
        need("strace")
        (self.dir / "out").touch()
        if self.command("strace", "-o", "trace", PMCSTAT, *args, status=None).returncode != 0:
            raise unittest.SkipTest("strace does not work here")
        names = re.findall(r"^(\w+)\(", (self.dir / "trace").read_text(), re.M)
        seen = Counter()
        steps = [(name, seen.update([name]) or seen[name]) for name in names]
        return steps[names.index("fcntl"):]

    def check_clear_error_or_right_count(self, done):
        if done.returncode != 0:
            self.assertIn(done.returncode, (65, 70, 71), done)
            self.assertRegex(done.stderr, r"pmcstat: ERROR: \w+")
            return
        for line in lines((self.dir / "out").read_text())[::2]:
            if line["value"] is not None:
                self.assertNear(line["value"], 1000)

    def test_each_system_call_fails(self):
        args = ["-d", *COUNTING, FAULTS, 1000]
        steps = [step for step in self.steps(*args) if step[0] in FALLIBLE]
        self.assertGreater(len(steps), 15)
        for name, nth in steps:
            if (name, nth) == ("write", 1):
                continue  # to its own pipe, from a signal handler
            with self.subTest(f"{name} {nth}"):
                self.check_clear_error_or_right_count(self.command(
                    "strace", "-o", "trace", "-e", f"inject={name}:error={FALLIBLE[name]}:when={nth}",
                    PMCSTAT, *args, status=None))

    def test_each_allocation_fails(self):
        need("gcc")
        self.command("gcc", "-shared", "-fPIC", "-o", "fail.so", "-xc", "-", input=FAILING_MALLOC)
        for mode in ([], ["--per-thread", "--prometheus", "m.prom"], ["--repeat", 2])[::STRIDE]:
            for nth in range(1, 10000):
                environment = {**os.environ, "LD_PRELOAD": "./fail.so", "FAIL_AT": str(nth)}
                done = self.pmcstat(*mode, *COUNTING, FAULTS, 1000, status=None, env=environment)
                self.check_clear_error_or_right_count(done)
                if "failed" not in done.stdout:
                    break
            self.assertGreater(nth, 20)

    def halted_at(self, name, nth, *args):
        """pmcstat under strace, and its pid if it reached the step and is stopped there."""
        trace = self.dir / "trace"
        trace.write_text("")
        strace = self.start("strace", "-o", trace, "-e", f"inject={name}:signal=STOP:when={nth}",
                            PMCSTAT, *args)
        wait_until(lambda: "stopped by SIGSTOP" in trace.read_text() or strace.poll() is not None)
        return strace, next(iter(children_of(strace.pid)), None)

    def test_a_target_dies_stops_or_execs(self):
        target = self.ready(self.start(STEPS))
        steps = self.steps(*COUNTING, "-l", "1ms", "-t", target.pid)
        steps = steps[:steps.index(("ppoll", 1))]
        for i, (name, nth) in list(enumerate(steps))[::STRIDE]:
            for fate in ("dies", "stops", "execs")[i % 3 * (STRIDE > 1)::STRIDE]:
                with self.subTest(f"{fate} at {name} {nth}"):
                    self.meet_fate(fate, name, nth)

    def meet_fate(self, fate, name, nth):
        target = self.ready(self.start(STEPS))
        strace, pid = self.halted_at(name, nth, *COUNTING, "-t", target.pid)
        if fate == "dies":
            target.kill()
            target.wait()
        elif fate == "stops":
            target.send_signal(signal.SIGSTOP)
        else:
            self.step(target, "exec")
        os.kill(pid, signal.SIGCONT)
        if fate != "dies":
            wait_until(lambda: "ppoll(" in (self.dir / "trace").read_text())
            target.send_signal(signal.SIGCONT)
            self.step(target, "touch=1000")
            self.finish(target)
        strace.wait()
        self.assertIn(strace.returncode, (0, 65) if fate == "dies" else (0,), strace.stderr.read())
        if strace.returncode == 0:
            self.assertNear(lines((self.dir / "out").read_text())[0]["raw"], 1000 * (fate != "dies"))

    def test_the_command_is_killed_before_its_exec(self):
        args = [*COUNTING, "touch", "ran"]
        steps = self.steps(*args)
        (self.dir / "ran").unlink()
        for name, nth in steps[steps.index(("clone", 1)) + 1:steps.index(("sendto", 1)):STRIDE]:
            with self.subTest(f"{name} {nth}"):
                (self.dir / "out").write_text("")
                strace, pid = self.halted_at(name, nth, *args)
                [child] = children_of(pid)
                os.kill(child, signal.SIGKILL)
                wait_until(lambda: process_state(child) == "Z")
                os.kill(pid, signal.SIGCONT)
                self.assertIn(strace.wait(), (65, 137))
                self.assertFalse((self.dir / "ran").exists())
                self.assertEqual([line for line in lines((self.dir / "out").read_text())
                                  if line["value"] is not None], [])
