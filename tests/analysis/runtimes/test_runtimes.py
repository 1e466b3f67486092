"""Python, Node, Java and .NET, on programs whose call paths are known."""
# test-tag: plain

import os
import re
import unittest
from pathlib import Path

from runtimes import (PERF, SUBJECTS, X86, RuntimeCase, dotnet_command, every, java_classes,
                      path_in, pythons, while_it_uses)
from support import need

SCRIPT = SUBJECTS / "paths.py"
OUTER = {"main left", "main right"}


def setUpModule():
    if not X86:
        raise unittest.SkipTest("a function without a frame hides its caller, except on x86-64")


class Python(RuntimeCase):
    def test_with_no_flags(self):
        for python in pythons():
            with self.subTest(python):
                said = self.record(python, SCRIPT, "0.2").stderr
                self.assertRegex(said, "PYTHONPERFSUPPORT=1; .*slower.*--no-runtime-support")
                stacks = self.folded()
                self.assert_known_paths(stacks)
                self.assertIn("--interpreter-frames", self.notes)
                self.assertRegex(stacks.most_common(1)[0][0], r";py::<module>[^;]*(;py::[^;]*)+$")
                unfolded = self.folded("--interpreter-frames")
                self.assert_known_paths(unfolded)
                self.assertEqual(unfolded.total(), stacks.total())
                self.assertRegex("\n".join(unfolded), "py::right:.*;_PyEval_EvalFrameDefault;.*py::by_key")
                self.assertNotIn("no Python functions", self.notes)

    def test_its_jitdump_is_read_and_left(self):
        done = self.record(pythons(13)[0], "-X", "perf_jit", "-c",
                           f"import os; print(os.getpid()); exec(open('{SCRIPT}').read())", "0.2")
        Path(f"/tmp/jit-{int(done.stdout)}.dump").unlink()
        self.assert_known_paths(self.folded())

    def test_a_fork_keeps_the_frames_that_its_parent_made(self):
        script = SCRIPT.read_text().replace(
            "    end =", "    import os\n    if os.fork():\n        return os.wait()\n    end =")
        for python in pythons():
            with self.subTest(python):
                self.record(python, "-c", script, "0.15")
                self.assert_known_paths(self.folded())

    def test_what_is_missing_is_said(self):
        self.assertNotIn("PYTHONPERF", self.record(every("python3.11")[-1], SCRIPT, "0.1").stderr)
        self.assertFalse(any(map(path_in, self.folded())))
        self.assertRegex(self.notes, "no Python functions, as before 3.12 .* use Python 3.12")

    def test_the_switch_is_named(self):
        self.record("--no-runtime-support", pythons()[0], SCRIPT, "0.1")
        self.folded()
        self.assertRegex(self.notes, "no Python functions; run Python with -X perf")


class Node(RuntimeCase):
    def test_with_no_flags(self):
        for node in every("node"):
            with self.subTest(node):
                # Without inlining, every call is a frame.
                self.record(node, "--no-turbo-inlining", "--max-lazy", *self.no_maglev(node),
                            SUBJECTS / "paths.js", "0.3")
                self.assert_known_paths(self.folded())
                lines = re.findall(r";JS:\W*o?\*'?left [^;]*paths\.js:(\d+)\)?;JS:\W*left_leaf",
                                   "\n".join(self.folded("--lines")))
                self.assertIn("15", lines)
                self.assertEqual({path.name for path in self.dir.iterdir()}, {"pmc.data", "folded"})

    def no_maglev(self, node):
        known = "--maglev-inlining" in self.command(node, "--v8-options").stdout
        return ["--no-maglev-inlining"] * known

    def test_interpreted_functions(self):
        self.record(every("node")[0], "--max-optimized-bytecode-size=0", "--no-sparkplug",
                    "--no-opt", "--no-maglev", SUBJECTS / "paths.js", "0.2")
        stacks = self.folded()
        self.assert_known_paths(stacks)
        self.assertIn("JS:~left_leaf", "".join(stacks))

    def test_baseline_functions(self):
        self.record(every("node")[0], "--no-opt", "--no-maglev", SUBJECTS / "paths.js", "0.2")
        self.assert_known_paths(self.folded())

    def test_a_perf_data_needs_no_injection(self):
        need("perf")
        self.command(*PERF, "-k", "mono", "-F", "1000",
                     "--call-graph", "dwarf,32768", every("node")[0], "--perf-prof",
                     "--interpreted-frames-native-stack", "--no-turbo-inlining", SUBJECTS / "paths.js", "0.3")
        self.assert_known_paths(self.folded("-i", "perf.data"), OUTER)

    def test_the_switch_is_named(self):
        self.record("--no-runtime-support", every("node")[0], "-e",
                    "let n = 0; for (let i = 0; i < 1e8; i++) n = (n + i) % 7")
        self.folded()
        self.assertRegex(self.notes, "unnamed: Node .* --perf-basic-prof")


class Java(RuntimeCase):
    def java(self, java, *flags, seconds):
        return [java, "-XX:-UsePerfData", *flags, "-cp", java_classes(), "Paths", seconds]

    def running(self, java, *flags):
        process = self.start(*self.java(java, *flags, seconds="100"))
        self.assertEqual(process.stdout.readline(), "running\n")
        return process

    def test_with_no_flags(self):
        for java in every("java"):
            with self.subTest(java):
                said = self.record(*self.java(java, "-XX:-Inline", seconds="0.25")).stderr
                self.assertIn("sets JAVA_TOOL_OPTIONS='-XX:+PreserveFramePointer", said)
                stacks = self.folded()
                self.assert_known_paths(stacks)
                self.assertIn(";void Paths.main(java.lang.String[]);", "".join(stacks))

    def test_interpreted_methods(self):
        self.record(*self.java(every("java")[0], "-Xint", seconds="0.15"))
        self.assert_known_paths(self.folded())

    def test_attached_without_frame_pointers(self):
        scope = Path("/proc/sys/kernel/yama/ptrace_scope")
        if os.geteuid() != 0 and scope.exists() and int(scope.read_text()) > 0:
            self.skipTest("kernel.yama.ptrace_scope forbids reading another's child")
        for java in every("java"):
            with self.subTest(java):
                process = self.running(java, "-XX:-Inline")
                self.record("-p", process.pid, *while_it_uses(process.pid, 0.4))
                process.kill()
                self.assert_known_paths(self.folded(), OUTER)

    def test_a_mistyped_flag_is_still_refused(self):
        done = self.record(every("java")[0], "-XX:+NoSuchFlag", "-version", status=1)
        self.assertIn("Unrecognized VM option", done.stderr)

    def test_a_perf_data_and_a_map_written_after_it(self):
        need("perf")
        java = every("java")[0]
        process = self.running(java, "-XX:+UsePerfData")
        self.addCleanup(Path(f"/tmp/perf-{process.pid}.map").unlink, missing_ok=True)
        self.command(*PERF, "-F", "2000", "-g",
                     "-p", process.pid, *while_it_uses(process.pid, 0.4))
        self.assertFalse(any(map(path_in, self.folded("-i", "perf.data"))))
        self.assertRegex(self.notes, "unnamed: .*(jcmd PID Compiler.perfmap|pmc.runtimes)")
        self.command(java.resolve().with_name("jcmd"), process.pid, "Compiler.perfmap")
        process.terminate()
        process.wait()
        self.assertTrue(any(map(path_in, self.folded("-i", "perf.data"))))


class Dotnet(RuntimeCase):
    def test_with_no_flags(self):
        self.assertIn("DOTNET_PerfMapEnabled=2", self.record(*dotnet_command(), "0.6").stderr)
        stacks = self.folded()
        self.assert_known_paths(stacks)
        self.assertIn("[PreJIT]", "".join(stacks))

    def test_the_switch_is_named(self):
        self.record("--no-runtime-support", *dotnet_command(), "0.2")
        self.folded()
        self.assertRegex(self.notes, "unnamed: .NET .* DOTNET_PerfMapEnabled=2")
