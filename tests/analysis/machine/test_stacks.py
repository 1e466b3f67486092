"""Recorded chains against known call paths."""

import platform
import re
import unittest
from pathlib import Path

from analysis.machine import known_stacks
from support import Case, need, need_root, workload

SAMPLE = ("-q", "-d", "--frequency", "5000", "-P", "cpu-clock")
WORKLOADS = workload("paths").parent


def command_of(name):
    program, *arguments = known_stacks.SCENES[name][0].split()
    return [workload(program), *(word.format(dir=WORKLOADS) for word in arguments)]


class Stacks(Case):
    def folded(self, *command, options=(), **more):
        done = self.pmcstat(*SAMPLE, *options, "-O", "log", "--", *command, **more)
        for path in re.findall(r"^/tmp/perf-\d+\.map$", done.stdout, re.M):
            Path(path).unlink()
        return self.report("log")

    def report(self, log):
        self.pmcstat("-R", log, "--folded", "folded")
        return (self.dir / "folded").read_text()

    def test_as_an_ordinary_user(self):
        known_stacks.check_scene(self, "signal", self.folded(*command_of("signal"), user=True))

    def test_straight_from_a_live_run(self):
        self.pmcstat(*SAMPLE, "--folded", "folded", "--", *command_of("plugins"))
        known_stacks.check_scene(self, "plugins", (self.dir / "folded").read_text())

    def test_the_kernel_s_frame_pointer_walk(self):
        folded = self.folded(workload("paths-fp"), "outer", options=["--unwind", "fp"])
        known_stacks.check(self, known_stacks.parse(folded), "burn", ".*main;" + known_stacks.OUTER)

    def test_kernel_frames_stand_above_the_user_s(self):
        need_root("sampling the kernel")
        if Path("/proc/kallsyms").read_text()[:16] == "0" * 16:
            self.skipTest("the kernel's addresses are hidden")
        stacks = known_stacks.parse(self.folded(workload("paths"), "kernel"))
        known_stacks.check(self, stacks, "vfs_read", "_start;.*;vfs_read")
        self.assertTrue(any(re.search("main;kernel;[^;]*read;.*vfs_read", s) for s in stacks))

    def test_the_loader_s_stacks_are_whole(self):
        """Its entry has no CFI, nor have _init and the compiler's own destructors."""
        self.pmcstat("-q", "-n", "1", "-P", "page-faults:u", "-O", "log", "--",
                     workload("paths"), "deep", "1")
        stacks = known_stacks.parse(self.report("log"))
        cut = sum(known_stacks.holding(stacks, "[truncated]").values())
        self.assertGreater(stacks.total(), 30)
        # At a fault on a new page of the stack, the kernel can copy none of it.
        self.assertLessEqual(cut, 8, known_stacks.holding(stacks, "[truncated]"))

    def test_cut_stacks_are_counted(self):
        stacks = known_stacks.parse(self.folded(*command_of("too_deep")))
        cut = sum(known_stacks.holding(stacks, "[truncated]").values())
        self.assertIn(f" {cut} truncated", self.pmcstat("-v", "-R", "log", "--folded", "again").stdout)

    def test_perf_s_stack_copies(self):
        need("perf")
        for name in "signal", "plugins":
            done = self.command("perf", "record", "-N", "--no-bpf-event", "-e", "cpu-clock:u",
                                "--call-graph", "dwarf", "-o", name, "--", *command_of(name),
                                status=None)
            if done.returncode != 0:
                self.skipTest("perf cannot record here")
            known_stacks.check_scene(self, name, self.report(name))


def play(name):
    @unittest.skipUnless(platform.machine() in ("x86_64", "aarch64"), "no unwinder for this CPU")
    def test(self):
        if name in known_stacks.X86_ONLY and platform.machine() != "x86_64":
            self.skipTest("the scene is x86-64's")
        known_stacks.check_scene(self, name, self.folded(*command_of(name)))

    return test


for scene in known_stacks.SCENES:
    setattr(Stacks, f"test_{scene}", play(scene))
