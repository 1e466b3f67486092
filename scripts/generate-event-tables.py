#!/usr/bin/python3
"""Writes libpmc's built-in event tables from Linux's pmu-events folder.

usage: generate-event-tables.py PMCSTAT LINUX/tools/perf/pmu-events [OUTPUT]

The events are encoded by `PMCSTAT --import-events`. This script chooses the
models and events, and keeps only their names and encodings.
"""

import csv
import json
import os
import re
import string
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

Event = dict[str, str]
Row = tuple[str, str, str]  # name, PMU, encoding

X86_MODELS = """
    amdzen1 amdzen2 amdzen3 amdzen4 amdzen5
    skylake skylakex cascadelakex icelake icelakex tigerlake rocketlake
    alderlake alderlaken meteorlake lunarlake sapphirerapids emeraldrapids
    graniterapids goldmont goldmontplus elkhartlake snowridgex sierraforest
    grandridge
""".split()
# The vendor's number in a key, its name, and its families.
X86_VENDORS = [(1, "GenuineIntel", [6]), (2, "AuthenticAMD", [23, 25, 26])]
# Linux 6.12's map gives Zen 5 all of family 26, whose other models are Zen 6.
NARROWER = {"amdzen5": "AuthenticAMD-26-[12467]?[[:xdigit:]]"}

BANNER = """\
/*
 * Written by scripts/generate-event-tables.py. The names and encodings are those
 * that the CPU vendors contributed to Linux's tools/perf/pmu-events.
 */
"""


def number(event: Event, key: str) -> int:
    """The first of the field's values, or 0."""
    text = event.get(key, "0").split(",")[0].strip().lower()
    return int(text, 16 if text.startswith("0x") else 10)


def worth_building_in(event: Event) -> bool:
    """Thousands of server events are experimental or renamed; import has them."""
    doubtful = number(event, "Experimental") or number(event, "Deprecated")
    unit = event.get("Unit", "cpu").lower()
    if unit == "cpu" or unit.startswith("cpu_"):
        return not (doubtful and number(event, "MSRIndex"))
    return not doubtful and "," not in unit


def copy_chosen_events(source: Path, copy: Path) -> None:
    copy.mkdir(parents=True, exist_ok=True)
    for path in source.glob("*.json"):
        content = json.loads(path.read_text())
        if isinstance(content, list):
            (copy / path.name).write_text(json.dumps(list(filter(worth_building_in, content))))


def table(pmcstat: str, source: Path, folder: str) -> list[Row]:
    """The rows that pmcstat makes of one model's chosen events."""
    arch = Path(folder).parts[0]
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        copy_chosen_events(source / folder, scratch / folder)
        # Arm's models refer to the events in the folder that has the map.
        copy_chosen_events(source / arch, scratch / arch)
        (scratch / arch / "mapfile.csv").touch()
        done = subprocess.run([pmcstat, "--import-events", scratch / folder], text=True,
                              capture_output=True, env={**os.environ, "LIBPMC_EVENTS": name})
        # A warning means that an event was left out.
        if done.returncode != 0 or done.stderr:
            sys.exit(f"{folder}: {done.stderr}")
        [imported] = scratch.glob("*.tsv")
        lines = imported.read_text().split("\n")[1:-1]
    return [(event, pmu, terms) for event, pmu, terms, *_ in (line.split("\t") for line in lines)]


def mapfile(arch: Path) -> list[tuple[str, str]]:
    """Each CPU id pattern, with its folder."""
    lines = (arch / "mapfile.csv").read_text().splitlines()[1:]
    return [(NARROWER.get(row[2], row[0]), row[2])
            for row in csv.reader(lines) if row and row[0][0] != "#"]


def x86_keys(arch: Path) -> Iterator[tuple[int, str]]:
    """Tries every id, so that the library needs no regular expressions."""
    patterns = [(re.compile(pattern.replace("[:xdigit:]", "0-9A-F") + "(-[0-9A-F])?"), folder)
                for pattern, folder in mapfile(arch)]
    for index, vendor, families in X86_VENDORS:
        for family in families:
            for part in range(0x1000):
                cpuid = f"{vendor}-{family}-{part >> 4:X}-{part & 15:X}"
                folder = next((f for pattern, f in patterns if pattern.fullmatch(cpuid)), "")
                if folder in X86_MODELS:
                    yield index << 32 | family << 12 | part, f"x86/{folder}"


def arm_keys(arch: Path) -> Iterator[tuple[int, str]]:
    for midr, folder in mapfile(arch):
        yield int(midr, 16) & 0xFF0FFFF0, f"arm64/{folder}"


def ranges(keys: list[tuple[int, str]]) -> list[tuple[int, int, str]]:
    merged: list[tuple[int, int, str]] = []
    for key, folder in sorted(keys):
        if merged and merged[-1][1:] == (key - 1, folder):
            merged[-1] = (merged[-1][0], key, folder)
        else:
            merged.append((key, key, folder))
    return merged


def family_of(folder: str) -> str:
    """Models of one family share most rows, which are stored once."""
    return "arm" if folder.startswith("arm64") else "amd" if "amdzen" in folder else "intel"


def generate(pmcstat: str, source: Path, output: Path) -> None:
    spans = ranges([*x86_keys(source / "x86"), *arm_keys(source / "arm64")])
    folders = sorted({folder for _, _, folder in spans})
    tables = []
    families: dict[str, dict[Row, str]] = {}
    for index, folder in enumerate(folders):
        rows = families.setdefault(family_of(folder), {})
        letter = (string.ascii_letters + string.digits)[index]
        for row in table(pmcstat, source, folder):
            rows[row] = rows.get(row, "") + letter
        tables.append(f"{{ \"{Path(folder).name}\", {family_of(folder).upper()}, '{letter}' }},\n")
    output.mkdir(exist_ok=True)
    for family, rows in families.items():
        (output / f"{family}.inc").write_text(BANNER + "".join(
            f'E("{name}", "{pmu}", "{terms}", "{letters}")\n'
            for (name, pmu, terms), letters in sorted(rows.items())))
    (output / "tables.inc").write_text(BANNER + "".join(tables))
    (output / "models.inc").write_text(BANNER + "".join(
        f"{{ {first:#x}, {last:#x}, {folders.index(folder)} }}, /* {folder} */\n"
        for first, last, folder in spans))


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    default = Path(__file__).resolve().parents[1] / "lib/pmc/event/tables"
    generate(sys.argv[1], Path(sys.argv[2]) / "arch", Path(sys.argv[3]) if sys.argv[3:] else default)
