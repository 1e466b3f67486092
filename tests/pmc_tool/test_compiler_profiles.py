"""pmc export's profiles for clang and BOLT, read and applied by those tools."""
# test-tag: plain

import functools
import platform
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

from hottest import HottestCase
from scripted import simple
from support import PMC, SOURCE, need, scratch_directory

sys.path.append(str(SOURCE / "tests/analysis/input"))
import perfgen

SUBJECT = Path(__file__).resolve().parent / "subjects/branchy.c"
LINES = SUBJECT.read_text().splitlines()
FLAGS = ["-O2", "-g", "-fdebug-info-for-profiling"]
BOLT = "/usr/lib/llvm-19/bin/llvm-bolt"
PERF2BOLT = "/usr/lib/llvm-19/bin/perf2bolt"
PROFGEN = "/usr/lib/llvm-14/bin/llvm-profgen"
ROUNDS, RECORDS = 640, 32


def output(*command, **options):
    return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE, **options).stdout


def build(program, *flags, compiler="clang"):
    need(compiler)
    other = program.with_suffix(".o")
    output(compiler, "-w", *flags, "-c", "-DOTHER", SUBJECT, "-o", other)
    output(compiler, "-w", *flags, SUBJECT, other, "-Wl,-q", "-o", program)
    return program


def record(program, log, rounds=30_000_000):
    output(PMC, "record", "-q", "-e", "cpu-clock:u", "-c", "50000", "--no-call-graph", "-o", log, program, str(rounds),
           stderr=subprocess.DEVNULL)
    return log


@functools.cache
def sampled():
    program = build(scratch_directory() / "branchy", *FLAGS)
    return program, record(program, program.parent / "pmc.data")


@functools.cache
def stepped():
    """A real run's taken branches, as hardware would sample them: (program, perf.data, samples)."""
    need("objdump")
    program = build(scratch_directory() / "branchy", *FLAGS, "-no-pie")
    starts = [int(word, 16) for word in re.findall(r"^ +([0-9a-f]+):\t", output("objdump", "-d", "--no-show-raw-insn", program), re.M)]
    after = dict(zip(starts, starts[1:]))
    steps = [int(word, 16) for word in output(program, str(ROUNDS), "steps").split()]
    taken = [(a, b) for a, b in zip(steps, steps[1:]) if after[a] != b]
    samples = [taken[at:at + RECORDS][::-1] for at in range(0, len(taken), RECORDS)]
    data = perfgen.Recording(perfgen.Event("cycles:u", type=0, period=1000, branch_type=9,
                                           sample_type=perfgen.IP | perfgen.TID | perfgen.TIME | perfgen.BRANCH_STACK))
    data.features[perfgen.HOSTNAME] = data.string(platform.node())
    data.name(1, 10, "branchy", exec=True)
    data.add_stamped(10, data.pack("ii3Q24xII", 10, 10, 0x401000, 0x1000, 0x1000, 5, 2) + perfgen.padded(str(program)),
                     2, 10, 10, misc=perfgen.USER)
    for time, sample in enumerate(samples, 10):
        # The flags say that backward branches were mispredicted, and the rest were not.
        records = [word for a, b in sample for word in (a, b, 1 if b < a else 2)]
        data.add(9, data.pack("QiiQ", sample[0][1], 10, 10, time) + data.words(len(sample), *records), perfgen.USER)
    path = program.parent / "perf.data"
    path.write_bytes(data.file())
    return program, path, samples


def line_of(word):
    return next(number for number, text in enumerate(LINES, 1) if f"/* {word} */" in text or text.startswith(word + "("))


def line_counts(text):
    """{(function, inlined..., "offset.discriminator"): (count, {target: count})}"""
    found, path = {}, []
    for line in text.splitlines():
        depth, (place, _, rest) = len(line) - len(line.lstrip()), line.strip().partition(":")
        if depth == 0:
            path = [place]
        elif rest.split()[0].isdigit():
            count, *targets = rest.split()
            found[(*path[:depth], place)] = int(count), {t.split(":")[0]: int(t.split(":")[1]) for t in targets}
        else:
            path[depth:] = [f"{place}:{rest.split(':')[0].strip()}"]
    return found


def hottest(counts, word):
    """The greatest count on the line of run() that has this comment."""
    offset = str(line_of(word) - line_of("run"))
    return max(value[0] for key, value in counts.items() if key[:-1] == ("run",) and key[-1].split(".")[0] == offset)


def edges(text):
    found = Counter()
    for *places, _, count in map(str.split, text.splitlines()):
        found[tuple(places)] += int(count)
    return found


class ProfileCase(HottestCase):
    def export(self, name, log, *args):
        self.pmc("export", "-o", name, log, *args)
        return (self.dir / name).read_text()

    def check_clang_applies(self, profile):
        """Returns the weights that clang gives the branch between `seldom' and `often'."""
        need("llvm-profdata")
        shown = self.command("llvm-profdata", "show", "--sample", "--all-functions", profile)
        self.assertIn("inlined callee: mix", shown.stdout)
        done = self.command("clang", *FLAGS, f"-fprofile-sample-use={profile}", "-Rpass-analysis=sample-profile",
                            "-S", "-emit-llvm", "-o", "-", SUBJECT)
        for word in "seldom", "often", "inlined":
            self.assertRegex(done.stderr, rf"branchy.c:{line_of(word)}:\d+: remark: Applied [1-9]\d* samples")
        self.assertNotIn("warning", done.stderr)
        self.assertIn("function_entry_count", done.stdout)
        node = re.search(r"= and i32 %\w+, 15.*?br i1 [^\n]*!prof (!\d+)", done.stdout, re.S)[1]
        return map(int, re.search(rf'^{node} = !{{!"branch_weights", i32 (\d+), i32 (\d+)', done.stdout, re.M).groups())

    def check_bolt_applies(self, program, profile):
        """Returns what llvm-bolt says."""
        need(BOLT)
        done = self.command(BOLT, program, "-o", "bolted", "-data", profile, "-reorder-blocks=ext-tsp",
                            "-reorder-functions=hfsort", "-print-sorted-by=all", "-print-cfg", "-print-only=run,local.*")
        said = done.stdout + done.stderr
        self.assertRegex(said, r"\b[3-5] out of \d+ functions in the binary .* have non-empty execution profile")
        self.assertRegex(said, r"reordering modified layout of [1-9]")
        self.assertNotRegex(said, "stale|invalid|ignored")
        self.assertEqual(self.command("./bolted", 1000).stdout, self.command(program, 1000).stdout)
        return said


class Samples(ProfileCase):
    def test_clang_applies_the_profile(self):
        counts = line_counts(self.export("a.afdo", sampled()[1]))
        self.assertIn(("run", f"{line_of('often') - line_of('run')}:mix", str(line_of("inlined") - line_of("mix"))), counts)
        self.assertTrue(any("local" in targets for _, targets in counts.values()))
        seldom, often = self.check_clang_applies("a.afdo")
        self.assertLess(seldom, often)

    def test_bolt_applies_the_profile(self):
        program, log = sampled()
        heading, *lines = self.export("a.fdata", log).splitlines()
        self.assertEqual(heading, "no_lbr cpu-clock:")
        ours = Counter()
        for _, name, _, count in map(str.split, lines):
            ours[name.split("/")[0]] += int(count)
        rows = {row["name"]: row["self_samples"] for row in self.rows("report", log)}
        self.assertEqual((ours["run"], ours["local"]), (rows["run"], rows["local"]))
        self.check_bolt_applies(program, "a.fdata")

    def test_a_perf_data_gives_what_perf2bolt_does(self):
        need("perf", PERF2BOLT)
        program = sampled()[0]
        self.command("perf", "record", "-N", "-o", "perf.data", "-e", "cpu-clock:u", "-F", "5000", program, 20_000_000)
        self.command(PERF2BOLT, "-nl", "-p", "perf.data", "-o", "theirs", program)
        # perf2bolt numbers a local function among those of its source file.
        ours, theirs = (set(re.findall(r"^1 (run|local)\S* (\w+) (\d+)$", text, re.M))
                        for text in (self.export("a.fdata", "perf.data"), (self.dir / "theirs").read_text()))
        self.assertGreater(len(ours), 5)
        self.assertEqual(ours, theirs)

    def test_a_build_by_gcc_has_no_discriminators(self):
        program = build(self.dir / "app", "-O2", "-g", compiler="gcc")
        counts = line_counts(self.export("a.afdo", record(program, self.dir / "gcc.data", 5_000_000)))
        self.assertGreater(len(counts), 4)
        self.assertEqual([key for key in counts if "." in "".join(key)], [])

    def test_the_binary_can_be_chosen(self):
        program, log = sampled()
        usual = self.export("a.fdata", log)
        (self.dir / "link").symlink_to(program)
        for name in "branchy", program, "./link":
            self.assertEqual(self.export("b.fdata", log, "--binary", name), usual)
        self.assertIn('no sample is in "other"', self.refused("export", "-f", "bolt", "--binary", "other", log))
        self.assertIn("--binary has no effect", self.pmc("export", "-f", "folded", "--binary", "x", log).stderr)

    def test_what_a_binary_lacks_is_said(self):
        program = build(self.dir / "app", "-O2")
        log = record(program, self.dir / "bare.data", 1_000_000)
        self.assertIn("build with -g", self.refused("export", "-o", "a.afdo", log, status=65))
        self.assertIn("rests on only", self.pmc("export", "-f", "bolt", log).stderr)
        need("strip")
        self.command("strip", program)
        self.assertIn("no symbol table", self.refused("export", "-o", "a.fdata", log, status=65))
        shutil.copy(sampled()[0], program)
        self.assertIn("the very build", self.refused("export", "-o", "a.fdata", log, status=66))
        self.assertEqual(list(self.dir.glob("a.*")), [])

    def test_a_program_is_preferred_to_a_busier_library(self):
        said = self.refused("export", "-f", "bolt", self.log(simple()), status=66)
        self.assertIn("of /no/such/app alone, which has 25.0% of the samples", said)


class Branches(ProfileCase):
    def setUp(self):
        super().setUp()
        if platform.machine() != "x86_64":
            self.skipTest("the program steps through itself only on x86-64")
        self.program, self.data, self.samples = stepped()

    def test_clang_learns_how_often_a_branch_is_taken(self):
        counts = line_counts(self.export("a.afdo", self.data))
        self.assertEqual(hottest(counts, "never"), 0)
        calls = sorted(targets["local"] for key, (_, targets) in counts.items() if key[0] == "run" and targets)
        self.assertEqual(calls, [ROUNDS // 16, ROUNDS - ROUNDS // 16])
        seldom, often = self.check_clang_applies("a.afdo")
        self.assertAlmostEqual(seldom / (seldom + often), 1 / 16, delta=0.01)

    def test_lines_agree_with_llvm_profgen(self):
        need(PROFGEN)
        (self.dir / "script").write_text("".join(
            f"{sample[0][1]:x} " + "".join(f" {a:#x}/{b:#x}/P/-/-/0 " for a, b in sample) + "\n" for sample in self.samples))
        self.command(PROFGEN, f"--binary={self.program}", "--perfscript=script", "--format=text", "--output=theirs")
        ours, theirs = ({key: value for key, value in line_counts(text).items() if key[0] == "run"}
                        for text in (self.export("a.afdo", self.data), (self.dir / "theirs").read_text()))
        # llvm-profgen also counts the code that has no line, as line 0.
        theirs.pop(("run", str(-line_of("run") % 65536)), None)
        self.assertGreater(len(ours), 6)
        self.assertEqual(ours, theirs)

    def test_bolt_applies_the_profile(self):
        text = self.export("a.fdata", self.data)
        calls = {key[4]: count for key, count in edges(text).items() if key[4].startswith("local")}
        self.assertEqual(calls, {"local/1": ROUNDS - ROUNDS // 16, "local/2": ROUNDS // 16})
        for a, b, missed, count in re.findall(r"^1 run (\w+) 1 run (\w+) (\d+) (\d+)$", text, re.M):
            self.assertEqual(missed, count if int(b, 16) < int(a, 16) else "0")
        said = self.check_bolt_applies(self.program, "a.fdata")
        for name, count in calls.items():
            self.assertEqual(re.search(rf'Function "{name}\b.*?Exec Count *: (\d+)', said, re.S)[1], str(count))
        self.assertRegex(said, r'(?s)Function "run".*?Profile Acc : 100.0%')

    def test_edges_agree_with_perf2bolt(self):
        need("perf", PERF2BOLT)
        self.command(PERF2BOLT, "-ignore-build-id", "-p", self.data, "-o", "theirs", self.program)
        ours, theirs = ({key: count for key, count in edges(text).items() if key[1] == key[4] == "run"}
                        for text in (self.export("a.fdata", self.data), (self.dir / "theirs").read_text()))
        self.assertGreater(len(ours), 4)
        self.assertEqual(ours, theirs)
