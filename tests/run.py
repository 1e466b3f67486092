#!/usr/bin/env python3
"""Runs the tests of one or more builds and tallies them.

usage: run.py [-b BUILD]... [-j JOBS] [-t TAG] [PATTERN]...

A PATTERN picks test files by part of their path. A file that holds the tag
"tsan" also runs in a build with ThreadSanitizer; one tagged "plain" runs in no
sanitized build. A tag is written in a comment, as "test-tag: tsan".

The programs in tests/guest also run in the emulated arm64 guest, with two CPUs
if tagged "smp". They and the Python tests that use the guest run once, beside
the build that has no sanitizer.
"""

import argparse
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TESTS = Path(__file__).resolve().parent
TIME_LIMIT = 3600 if os.environ.get("PMC_STRESS") else 400


class CmockaStyle(unittest.TestResult):
    """Prints a Python test's outcome as cmocka would."""

    def addSuccess(self, test):
        print(f"[       OK ] {test.id()}", flush=True)

    def addSkip(self, test, reason):
        print(f"SKIP: {reason}\n[  SKIPPED ] {test.id()}", flush=True)

    def addFailure(self, test, err):
        super().addFailure(test, err)
        print(f"{self.failures[-1][1]}\n[  FAILED  ] {test.id().replace(' ', '_')}", flush=True)

    addError = addFailure

    def addSubTest(self, test, subtest, err):
        if err:
            self.addFailure(subtest, err)


def run_module(path):
    sys.path[:0] = [str(path.parent), str(TESTS)]
    result = CmockaStyle()
    unittest.defaultTestLoader.loadTestsFromName(path.stem).run(result)
    return 0 if result.wasSuccessful() else 1


def run_in_guest(path):
    sys.path.insert(0, str(TESTS))
    from support import guest

    program = f"tests/bin/{path.stem}"
    try:
        done = guest.launch([program, *guest.workloads()], program,
                            cpus=2 if "smp" in tags_of(path) else 1)
    except unittest.SkipTest as reason:
        print(f"SKIP: {reason}\n[  SKIPPED ] {path.stem}")
        return 0
    print(done.stdout)
    return done.returncode


def tags_of(path):
    text = path.read_text()
    tags = set(re.findall(r"test-tag: (\w+)", text))
    if re.search(r"^(from|import) support.*\bguest\b", text, re.M):
        tags.add("plain")
    return tags


def tally(output):
    """(passed, failed names, skip reasons) of cmocka's output."""
    failed = set(re.findall(r"^\[  FAILED  \] (\S+)$", output, re.M))
    skipped = set(re.findall(r"^\[  SKIPPED \] (\S+)$", output, re.M))
    reasons = re.findall(r"^SKIP: (.*)$", output, re.M)
    if len(reasons) < len(skipped):
        failed.add("a-skip-without-a-reason")
    return len(re.findall(r"^\[       OK \] ", output, re.M)), failed, reasons


def run_file(build, path, in_guest):
    if path.suffix == ".c" and not in_guest:
        command = [build / "tests/bin" / path.stem]
    else:
        command = [sys.executable, "-B", __file__, "--module", path]
    environment = {"UBSAN_OPTIONS": "print_stacktrace=1", "TSAN_OPTIONS": "die_after_fork=0",
                   **os.environ, "PMC_BUILD": str(build)}
    begun = time.monotonic()
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        try:
            child = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                                     env=environment, start_new_session=True)
            status = child.wait(TIME_LIMIT)
        except subprocess.TimeoutExpired:
            os.killpg(child.pid, signal.SIGKILL)
            status = "timed out"
        except OSError as error:
            status = error
        log.seek(0)
        output = log.read()
    passed, failed, skips = tally(output)
    if not failed and (status != 0 or passed + len(skips) == 0):
        failed = {f"status {status}"}
    lines = [f"{'FAIL' if failed else 'ok  '} {'arm64' if in_guest else build.name}:"
             f" {path.relative_to(TESTS)}"
             f" ({passed} passed, {time.monotonic() - begun:.1f} s)"]
    lines += [f"     skipped: {reason}" for reason in skips]
    if failed:
        kept = re.sub(r"^\[( RUN      |       OK )\].*\n", "", output, flags=re.M)
        lines += [kept[-20000:], f"     failed: {', '.join(sorted(failed))}"]
    print("\n".join(lines), flush=True)
    return passed, len(failed), len(skips)


def jobs_for(build, patterns, wanted_tag):
    sanitizers = re.search(r"^PMC_SANITIZE:\w+=(.*)$",
                           (build / "CMakeCache.txt").read_text(), re.M)[1]
    for path in sorted([*TESTS.rglob("test_*.py"), *TESTS.rglob("test_*.c")]):
        tags = tags_of(path)
        if wanted_tag and wanted_tag not in tags:
            continue
        if patterns and not any(pattern in str(path.relative_to(TESTS)) for pattern in patterns):
            continue
        if ("thread" in sanitizers and "tsan" not in tags) or (sanitizers and "plain" in tags):
            continue
        yield build, path, False
        if path.suffix == ".c" and path.parent.name == "guest" and not sanitizers:
            yield build, path, True


def keep_signals_from_tests():
    """Lets the tests start with no signal ignored or blocked, even under nohup or `&`.

    exec(2) keeps an ignored signal but resets a handler, so an idle handler
    protects this process alone.
    """
    for number in signal.valid_signals():
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)
    signal.pthread_sigmask(signal.SIG_SETMASK, [])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-b", "--build", action="append", type=Path)
    parser.add_argument("-j", "--jobs", type=int, default=1)
    parser.add_argument("-t", "--tag", help="run only the files with this tag")
    parser.add_argument("--module", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("patterns", nargs="*")
    args = parser.parse_args()
    if args.module:
        return (run_in_guest if args.module.suffix == ".c" else run_module)(args.module)
    keep_signals_from_tests()
    builds = [build.resolve() for build in args.build or [TESTS.parent / "build"]]
    jobs = [job for build in builds for job in jobs_for(build, args.patterns, args.tag)]
    with ThreadPoolExecutor(args.jobs) as pool:
        results = list(pool.map(lambda job: run_file(*job), jobs))
    passed, failed, skipped = (sum(column) for column in zip((0, 0, 0), *results))
    print(f"{passed} passed, {failed} failed, {skipped} skipped")
    return 1 if failed or not jobs else 0


if __name__ == "__main__":
    sys.exit(main())
