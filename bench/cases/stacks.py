"""Whole stacks, right names and small logs, beside perf's DWARF mode."""

import math
import re
import subprocess
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import programs
from harness import PMCSTAT, WORK, Command, Row, Skip, measure, need

HERTZ = "2000"
PERFS_HERTZ = "1993"  # so that two timers on one run do not keep in step
SCALE = 3
# The outermost frames of a whole stack. Without libc's debug file, clone has no name.
# perf 6.1 stops just short of _start in a program that is not PIE, which is let pass.
ENTRY = re.compile(r"_start|_dl_start_user|__libc_start_call_main|(__GI_)?_*clone3?|thread_start")


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, cwd=WORK, capture_output=True, text=True, errors="replace",
                          check=True).stdout


def recorder(log: str) -> Command:
    return [PMCSTAT, "-q", "-d", "--frequency", HERTZ, "-P", "cpu-clock", "-O", log, "--"]


def record_ours(log: str, command: Command) -> int:
    measure([*recorder(log), *command])
    return (WORK / log).stat().st_size


def record_perfs(log: str, command: Command, *options: str) -> int:
    measure(["perf", "record", "-N", "--no-bpf-event", "-e", "cpu-clock", "-F", HERTZ,
             "--call-graph", "dwarf", *options, "-o", log, "--", *command])
    return (WORK / log).stat().st_size


def our_stacks(log: str) -> list[int]:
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


def perfs_stacks(log: str) -> tuple[int, int]:
    """Samples; those with a whole stack."""
    text = output_of("perf", "script", "-i", log, "--no-inline", "--max-stack", "4096",
                     "-F", "tid,ip,sym")
    stacks = [re.findall(r"^\t *[0-9a-f]+ (.*)$", sample, re.M)
              for sample in text.split("\n\n") if sample.strip()]
    return len(stacks), sum(any(map(ENTRY.fullmatch, frames[-2:])) for frames in stacks)


def perfs_leaves(log: str) -> Counter[str]:
    """Without the first process, which is pmcstat."""
    text = output_of("perf", "script", "-i", log, "-F", "pid,ip,sym")
    samples = re.findall(r"^ *(\d+) +[0-9a-f]+ (.*)$", text, re.M)
    return Counter(comparable(name) for pid, name in samples if pid != samples[0][0])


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


def hottest_row(name: str, command: Command) -> Row:
    """Both sample the same run, since two runs differ by more than sampling error."""
    measure(["perf", "record", "-N", "--no-bpf-event", "-e", "cpu-clock", "-F", PERFS_HERTZ,
             "-o", "both.data", "--", *recorder("both.pmc"), *command])
    ours, perfs = our_leaves("both.pmc"), perfs_leaves("both.data")
    agree = agreeing(ours, perfs)
    return Row(f"Ten hottest functions: {name}", f"{ours.total()} samples",
               f"perf {perfs.total()} samples", f"{agree} agree", "10", agree == 10)


def compare(name: str, command: Command) -> Iterator[Row]:
    size = record_ours("stacks.pmc", command)
    packed = record_ours("stacks.pmc.zst", command) / our_stacks("stacks.pmc.zst")[0]
    perfs_size = record_perfs("stacks.data", command)
    perfs_packed = record_perfs("packed.data", command, "-z") / our_stacks("packed.data")[0]
    samples, whole, deep = our_stacks("stacks.pmc")
    perfs_samples, perfs_whole = perfs_stacks("stacks.data")
    share, perfs_share = whole / (samples - deep), perfs_whole / perfs_samples
    yield Row(f"Whole stacks, of those that fit: {name}", f"{share:.2%}",
              f"perf {perfs_share:.2%}", f"{deep / samples:.2%} do not fit",
              "at least 99%, and perf's", share >= 0.99 and whole / samples >= perfs_share)
    yield hottest_row(name, command)
    yield size_row(f"Bytes a sample: {name}", size / samples, perfs_size / perfs_samples, 15)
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
