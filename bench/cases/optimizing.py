"""What clang and BOLT gain from exported profiles, on the Lua 5.2 interpreter."""

import os
import statistics
import subprocess
from collections.abc import Iterator
from pathlib import Path

from harness import PMC, WORK, Row, Skip, measure, need
from programs import SOURCES

BOLT = "/usr/lib/llvm-19/bin/llvm-bolt"
FLAGS = ["-O2", "-gline-tables-only", "-fdebug-info-for-profiling", "-DLUA_USE_POSIX", "-w"]
ROUNDS = int(os.environ.get("PMC_BENCH_RUNS", "9"))
SCRIPTS = {"the profiled script": SOURCES / "train.lua", "another script": SOURCES / "unseen.lua"}


def compile_lua(name: str, *flags: str) -> None:
    files = [path for path in sorted(Path("/usr/share/cargo/registry").glob("lua52-sys-*/lua/src/*.c"))
             if path.name != "luac.c"]
    if not files:
        raise Skip("Lua's source, in librust-lua52-sys-dev, is not installed")
    measure(["clang", *FLAGS, *flags, *files, "-Wl,-q", "-lm", "-o", name])


def profile(name: str, output: str) -> None:
    measure([PMC, "record", "-q", "-e", "cpu-clock:u", "-F", "20000", "--no-call-graph", "-o", "lua.data",
             f"./{name}", SOURCES / "train.lua"])
    measure([PMC, "export", "-o", output, "lua.data"])


def bolt(name: str, output: str) -> None:
    profile(name, "lua.fdata")
    measure([BOLT, name, "-o", output, "-data", "lua.fdata", "-reorder-blocks=ext-tsp", "-reorder-functions=hfsort",
             "-split-functions"])


def timed(name: str, script: Path) -> tuple[float, bytes]:
    """Its CPU time, more finely than time(1) gives it, and its output."""
    with subprocess.Popen([f"./{name}", script], cwd=WORK, stdout=subprocess.PIPE) as child:
        assert child.stdout is not None
        printed = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        raise RuntimeError(f"{name} failed on {script}")
    return usage.ru_utime + usage.ru_stime, printed


def run() -> Iterator[Row]:
    need("clang", BOLT)
    compile_lua("lua")
    profile("lua", "lua.afdo")
    compile_lua("lua-afdo", "-fprofile-sample-use=lua.afdo")
    bolt("lua", "lua-bolt")
    builds = {"autofdo": "lua-afdo", "bolt": "lua-bolt"}
    for title, script in SCRIPTS.items():
        rounds = [[timed(name, script) for name in ("lua", *builds.values())] for _ in range(ROUNDS)]
        if len({printed for runs in rounds for _, printed in runs}) != 1:
            raise RuntimeError(f"the builds give different results for {script}")
        plain, *others = ([seconds for seconds, _ in runs] for runs in zip(*rounds))
        for kind, times in zip(builds, others):
            ratios = [ours / theirs for ours, theirs in zip(times, plain)]
            yield Row(f"Lua built with `--format {kind}`, no branch records, on {title}",
                      f"{statistics.median(times):.3f} s", f"`clang -O2`: {statistics.median(plain):.3f} s",
                      f"{statistics.median(ratios):.3f} times the CPU time ({min(ratios):.2f} to {max(ratios):.2f})",
                      "", None)
