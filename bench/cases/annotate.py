"""pmc annotate beside perf annotate, on the hottest function of HotSpot, which is C++ with 250 MB of .debug_info."""

import json
import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from harness import PMC, WORK, Command, Row, Skip, measure, need, race

ROUNDS = 3
TARGET = 5


def output(*command: str | Path) -> str:
    return subprocess.run(command, cwd=WORK, check=True, capture_output=True, text=True).stdout


def find_hotspot() -> tuple[Path, Path]:
    """The library of the `java` on PATH, and its debug file."""
    library = Path(shutil.which("java") or "java").resolve().parents[1] / "lib/server/libjvm.so"
    found = re.search(r"Build ID: (\w\w)(\w+)", output("readelf", "-n", library)) if library.exists() else None
    debug = found and Path(f"/usr/lib/debug/.build-id/{found[1]}/{found[2]}.debug")
    if not debug or not debug.exists():
        raise Skip("HotSpot's debug information is not installed (openjdk-17-dbg)")
    return library, debug


def hottest_in(library: Path) -> str:
    """Of those whose name is their own, since perf would show each of several."""
    rows = [json.loads(line) for line in
            output(PMC, "annotate", "--json", "-n", "20", "--no-source", "--root", "hotspot", "-i", "jvm.data").splitlines()]
    names = [row["name"] for row in rows if row["type"] == "function" and row["object"] == str(library)]
    return str(next(name for name in names if names.count(name) == 1))


def agreement(ours: Command, theirs: Command) -> Row:
    rows = [json.loads(line) for line in output(*ours, "--json").splitlines()]
    mine = {int(row["address"], 16): 100 * row["share"] for row in rows if row["type"] == "instruction" and row["weight"]}
    perfs = {int(address, 16): float(share)
             for share, address in re.findall(r"^ +([\d.]+) +: +(\w+):", output(*theirs), re.M) if float(share)}
    worst = max(abs(mine.get(address, 0) - perfs.get(address, 0)) for address in mine | perfs)
    return Row("Its instructions' shares", f"{len(mine)} with samples", f"{len(perfs)} with samples",
               f"{worst:.3f} points apart at most", "0.005, perf's rounding", worst <= 0.00501)


def run() -> Iterator[Row]:
    need("perf", "java", "objdump", "readelf", "eu-unstrip", "eu-elfcompress")
    library, debug = find_hotspot()
    # The library as its own build leaves it: one file, not compressed.
    whole = WORK / "hotspot" / library.relative_to("/")
    whole.parent.mkdir(parents=True, exist_ok=True)
    output("eu-unstrip", library, debug, "-o", whole)
    output("eu-elfcompress", "-q", "-t", "none", whole)
    measure(["perf", "record", "-q", "-N", "-e", "cpu-clock:u", "-F", "10000", "-o", "jvm.data",
             "java", "-Xcomp", "-XX:-TieredCompilation", "-version"])
    name = hottest_in(library)
    for form, root in ("as built", "hotspot"), ("compressed, as Debian ships it", ""):
        ours: Command = [PMC, "annotate", "--all", "-i", "jvm.data", *[f"--root={root}"] * bool(root), name]
        theirs: Command = ["perf", "annotate", "--stdio", "-i", "jvm.data", *[f"--symfs={root}"] * bool(root), "-s", name]
        mine, perfs = race([ours, theirs], ROUNDS)
        yield Row(f"Annotating all of HotSpot's {name}; debug information {form}",
                  f"{mine.wall:.2f} s, {mine.cpu:.2f} s of CPU", f"perf: {perfs.wall:.2f} s, {perfs.cpu:.2f} s of CPU",
                  f"{perfs.wall / mine.wall:.1f} times as fast", f"{TARGET} times", perfs.wall >= TARGET * mine.wall)
        if root:
            yield agreement(ours, theirs)
    shutil.rmtree(WORK / "hotspot")
