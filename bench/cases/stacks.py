"""Whole stacks, right names and small logs, beside perf's DWARF mode."""

import math
import re
import subprocess
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import programs
from harness import PMCSTAT, WORK, Command, Row, Skip, measure, need

HERTZ = "2000"
SCALE = 3
# The outermost frames of a whole stack. Without libc's debug file, clone has no name.
ENTRY = re.compile(r"_start|_dl_start_user|(__GI_)?_*clone3?|thread_start")


@dataclass
class Stacks:
    samples: int = 0
    whole: int = 0
    leaves: Counter[str] = field(default_factory=Counter)


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, cwd=WORK, capture_output=True, text=True, errors="replace",
                          check=True).stdout


def record_ours(log: str, command: Command) -> int:
    measure([PMCSTAT, "-q", "-d", "--frequency", HERTZ, "-P", "cpu-clock", "-O", log, "--",
             *command])
    return (WORK / log).stat().st_size


def record_perfs(log: str, command: Command, *options: str) -> int:
    measure(["perf", "record", "-N", "--no-bpf-event", "-e", "cpu-clock", "-F", HERTZ,
             "--call-graph", "dwarf", *options, "-o", log, "--", *command])
    return (WORK / log).stat().st_size


def census(log: str) -> list[int]:
    """Samples; those with a whole stack; those too deep for the copy."""
    notes = subprocess.run([PMCSTAT, "-v", "-R", log, "--folded", "folded"], cwd=WORK,
                           capture_output=True, text=True, errors="replace", check=True).stdout
    samples, cut = map(int, re.findall(r"(\d+) samples: .* (\d+) truncated", notes)[0])
    deep = re.findall(r"deeper than the kernel's copy: (\d+)", notes)
    return [samples, samples - cut, int(deep[0]) if deep else 0]


def comparable(name: str) -> str:
    """Drops what the two spell differently: versions, parameters and clones' suffixes."""
    if name.startswith(("[unknown]", "0x")) or "+0x" in name:
        return ""
    return re.sub(r"@@.*|@GLIBC.*|\.(isra|part|constprop|cold|llvm)\b.*", "",
                  name.replace(";", ":"))


def our_leaves(log: str) -> Counter[str]:
    output_of(PMCSTAT, "-q", "-R", log, "--folded", "folded")
    leaves: Counter[str] = Counter()
    for line in (WORK / "folded").read_text(errors="replace").splitlines():
        stack, count = line.rsplit(" ", 1)
        leaves[comparable(stack.rsplit(";", 1)[-1])] += int(count)
    return leaves


def perfs_stacks(log: str) -> Stacks:
    stacks = Stacks()
    text = output_of("perf", "script", "-i", log, "--no-inline", "--max-stack", "4096",
                     "-F", "tid,ip,sym")
    for sample in text.split("\n\n"):
        frames = re.findall(r"^\t *[0-9a-f]+ (.*)$", sample, re.M)
        if sample.strip():
            stacks.samples += 1
        if frames:
            stacks.leaves[comparable(frames[0])] += 1
            stacks.whole += any(ENTRY.fullmatch(frame) for frame in frames[-2:])
    return stacks


def agreeing(ours: Counter[str], perfs: Counter[str]) -> int:
    """How many of perf's ten hottest have our share, within three standard errors."""
    count = 0
    for name in [name for name, _ in perfs.most_common(11) if name][:10]:
        pooled = (ours[name] + perfs[name]) / (ours.total() + perfs.total())
        error = math.sqrt(pooled * (1 - pooled) * (1 / ours.total() + 1 / perfs.total()))
        count += abs(ours[name] / ours.total() - perfs[name] / perfs.total()) <= 3 * error
    return count


def size_row(work: str, ours: float, perfs: float, factor: int) -> Row:
    return Row(work, f"{ours:.0f}", f"perf {perfs:.0f}", f"1/{perfs / ours:.1f}",
               f"at most 1/{factor}", ours * factor <= perfs)


def compare(name: str, command: Command) -> Iterator[Row]:
    size = record_ours("stacks.pmc", command)
    packed = record_ours("stacks.pmc.zst", command) / census("stacks.pmc.zst")[0]
    perfs_size = record_perfs("stacks.data", command)
    perfs_packed = record_perfs("packed.data", command, "-z") / census("packed.data")[0]
    samples, whole, deep = census("stacks.pmc")
    perfs = perfs_stacks("stacks.data")
    share, perfs_share = whole / (samples - deep), perfs.whole / perfs.samples
    agree = agreeing(our_leaves("stacks.pmc"), perfs.leaves)
    yield Row(f"Whole stacks, of those that fit: {name}", f"{share:.2%}",
              f"perf {perfs_share:.2%}", f"{deep / samples:.2%} do not fit",
              "at least 99%, and perf's", share >= 0.99 and whole / samples >= perfs_share)
    yield Row(f"Ten hottest functions: {name}", f"{samples} samples",
              f"perf {perfs.samples} samples", f"{agree} agree", "10", agree == 10)
    yield size_row(f"Bytes a sample: {name}", size / samples, perfs_size / perfs.samples, 15)
    yield size_row(f"Compressed bytes a sample: {name}", packed, perfs_packed, 8)
    for log in "stacks.pmc", "stacks.pmc.zst", "stacks.data", "packed.data":
        (WORK / log).unlink()


def run() -> Iterator[Row]:
    need("perf")
    for name, program in programs.ALL.items():
        try:
            yield from compare(name, program(SCALE))
        except Skip as reason:
            yield Row(f"Stacks: {name}", "", "", f"skipped: {reason}", "", None)
