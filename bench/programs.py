"""Real programs to profile, none built with frame pointers.

Each function prepares what it needs in WORK and returns a command to run there,
or raises Skip. The work is fixed, so that runs can be compared: each unit of
`scale` takes about a second of one CPU.
"""

import subprocess
from collections.abc import Callable
from pathlib import Path

from harness import WORK, Command, need

SOURCES = Path(__file__).resolve().parent / "programs"


def python(scale: int = 1) -> Command:
    """CPython compiling its standard library."""
    return ["/usr/bin/python3", "-B", SOURCES / "compile_library.py", str(scale)]


def node(scale: int = 1) -> Command:
    """JavaScript through V8's compilers, which list their code in /tmp/perf-PID.map."""
    need("node")
    return ["node", "--perf-basic-prof", "--no-logfile-per-isolate", "--logfile=/dev/null",
            SOURCES / "documents.js", str(scale)]


def cxx(scale: int = 1) -> Command:
    """g++ and its children, optimising templates. Five units are the least."""
    need("g++")
    copies = [SOURCES / "templates.cc"] * max(1, scale // 5)
    return ["g++", "-O2", "-c", *copies]


def rust(scale: int = 1) -> Command:
    """An optimised Rust program with two threads."""
    need("rustc")
    program = WORK / "words"
    if not program.exists():
        subprocess.run(["rustc", "--edition=2021", "-O", "-o", program, SOURCES / "words.rs"],
                       check=True)
    return [program, str(scale)]


ALL: dict[str, Callable[[int], Command]] = {
    "python3": python, "node": node, "a C++ compile": cxx, "a Rust program": rust,
}
