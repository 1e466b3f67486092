"""What perf records here and now, against perf's own reading of it."""

import os
import re
import signal
import subprocess
import time
from collections import Counter

from reading import Reading
from support import need, workload

RECORD = ["perf", "record", "-q", "-N", "--no-bpf-event"]
SPIN = [workload("spin"), "60", "2"]


class BesidePerf(Reading):
    def setUp(self):
        super().setUp()
        need("perf")
        # No configuration, cache or debuginfod server of the user's.
        self.env = {"PATH": os.environ["PATH"], "HOME": str(self.dir)}
        trial = self.command(*RECORD, "-B", "-e", "cpu-clock", "-o", "trial", "true", status=None, env=self.env)
        if trial.returncode != 0:
            self.skipTest("perf may not record here")

    def record(self, *options, program=SPIN):
        self.command(*RECORD, *options, "-o", "perf.data", "--", *program, env=self.env)
        return self.dir / "perf.data"

    def script(self, path):
        """Each sample's event, process and frames, a frame being (name, file)."""
        text = self.command("perf", "script", "-i", path, "--no-inline", "-F", "comm,event,ip,sym,dso",
                            env=self.env).stdout
        for process, event, lines in re.findall(r"^(\S+) +(\S+): *\n((?:\t.*\n)*)", text, re.M):
            yield event, process, re.findall(r"^\s*\w+ (.*) \((.*)\)$", lines, re.M)[::-1]

    def assert_same_stacks(self, path):
        """Outside the workload, tools choose differently among a function's
        aliases, and so only the frames' places are compared."""
        samples = list(self.script(path))
        ours = self.read(path)
        own = {name for *_, frames in samples for name, file in frames
               if file == str(SPIN[0]) and re.fullmatch(r"main|spin_\w+", name)}
        several = len({event for event, *_ in samples}) > 1
        want, got = Counter(), Counter()

        def known(names):
            """Start-up code has no frame pointers, so any word may pass for a return address."""
            return [name if name in own and "spin_run" in names else "" for name in names]

        for event, process, frames in samples:
            want[(*[f"[{event}]"] * several, process, *known([name for name, _ in frames]))] += 1
        for stack, count in ours.stacks.items():
            # perf does not mark a chain that ran into the kernel's limit.
            frames = stack.replace(";[truncated]", "").split(";")
            got[(*frames[:1 + several], *known(frames[1 + several:]))] += count
        self.assertLessEqual({"spin_heavy", "spin_light", "spin_run"}, own)
        self.assertFalse(got - want or want - got, f"ours alone: {got - want}; perf's: {want - got}")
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
        samples = [[name for name, _ in frames] for *_, frames in self.script(path)]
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
