"""What perf records here and now, against perf's own reading of it."""

import functools
import os
import re
import signal
import subprocess
import time
from collections import Counter, defaultdict
from pathlib import Path

from reading import Reading
from support import need, workload

RECORD = ["perf", "record", "-q", "-N", "--no-bpf-event"]
SPIN = [workload("spin"), "60", "2"]


@functools.cache
def symbols_of(file):
    """{address: names} and {name: addresses}, by nm or the kernel."""
    def output(*command):
        return subprocess.run(command, capture_output=True, text=True).stdout

    if os.path.isfile(file):
        text = output("nm", file) + output("nm", "-D", file)
        for head, tail in re.findall(r"Build ID: (..)(\w+)", output("readelf", "-n", file)):
            text += output("nm", f"/usr/lib/debug/.build-id/{head}/{tail}.debug")
    else:
        text = Path("/proc/kallsyms").read_text()
    names, addresses = defaultdict(set), defaultdict(set)
    for address, name in re.findall(r"^(\w+) [tTwWi] ([^@\s]+)", text, re.M):
        names[address].add(name)
        addresses[name].add(address)
    return names, addresses


def names_for(name, offset, file, leaf):
    """The names that agree with a frame of perf's; None if perf's is no guide.

    perf names few PLT entries and vDSO functions rightly: _init, which has no size,
    runs on over the PLT. And it looks up a return address itself, not the call before it,
    which differs at a function's start.
    """
    if name in ("[unknown]", "_init") or name.endswith("@plt") or file == "[vdso]" or (offset == "0" and not leaf):
        return None
    names, addresses = symbols_of(file)
    name = name.partition("@")[0]
    return {name}.union(*(names[address] for address in addresses[name]))


class BesidePerf(Reading):
    def setUp(self):
        super().setUp()
        need("perf", "nm", "readelf")
        # No configuration, cache or debuginfod server of the user's.
        self.env = {"PATH": os.environ["PATH"], "HOME": str(self.dir)}
        trial = self.command(*RECORD, "-B", "-e", "cpu-clock", "-o", "trial", "true", status=None, env=self.env)
        if trial.returncode != 0:
            self.skipTest("perf may not record here")

    def record(self, *options, program=SPIN):
        self.command(*RECORD, *options, "-o", "perf.data", "--", *program, env=self.env)
        return self.dir / "perf.data"

    def script(self, path):
        """Each sample's event, process and frames, a frame being (name, offset, file)."""
        text = self.command("perf", "script", "-i", path, "--no-inline", "-F", "comm,event,ip,sym,symoff,dso",
                            env=self.env).stdout
        for process, event, lines in re.findall(r"^(\S+) +(\S+): *\n((?:\t.*\n)*)", text, re.M):
            yield event, process, re.findall(r"^\s*\w+ (.*?)(?:\+0x(\w+))? \((.*)\)$", lines, re.M)[::-1]

    def assert_same_stacks(self, path):
        """Every frame must have perf's name, or another name of the same address."""
        samples = list(self.script(path))
        ours = self.read(path)
        several = len({event for event, *_ in samples}) > 1
        unmatched = Counter()
        for stack, count in ours.stacks.items():
            # perf does not mark a chain that ran into the kernel's limit.
            unmatched[tuple(stack.replace(";[truncated]", "").split(";"))] += count
        wanted = [[*[{f"[{event}]"}] * several, {process},
                   *(names_for(*frame, leaf=i + 1 == len(frames)) for i, frame in enumerate(frames))]
                  for event, process, frames in samples]
        # Those that leave no choice go first.
        for want in sorted(wanted, key=lambda want: want.count(None)):
            match = next((stack for stack in +unmatched if len(stack) == len(want) and all(
                names is None or name in names for name, names in zip(stack, want))), None)
            self.assertIsNotNone(match, f"perf's {want} is not among {+unmatched}")
            unmatched[match] -= 1
        self.assertFalse(+unmatched, "perf lacks these")
        for leaf in "spin_heavy", "spin_light":
            self.assertIn(f"spin_run;{leaf}", " ".join(ours.stacks))
        return ours

    def test_frame_pointers(self):
        self.assert_same_stacks(self.record("-e", "cpu-clock", "-g"))

    def test_compressed(self):
        self.assert_same_stacks(self.record("-e", "cpu-clock", "-g", "-z", "-B"))

    def test_several_events(self):
        self.assert_same_stacks(self.record("-e", "cpu-clock,task-clock", "-g", "-B"))

    def test_a_group(self):
        self.assert_same_stacks(self.record("-e", "{cpu-clock,task-clock}", "-g", "-B"))

    def test_piped(self):
        for options in [], ["-z"]:
            piped = self.command(*RECORD, "-e", "cpu-clock", "-g", *options, "-o", "-", "--", *SPIN,
                                 text=False, env=self.env).stdout
            ours = self.assert_same_stacks(self.store(piped))
            self.assertEqual(self.read("-", input=piped, text=False).stacks, ours.stacks)

    def test_stack_copies(self):
        """perf's unwinder can give up below main, so there the true call paths judge."""
        path = self.record("-e", "cpu-clock:u", "-F", "1000", "--call-graph", "dwarf")
        samples = [[name for name, *_ in frames] for *_, frames in self.script(path)]
        ours = self.read(path)
        self.assertEqual(ours.samples, len(samples))
        self.assertIn("spin_heavy", "".join(ours.stacks))
        for leaf in "spin_heavy", "spin_light":
            mine = Counter({s: n for s, n in ours.stacks.items() if s.endswith(leaf)})
            theirs = Counter(tuple(frames[-3:]) for frames in samples if frames[-1:] == [leaf])
            self.assertEqual(Counter(tuple(s.split(";")[-3:]) for s in mine.elements()), theirs)
            for stack in mine:
                self.assertRegex(stack, rf"^spin;(_start;.*;main|[^[]*;spin_thread);spin_run;{leaf}$")

    def test_a_killed_recorder(self):
        path = self.dir / "perf.data"
        with subprocess.Popen([*RECORD, "-e", "cpu-clock", "-g", "-m", "4", "-o", path, "--", SPIN[0], "60000"],
                              env=self.env, start_new_session=True) as perf:
            try:
                while perf.poll() is None and (not path.exists() or path.stat().st_size < 60000):
                    time.sleep(0.01)
            finally:
                os.killpg(perf.pid, signal.SIGKILL)
        ours = self.read(path)
        self.assertIn("perf was killed", ours.warnings)
        self.assertGreater(sum(n for s, n in ours.stacks.items() if s.endswith("main;spin_run;spin_heavy")), 50)
