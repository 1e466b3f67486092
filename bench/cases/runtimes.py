"""Whole, named stacks in Python, Node, Java and .NET, beside perf and py-spy.

We get no flags. perf gets each runtime's switches, and `perf inject --jit` where there is a
jitdump. Every distinct runtime on PATH is measured. False callers are counted on the tests'
programs, whose call paths are known.
"""

import json
import os
import re
import shutil
import subprocess
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from cases.stacks import ENTRY, output_of
from harness import BUILD, SOURCE, WORK, Command, Row, need, race
from programs import SOURCES

PMC = BUILD / "bin/pmc"
SUBJECTS = SOURCE / "tests/analysis/runtimes/subjects"
HERTZ = "2000"
PERFS_HERTZ = "500"  # as it is slow to unwind
OWN_FUNCTION = re.compile(
    r"(?:py::|JS:\W*o?\W*|Paths[.:]+)([mM]ain|left|right|by_key|left_leaf|right_leaf)\b")
TRUE_PATHS = ("main left left_leaf ", "main right by_key right_leaf ")


@dataclass
class Runtime:
    name: str
    real: Command
    known: Command  # with no inlining, so that every call is a frame
    switches: dict[str, str] = field(default_factory=dict)  # for perf
    call_graph: str = "fp"


def found(name: str, version: str = "--version") -> Iterator[tuple[Path, str]]:
    """Each distinct program of that name that runs, with its version."""
    paths = (Path(folder, name) for folder in os.get_exec_path())
    for path in dict.fromkeys(path.resolve() for path in paths if os.access(path, os.X_OK)):
        done = subprocess.run([path, version], capture_output=True, text=True, check=False)
        number = re.search(r"\d+\.\d+", done.stdout + done.stderr)
        if done.returncode == 0 and number and path.read_bytes()[:4] == b"\x7fELF":
            yield path, number[0]


def pythons() -> Iterator[Runtime]:
    for minor in range(12, 16):
        for python, version in found(f"python3.{minor}"):
            switch = "PYTHONPERFSUPPORT" if minor == 12 else "PYTHON_PERF_JIT_SUPPORT"
            yield Runtime(f"Python {version}", [python, "-B", SOURCES / "unparse_library.py", "80"],
                          [python, SUBJECTS / "paths.py", "1.5"], {switch: "1"}, "dwarf,65528")


def nodes() -> Iterator[Runtime]:
    for node, version in found("node"):
        flags = [flag for flag in ("turbo-inlining", "maglev-inlining")
                 if flag in output_of(node, "--v8-options")]
        yield Runtime(f"Node {version}", [node, SOURCES / "documents.js", "2"],
                      [node, *(f"--no-{flag}" for flag in flags), SUBJECTS / "paths.js", "1.5"],
                      {"NODE_OPTIONS": "--perf-prof --interpreted-frames-native-stack"}, "dwarf,65528")


def javas() -> Iterator[Runtime]:
    flags = "-XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit"
    for java, version in found("java", "-version"):
        # The real program is the compiler, which builds the known one.
        yield Runtime(f"Java {version}", [java.with_name("javac"), "-d", ".", SUBJECTS / "Paths.java"],
                      [java, "-XX:-Inline", "-cp", ".", "Paths", "1.5"], {"JAVA_TOOL_OPTIONS": flags},
                      "dwarf,65528")


def dotnets() -> Iterator[Runtime]:
    for dotnet, version in found("dotnet"):
        compiler = max(dotnet.parent.glob("sdk/*/Roslyn/bincore/csc.dll"))
        library = max(dotnet.parent.glob("packs/Microsoft.NETCore.App.Ref/*/ref/*/System.Runtime.dll"))
        (WORK / "Paths.runtimeconfig.json").write_text(json.dumps({"runtimeOptions": {
            "framework": {"name": "Microsoft.NETCore.App", "version": f"{version}.0"},
            "configProperties": {"System.Globalization.Invariant": True}}}))
        yield Runtime(f".NET {version}",
                      [dotnet, compiler, "-optimize", f"-r:{library}", "-out:Paths.dll",
                       SUBJECTS / "Paths.cs"], [dotnet, "Paths.dll", "1.5"],
                      {"DOTNET_PerfMapEnabled": "1", "DOTNET_PerfMapStubGranularity": "2"})


@dataclass
class Sample:
    whole: bool
    named: bool | None  # None in a file that has no symbols
    frames: list[str]  # outermost first


def ours(command: Command) -> list[Sample]:
    output_of(PMC, "record", "-e", "cpu-clock", "-F", HERTZ, "--", *command)
    lines = map(json.loads, output_of(PMC, "report", "--json").splitlines())
    in_files = {line["name"] for line in lines if line["type"] == "function"
                and (line["object"] or "").startswith("/")}
    lines = map(json.loads, output_of(PMC, "samples", "--json").splitlines())
    stacks = [line["stack"] for line in lines if line["type"] == "sample"]
    return [Sample(stack[0] != "[truncated]",
                   not stack[-1].startswith("0x") or (None if stack[-1] in in_files else False), stack)
            for stack in stacks]


def perfs(runtime: Runtime, command: Command) -> list[Sample]:
    settings = [f"{name}={value}" for name, value in runtime.switches.items()]
    output_of("env", *settings, "perf", "record", "-N", "--no-bpf-event", "-k", "mono", "-e", "cpu-clock",
              "-F", PERFS_HERTZ, "-m", "16M", "--call-graph", runtime.call_graph, "-o", "raw.data", "--", *command)
    output_of("perf", "--buildid-dir", WORK / "ids", "inject", "--jit", "-i", "raw.data", "-o", "jit.data")
    text = output_of("perf", "script", "-i", "jit.data", "--no-inline", "--max-stack", "4096",
                     "-F", "pid,ip,sym,dso")
    for pid in set(re.findall(r"^ *(\d+) *$", text, re.M)):
        for folder in WORK, Path("/tmp"):
            for pattern in f"jit-{pid}.dump", f"jitted-{pid}-*.so", f"perf-{pid}.map":
                for path in folder.glob(pattern):
                    path.unlink()
    samples = []
    for block in text.split("\n\n"):
        frames = re.findall(r"^\t *[0-9a-f]+ (.*) \((.*)\)$", block, re.M)
        if frames:
            name, file = frames[0]
            in_file = re.search(r"\.so[.\d]*$", file) and "jitted-" not in file
            samples.append(Sample(any(ENTRY.fullmatch(name) or name == "start_thread" for name, _ in frames[-2:]),
                                  name != "[unknown]" or (None if in_file else False),
                                  [name for name, _ in reversed(frames)]))
    return samples


def py_spys(command: Command) -> list[Sample]:
    """Empty if it does not know this Python."""
    (WORK / "spy").unlink(missing_ok=True)
    subprocess.run(["py-spy", "record", "-r", "500", "--native", "-f", "raw", "-o", "spy", "--", *command],
                   cwd=WORK, capture_output=True, check=False)
    samples = []
    for line in (WORK / "spy").read_text().splitlines() if (WORK / "spy").exists() else []:
        stack, count = line.rsplit(" ", 1)
        frames = [f"py::{frame}" for frame in stack.split(";")]
        samples += [Sample(True, not frames[-1].startswith("py::0x"), frames)] * int(count)
    return samples


def whole(samples: list[Sample]) -> float:
    return sum(sample.whole for sample in samples) / len(samples)


def named(samples: list[Sample]) -> float:
    counts = Counter(sample.named for sample in samples)
    return counts[True] / (counts[True] + counts[False])


def false_callers(samples: list[Sample]) -> float:
    """Of the stacks in the program's own functions, those with a call that it never makes."""
    paths = [(sample.whole, " ".join(OWN_FUNCTION.findall(";".join(sample.frames))).lower() + " ")
             for sample in samples]
    verdicts = [not any(true.startswith(path) if is_whole else f" {path}" in f" {true}" for true in TRUE_PATHS)
                for is_whole, path in paths if path != " "]
    return sum(verdicts) / max(len(verdicts), 1)


def compare(runtime: Runtime) -> Iterator[Row]:
    real, known = ours(runtime.real), ours(runtime.known)
    peers = {"perf": (perfs(runtime, runtime.real), perfs(runtime, runtime.known))}
    if runtime.name.startswith("Python") and shutil.which("py-spy") and (spied := py_spys(runtime.real)):
        peers["py-spy"] = spied, py_spys(runtime.known)
    yield Row(f"Whole stacks: {runtime.name}", f"{whole(real):.2%}", f"perf {whole(peers['perf'][0]):.2%}",
              f"{len(real)} samples", "at least 99%", whole(real) >= 0.99)
    yield Row(f"Named, where names exist: {runtime.name}", f"{named(real):.2%}",
              ", ".join(f"{name} {named(runs[0]):.2%}" for name, runs in peers.items()),
              f"{len(real)} samples", "at least 95%", named(real) >= 0.95)
    yield Row(f"False callers: {runtime.name}", f"{false_callers(known):.2%}",
              ", ".join(f"{name} {false_callers(runs[1]):.2%}" for name, runs in peers.items()),
              f"{len(known)} samples", "under 0.1%", false_callers(known) < 0.001)
    on, off = race([[PMC, "record", "--", *runtime.real],
                    [PMC, "record", "--no-runtime-support", "--", *runtime.real]], 3)
    yield Row(f"CPU with runtime support: {runtime.name}", f"{on.cpu:.2f} s", f"without {off.cpu:.2f} s",
              f"{on.cpu / off.cpu:.2f} times", "", None)


def run() -> Iterator[Row]:
    need("perf")
    for name, find in ("Python 3.12 or later", pythons), ("node", nodes), ("java", javas), ("dotnet", dotnets):
        runtimes = list(find())
        if not runtimes:
            yield Row(f"Stacks: {name}", "", "", "skipped: it is not on PATH", "", None)
        for runtime in runtimes:
            yield from compare(runtime)
