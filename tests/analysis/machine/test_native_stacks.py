"""Known call paths in Go, musl and 32-bit programs, stripped ones, and code that is not in its file.

PMC_TEST_GO may list more Go toolchains, as paths of `go` separated by colons. The builds that
must compile Go's library anew are tested only then.
"""
# test-tag: plain

import os
import platform
import re
import shutil
import subprocess
import time
import unittest
from pathlib import Path

from analysis.machine import known_stacks
from analysis.machine.known_stacks import MAIN, OUTER
from support import BUILD, PMCSTAT, need, workload
from support.processes import ProcessCase

SUBJECTS = Path(__file__).parent / "subjects"
SAMPLE = ("--frequency", "5000", "-P", "cpu-clock:u")
PLUGIN = workload("paths").parent / "plugin-first.so"
MORE_GO = [path for path in os.environ.get("PMC_TEST_GO", "").split(":") if path]
ENVIRONMENT = {**os.environ, "DEBUGINFOD_URLS": ""}


@unittest.skipUnless(platform.machine() == "x86_64", "these ways of unwinding are x86's")
class NativeCase(ProcessCase):
    def record(self, *command, options=()):
        self.pmcstat("-q", *SAMPLE, *options, "-O", "log", "--", *command)
        return self.report()

    def report(self, *options):
        done = self.pmcstat("-R", "log", *options, "--folded", "out", env=ENVIRONMENT)
        self.notes = done.stdout + done.stderr
        return known_stacks.parse((self.dir / "out").read_text())

    def build(self, compiler, *options):
        need(compiler)
        self.command(compiler, "-O2", "-fno-builtin", "-w", *options, SUBJECTS / "paths.c", "-o", "app")

    def check_scenes(self, *names):
        for name in names:
            with self.subTest(name):
                command, frame, pattern = known_stacks.SCENES[name]
                known_stacks.check(self, self.record("./app", *command.split()[1:]), frame, pattern)

    def check_library(self, entries):
        """Whatever the C library is doing, it stands under the call that began it."""
        stacks = self.record("./app", "library")
        inside = known_stacks.holding(stacks, "library")
        self.assertGreater(inside.total(), 0.9 * stacks.total(), stacks)
        for stack in inside:
            self.assertRegex(stack, rf"^{MAIN}library(;(touch_stack|{entries})(;.*)?)?$")


class Go(NativeCase):
    ROOT = r"runtime\.goexit;runtime\.main;main\.main;"
    BURN = r"main\.repeat;main\.middle;main\.burn"

    def toolchains(self):
        need("go")
        return ["go", *MORE_GO]

    def build_go(self, go, *options, **environment):
        self.command(go, "build", "-o", "app", *options, SUBJECTS / "paths.go", timeout=600, env={
            **os.environ, "GOCACHE": str(BUILD / "go-cache"), "GO111MODULE": "off", "GOFLAGS": "",
            "CC": "gcc", "CGO_ENABLED": "0", **environment})

    def run_go(self, *arguments):
        """A signal's handler, which preempts goroutines, would be cut at a function with no frame."""
        self.pmcstat("-q", *SAMPLE, "-O", "log", "--", "./app", *arguments,
                     env={**os.environ, "GODEBUG": "asyncpreemptoff=1"})
        return self.report()

    def check_system_stack(self):
        """A closure that runs there is named after the function that passed it."""
        stacks = known_stacks.holding(self.run_go("collect"), "runtime.systemstack")
        pairs = {pair for stack in stacks for pair in re.findall(
            r"([^;]+);runtime\.systemstack;([^;]+?)\.func\d+(?:;|$)", stack)}
        self.assertIn(("runtime.gcBgMarkWorker",) * 2, pairs)
        self.assertEqual([pair for pair in pairs if not (pair[1] + ".").startswith(pair[0] + ".")], [])
        self.assertLess(known_stacks.holding(stacks, "[truncated]").total(), 0.05 * stacks.total())

    def check_lines(self):
        lines = (SUBJECTS / "paths.go").read_text().splitlines()
        call, inlined = (next(i for i, line in enumerate(lines, 1) if line.endswith(mark))
                         for mark in ("inlined call", "inlined line"))
        self.assertRegex(self.report("--lines", "--inline").most_common(1)[0][0],
                         rf";main\.burn \(paths.go:{call}\);main\.foldedIn \(paths.go:{inlined}\)$")
        self.assertNotIn("may lack source lines", self.notes)

    def test_stripped(self):
        for go in self.toolchains():
            for mode in ("exe", "pie") if MORE_GO else ("exe",):
                with self.subTest(f"{go} {mode}"):
                    self.build_go(go, "-ldflags=-s -w", f"-buildmode={mode}")
                    known_stacks.check(self, self.run_go("deep", "50"), "main.burn",
                                       rf"{self.ROOT}main\.deep;(main\.recurse;){{100}}{self.BURN}")
                    self.check_lines()
                    self.check_system_stack()

    def test_32_bits(self):
        need("go")
        if not MORE_GO:
            self.skipTest("it compiles Go's library anew: set PMC_TEST_GO")
        self.build_go("go", "-ldflags=-s -w", GOARCH="386")
        known_stacks.check(self, self.run_go("plain", "50"), "main.burn", rf"{self.ROOT}main\.plain;{self.BURN}")

    def test_cgo(self):
        for go in self.toolchains():
            with self.subTest(go):
                self.build_go(go, "-ldflags=-w", SUBJECTS / "paths_cgo.go", CGO_ENABLED="1")
                known_stacks.check(
                    self, self.run_go("cgo", "50"), "in_c",
                    r"runtime\.goexit[^;]*;runtime\.main;main\.main;[^;]+;main\.repeat;main\.callC;"
                    r"main\._Cfunc_in_c[^;]*;runtime\.cgocall;runtime\.asmcgocall[^;]*;in_c")

    def test_c_code_that_overwrites_the_frame_pointer_is_cut_and_explained(self):
        need("go")
        self.build_go("go", "-ldflags=-w", SUBJECTS / "paths_cgo.go", CGO_ENABLED="1")
        stacks = self.run_go("clobber", "100")
        # In its first and last instructions the frame pointer is intact, and the stack is whole.
        whole = (r"runtime\.goexit[^;]*;runtime\.main;main\.main;[^;]+;main\.repeat;[^;]+;"
                 r"main\._Cfunc_clobbering[^;]*;runtime\.cgocall")
        known_stacks.check(self, stacks, "clobbering",
                           rf"(\[truncated\]|{whole});runtime\.asmcgocall[^;]*;clobbering")
        inside = known_stacks.holding(stacks, "clobbering")
        self.assertGreater(known_stacks.holding(inside, "[truncated]").total(), 0.9 * inside.total())
        self.assertIn("CGO_CFLAGS=", self.notes)


class Musl(NativeCase):
    # The last three are reached by tail calls.
    ENTRIES = "snprintf|strlen|strdup|strtod|free|__libc_free|nontrivial_free|memcpy"

    def test_static(self):
        self.build("musl-gcc", "-static", "-DSTATIC")
        self.check_scenes("plain", "signal", "callback", "thread", "last_call")
        self.check_library(self.ENTRIES)

    def test_dynamic(self):
        self.build("musl-gcc")
        self.check_scenes("plain", "callback", "thread")
        self.check_library(rf"({self.ENTRIES})(@plt)?|0x\w+")


class Bits32(NativeCase):
    def setUp(self):
        super().setUp()
        need("gcc")
        if self.command("gcc", "-m32", "-xc", "-", input="int main(void) { return 0; }", status=None).returncode:
            self.skipTest("there is no 32-bit toolchain")

    def build_32(self, *options):
        self.build("gcc", "-m32", "-idirafter", "/usr/include/x86_64-linux-gnu", *options)

    def test_static(self):
        self.build_32("-static", "-DSTATIC")
        self.check_scenes("plain", "callback", "thread", "last_call", "deep", "signal")
        self.check_library(r"_*(snprintf|strlen\w*|strdup|strto(d|f32x|f64)|c?free|libc_free|memcpy\w*)"
                           r"|__x86\.get_pc_thunk\.\w+|.*@plt|0x\w+")

    def test_dynamic(self):
        self.build_32()
        self.check_scenes("plain", "plt")

    def test_past_the_copy(self):
        self.build_32("-fno-omit-frame-pointer", "-DFRAMED")
        self.check_scenes("past_the_copy")


class Limits(NativeCase):
    def test_each_is_named(self):
        self.record(workload("paths"), "deep", "1000")
        self.assertRegex(self.notes, "stacks are cut: .*64 KiB.*-fno-omit-frame-pointer")
        depth = int(Path("/proc/sys/kernel/perf_event_max_stack").read_text()) + 10
        if depth > 4000:
            self.skipTest("kernel.perf_event_max_stack is too high to reach")
        for options in (), ("--unwind", "fp"):
            stacks = self.record(workload("paths-framed"), "deep", str(max(depth, 100)), options=options)
            known_stacks.check(self, stacks, "burn", r"\[truncated\];(recurse;)+burn")
            self.assertRegex(self.notes, "stacks are cut: .*kernel.perf_event_max_stack")
            self.assertNotIn("64 KiB", self.notes)

    def test_code_without_tables_is_named(self):
        self.build("gcc", "-fno-asynchronous-unwind-tables")
        self.record("./app", "last_call")
        self.assertRegex(self.notes, "stacks are cut: they end in .*/app, .*-fasynchronous-unwind-tables")


class Stripped(NativeCase):
    def test_a_function_is_one_row_until_its_debug_file_is_found(self):
        need("objcopy", "nm")
        for options in ["-static", "-DSTATIC"], []:
            with self.subTest(options):
                self.build("gcc", "-Wl,--build-id", *options)
                start = {name: f"{int(address, 16):#x}" for address, name in re.findall(
                    r"^(\w+) [tT] (\S+)$", self.command("nm", "app").stdout, re.M)}
                self.command("objcopy", "--only-keep-debug", "app", "app.debug")
                self.command("objcopy", "--strip-all", "--add-gnu-debuglink=app.debug", "app")
                (self.dir / "app.debug").rename(self.dir / "away")
                path = ";".join(start[name] for name in ("main", *OUTER.split(";")))
                stacks = self.record("./app", "outer")
                known_stacks.check(self, stacks, start["burn"], ".*;" + path)
                self.assertGreater(known_stacks.holding(stacks, start["burn"]).total(), 0.5 * stacks.total())
                self.assertRegex(self.notes, "samples are unnamed: .*/app .*DEBUGINFOD_URLS")
                (self.dir / "away").rename(self.dir / "app.debug")
                known_stacks.check(self, self.report(), "burn", MAIN + OUTER)
                (self.dir / "app").unlink()
                (self.dir / "app.debug").unlink()
                self.assertEqual(self.report(), stacks)

    def test_the_hint_names_the_package(self):
        need("dpkg-query", "xz")
        if "xz-utils" not in self.command("dpkg-query", "-S", shutil.which("xz"), status=None).stdout:
            self.skipTest("xz is not Debian's")
        if self.command("dpkg-query", "-W", "liblzma5-dbgsym", status=None).returncode == 0:
            self.skipTest("liblzma's debug package is installed")
        (self.dir / "text").write_text(" ".join(str(n * n) for n in range(60000)))
        self.record("xz", "-9", "text")
        self.assertIn("install liblzma5-dbgsym", self.notes)


class ReadFromMemory(NativeCase):
    def until_sampled(self, scene, *arguments, wanted=";burn"):
        """Records the scene, as an ordinary user, until the log shows that its mappings were seen."""
        for path in PMCSTAT, workload("paths"), PLUGIN:
            shutil.copy(path, self.dir)
        user = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"] if os.geteuid() == 0 else []
        recorder = self.start(*user, "./pmcstat", "-q", *SAMPLE, "-O", "log", "--", "./paths", scene,
                              "./plugin-first.so", *arguments)
        self.assertEqual(recorder.stdout.readline(), "ready\n")
        return self.finish_when_logged(recorder, recorder, wanted)

    def finish_when_logged(self, recorder, program, wanted=";burn"):
        deadline = time.monotonic() + 100
        while time.monotonic() < deadline:
            self.pmcstat("-q", "-R", "log", "--folded", "early", status=None)
            if (self.dir / "early").exists() and wanted in (self.dir / "early").read_text():
                break
            time.sleep(0.1)
        self.finish(program)
        if recorder is not program:
            self.finish(recorder)
        return self.report()

    def test_a_library_in_a_memfd(self):
        known_stacks.check(self, self.until_sampled("from_memfd"), "burn", MAIN + "from_memfd;plugin_enter;first;burn")

    def test_a_library_in_a_memfd_that_is_closed(self):
        known_stacks.check(self, self.until_sampled("from_memfd", "close"), "burn",
                           MAIN + r"from_memfd;plugin_enter;0x\w+;burn")

    def test_remapped_text(self):
        known_stacks.check(self, self.until_sampled("remapped"), "burn", MAIN + "remapped;plugin_enter;first;burn")

    def test_text_remapped_before_attaching(self):
        program = self.start(workload("paths"), "remapped", PLUGIN)
        self.assertEqual(program.stdout.readline(), "ready\n")
        recorder = self.start(PMCSTAT, "-q", *SAMPLE, "-O", "log", "-t", program.pid, stdin=subprocess.DEVNULL)
        self.assertTrue(known_stacks.holding(self.finish_when_logged(recorder, program), "burn"))

    def test_a_page_of_the_stack_that_was_never_touched_cuts_only_the_first_samples(self):
        path = "main;untouched;unused_buffer;burn"
        self.assertIn(path, "".join(self.until_sampled("untouched", wanted=path)))

    def test_generated_code_does_not_take_an_unloaded_library_s_names(self):
        known_stacks.check(self, self.until_sampled("in_a_plugin_s_place"), "burn",
                           MAIN + r"in_a_plugin_s_place;0x\w+;burn")
