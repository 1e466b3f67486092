#!/usr/bin/python3
"""Writes libpmc's built-in event tables from Linux's pmu-events folder.

usage: generate-event-tables.py LINUX/tools/perf/pmu-events [OUTPUT]

Only names and encodings are kept. `pmcstat --import-events` makes the same
conversion for one machine, with descriptions; a test holds the two together.
"""

import csv
import json
import re
import string
import sys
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

TERMS = {
    "UMask": "umask", "CounterMask": "cmask", "Invert": "inv", "EdgeDetect": "edge",
    "AnyThread": "any", "PortMask": "ch_mask", "FCMask": "fc_mask", "RdWrMask": "rdwrmask",
    "EnAllCores": "enallcores", "EnAllSlices": "enallslices", "SliceId": "sliceid",
    "ThreadMask": "threadmask",
}
MSR_TERMS = {0x1A6: "offcore_rsp", 0x1A7: "offcore_rsp", 0x3F6: "ldlat", 0x3F7: "frontend"}
PMUS = {"l3pmc": "amd_l3", "dfpmc": "amd_df", "umcpmc": "amd_umc", "cbo": "cbox",
        "qpi ll": "qpi", "upi ll": "upi", "sbo": "sbox", "imph-u": "arb", "cpu": ""}
# Intel gives its fixed counters placeholder codes. Linux wants these.
FIXED = {"inst_retired.any": 0xC0, "cpu_clk_unhalted.thread": 0x3C,
         "cpu_clk_unhalted.thread_any": 0x3C, "cpu_clk_unhalted.core": 0x3C}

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


def read_events(folder: Path) -> Iterator[Event]:
    for path in sorted(folder.glob("*.json")):
        content = json.loads(path.read_text())
        if isinstance(content, list):
            yield from content


def encoding(event: Event) -> str:
    name = event["EventName"].lower()
    values = {term: number(event, key) for key, term in TERMS.items()}
    code = number(event, "EventCode") | number(event, "ExtSel") << 8
    if name in FIXED:
        code, values["umask"] = FIXED[name], 0
    if number(event, "MSRIndex"):
        values[MSR_TERMS[number(event, "MSRIndex")]] = number(event, "MSRValue")
    terms = [f"config={number(event, 'ConfigCode'):#x}" if "ConfigCode" in event
             else f"event={code:#x}"]
    terms += [f"{term}={value:#x}" for term, value in values.items() if value]
    if "Filter" in event:
        terms.append(event["Filter"])
    if number(event, "SampleAfterValue"):
        terms.append(f"period={number(event, 'SampleAfterValue')}")
    return ",".join(terms)


def worth_building_in(event: Event, pmu: str) -> bool:
    """Thousands of server events are experimental or renamed; import has them."""
    doubtful = number(event, "Experimental") or number(event, "Deprecated")
    if pmu == "" or pmu.startswith("cpu_"):
        return not (doubtful and number(event, "MSRIndex"))
    return not doubtful and "," not in pmu


def table(folder: Path, standard: dict[str, Event]) -> list[Row]:
    rows: dict[tuple[str, str], str] = {}
    for event in read_events(folder):
        if "ArchStdEvent" in event:
            event = standard.get(event["ArchStdEvent"].lower(), {}) | event
        unit = event.get("Unit", "").lower()
        pmu = PMUS.get(unit, unit)
        if "EventName" in event and worth_building_in(event, pmu):
            rows.setdefault((event["EventName"].lower(), pmu), encoding(event))
    return [(name, pmu, terms) for (name, pmu), terms in rows.items()]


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


def generate(source: Path, output: Path) -> None:
    spans = ranges([*x86_keys(source / "x86"), *arm_keys(source / "arm64")])
    standard = {event["EventName"].lower(): event
                for event in read_events(source / "arm64") if "EventName" in event}
    folders = sorted({folder for _, _, folder in spans})
    tables = []
    families: dict[str, dict[Row, str]] = {}
    for index, folder in enumerate(folders):
        rows = families.setdefault(family_of(folder), {})
        letter = (string.ascii_letters + string.digits)[index]
        for row in table(source / folder, standard):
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
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    default = Path(__file__).resolve().parents[1] / "lib/pmc/event/tables"
    generate(Path(sys.argv[1]) / "arch", Path(sys.argv[2]) if len(sys.argv) == 3 else default)
