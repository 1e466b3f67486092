"""Go, musl, 32-bit and stripped programs: stacks that are whole, named and right, beside perf."""

import os
import platform
import re
import subprocess
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache

from call_graph import INJECTED, CallGraph, plain
from cases.stacks import ENTRY, HERTZ, output_of
from harness import PMC, WORK, Command, Row, Skip, measure, need
from programs import SOURCES

GO_ENTRY = re.compile(r"runtime\.(goexit|mstart|mcall|morestack|rt0_go)(\.abi0)?")
TEXT = "/usr/share/common-licenses/GPL-3"
Stacks = Counter[tuple[str, ...]]  # outermost first


@dataclass
class Subject:
    command: Command
    symbols: str  # the same code with its symbols, in WORK
    has_names: bool = True


def gofmt() -> Subject:
    need("go")
    for name, flags in ("gofmt-symbols", ""), ("gofmt", "-s -w"):
        subprocess.run(["go", "build", f"-ldflags={flags}", "-o", WORK / name, "cmd/gofmt"], check=True,
                       cwd=WORK, env={**os.environ, "GOFLAGS": "", "CGO_ENABLED": "0"})
    library = output_of("go", "env", "GOROOT").strip() + "/src/"
    return Subject(["./gofmt", "-l", library + "net/", library + "crypto/"], "gofmt-symbols")


def index_words(name: str, compiler: str, *options: str) -> Subject:
    need(compiler)
    if subprocess.run([compiler, "-O2", "-static", "-Wl,--build-id", *options, "-o", WORK / name,
                       SOURCES / "native/index_words.c"], check=False).returncode != 0:
        raise Skip(f"{compiler} cannot build it")
    return Subject([f"./{name}", "300", TEXT], name)


def stripped() -> Subject:
    subject = index_words("words-symbols", "gcc")
    output_of("strip", "-o", "words-stripped", subject.symbols)
    return Subject(["./words-stripped", *subject.command[1:]], subject.symbols, has_names=False)


SUBJECTS: dict[str, Callable[[], Subject]] = {
    "gofmt, linked with -s -w": gofmt,
    "musl": lambda: index_words("words-musl", "musl-gcc"),
    "32-bit x86": lambda: index_words("words-32", "gcc", "-m32", "-idirafter", "/usr/include/x86_64-linux-gnu"),
    "a stripped program": stripped,
}


def our_stacks(command: Command) -> Stacks:
    measure([PMC, "record", "-q", "-e", "cpu-clock:u", "-F", HERTZ, "-o", "native.pmc", "--", *command])
    stacks: Stacks = Counter()
    folded = output_of(PMC, "export", "-q", "-i", "native.pmc", "--format", "folded")
    for stack, count in re.findall(r"^[^;\n]*;(.*) (\d+)$", folded, re.M):
        stacks[tuple(stack.split(";"))] += int(count)
    return stacks


def perfs_stacks(command: Command) -> Stacks:
    """Those that reach no entry get our root for a cut stack."""
    measure(["perf", "record", "-N", "--no-bpf-event", "-e", "cpu-clock:u", "-F", HERTZ,
             "--call-graph", "dwarf", "-o", "native.data", "--", *command])
    text = output_of("perf", "script", "-i", "native.data", "--no-inline", "-F", "tid,ip,sym")
    (WORK / "native.data").unlink()
    stacks: Stacks = Counter()
    for sample in filter(str.strip, text.split("\n\n")):
        frames = re.findall(r"^\t *[0-9a-f]+ (.*)$", sample, re.M)[::-1] or ["[unknown]"]
        whole = any(ENTRY.fullmatch(name) or GO_ENTRY.fullmatch(name) for name in frames[:2])
        stacks[(*([] if whole else ["[truncated]"]), *frames)] += 1
    return stacks


def share(stacks: Stacks, test: Callable[[tuple[str, ...]], bool]) -> float:
    return sum(count for stack, count in stacks.items() if test(stack)) / stacks.total()


def compare(name: str, subject: Subject) -> Iterator[Row]:
    both = our_stacks(subject.command), perfs_stacks(subject.command)
    can_call = cache(CallGraph(WORK / subject.symbols).can_call)

    def has_false_caller(stack: tuple[str, ...]) -> bool:
        return any(not (can_call(caller, callee) or GO_ENTRY.fullmatch(caller) or INJECTED.fullmatch(plain(caller)))
                   for caller, callee in zip(stack, stack[1:]))

    whole = [share(stacks, lambda stack: stack[0] != "[truncated]") for stacks in both]
    named = [share(stacks, lambda stack: not stack[-1].startswith(("0x", "[unknown]"))) for stacks in both]
    false = [share(stacks, has_false_caller) for stacks in both]
    # With no names, perf's output does not tell where a stack ends or who called.
    peer = [f"perf {shares[1]:.2%}" if subject.has_names else "" for shares in (whole, named, false)]
    samples = f"{both[0].total()} samples"
    yield Row(f"Whole stacks: {name}", f"{whole[0]:.2%}", peer[0], samples, "at least 99%", whole[0] >= 0.99)
    if subject.has_names:
        yield Row(f"Named samples: {name}", f"{named[0]:.2%}", peer[1], samples, "at least 95%", named[0] >= 0.95)
    yield Row(f"Stacks with a call that the code cannot make: {name}", f"{false[0]:.2%}", peer[2], samples,
              "under 0.1%", false[0] < 0.001)


def run() -> Iterator[Row]:
    need("perf", "objdump", "nm", "strip")
    if platform.machine() != "x86_64":
        raise Skip("the programs are x86's")
    for name, prepare in SUBJECTS.items():
        try:
            yield from compare(name, prepare())
        except Skip as reason:
            yield Row(f"Stacks: {name}", "", "", f"skipped: {reason}", "", None)
