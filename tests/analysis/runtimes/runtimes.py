"""Finds the language runtimes on PATH, and reads their recorded stacks."""

import functools
import os
import re
import subprocess
import unittest
from collections import Counter
from pathlib import Path

from support import scratch_directory
from support.processes import ProcessCase

SUBJECTS = Path(__file__).resolve().parent / "subjects"
PERF = ["perf", "record", "-N", "--no-bpf-event", "-e", "cpu-clock", "-o", "perf.data"]
X86 = os.uname().machine == "x86_64"


@functools.cache
def _found(name):
    paths = (Path(folder, name) for folder in os.get_exec_path())
    distinct = {path.resolve(): path for path in paths if os.access(path, os.X_OK)}
    # A version manager has stand-ins for versions that it will not run.
    return [path for path in distinct.values()
            if subprocess.run([path, "-version" if name == "java" else "--version"],
                              capture_output=True).returncode == 0]


def every(*names):
    """Each distinct program of those names on PATH. Skips the test if there is none."""
    found = [path for name in names for path in _found(name)]
    if not found:
        raise unittest.SkipTest(f"{' or '.join(names)} is not on PATH")
    return found


def pythons(first=12):
    return every(*(f"python3.{minor}" for minor in range(first, 16)))


@functools.cache
def java_classes():
    folder = scratch_directory()
    subprocess.run([every("javac")[0], "--release", "17", "-d", folder, SUBJECTS / "Paths.java"],
                   check=True)
    return folder


@functools.cache
def dotnet_command():
    """Runs the SDK's compiler itself, as `dotnet build' would ask the network for packages."""
    dotnet = every("dotnet")[0].resolve()
    compilers = sorted(dotnet.parent.glob("sdk/*/Roslyn/bincore/csc.dll"))
    libraries = sorted(dotnet.parent.glob("packs/Microsoft.NETCore.App.Ref/*/ref/*/System.Runtime.dll"))
    if not compilers or not libraries:
        raise unittest.SkipTest("dotnet has no SDK")
    program = scratch_directory() / "Paths.dll"
    subprocess.run([dotnet, compilers[-1], "-nologo", "-optimize", f"-out:{program}",
                    f"-r:{libraries[-1]}", SUBJECTS / "Paths.cs"], check=True)
    program.with_suffix(".runtimeconfig.json").write_text(
        '{"runtimeOptions": {"framework": {"name": "Microsoft.NETCore.App", "version": "9.0.0"},'
        '"rollForward": "LatestMajor", "configProperties": {"System.Globalization.Invariant": true}}}')
    return [dotnet, program]


def while_it_uses(pid, seconds):
    """A command that ends once the process has used that much more CPU time."""
    used = f"awk '{{print $14 + $15}}' /proc/{pid}/stat"
    return ["sh", "-c", f"end=$(($({used}) + {round(seconds * 100)}));"
                        f"while [ $({used}) -lt $end ]; do sleep 0.1; done"]


def path_in(stack):
    """The subject's own functions in a stack, as in "main left left_leaf"."""
    return " ".join(re.findall(
        r"(?:py::|JS:\W*o?\W*|Paths[.:]+)(main|Main|left|right|by_key|left_leaf|right_leaf)\b",
        stack)).lower()


PATHS = {"main", "main left", "main left left_leaf", "main right", "main right by_key",
         "main right by_key right_leaf"}


class RuntimeCase(ProcessCase):
    def record(self, *args, **options):
        return self.pmc("record", "-e", "cpu-clock", "-F", "4000", *args, **options)

    def folded(self, *args):
        """The stacks with their samples. self.notes gets what the report said."""
        done = self.pmc("export", "--format", "folded", "-o", "folded", *args)
        self.notes = done.stdout + done.stderr
        stacks = Counter()
        for line in (self.dir / "folded").read_text().splitlines():
            stack, count = line.rsplit(" ", 1)
            stacks[stack] += int(count)
        return stacks

    def assert_known_paths(self, stacks, expected=PATHS):
        """Nearly all stacks in the subject are whole, and those have the true callers."""
        whole, cut = Counter(), 0
        for stack, count in stacks.items():
            if path_in(stack) and "[truncated]" in stack:
                cut += count
            elif path_in(stack):
                whole[path_in(stack)] += count
        self.assertLessEqual(expected, set(whole))
        self.assertLessEqual(cut, whole.total() // 50, stacks.most_common(5))
        false = {path: count for path, count in whole.items() if path not in PATHS}
        self.assertLessEqual(sum(false.values()), 1 + whole.total() // 1000, false)
