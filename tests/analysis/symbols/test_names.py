"""Where names come from, and which files may not give them."""

import http.server
import lzma
import os
import re
import shutil
import subprocess
import threading
import time
from pathlib import Path

from analysis.machine import known_stacks
from analysis.machine.known_stacks import MAIN, OUTER
from support import PMCSTAT, Case, need, need_root, workload

SUBJECTS = Path(known_stacks.__file__).parent / "subjects"
SAMPLE = ("-q", "-d", "--frequency", "5000", "-P", "cpu-clock:u")
SOURCE_LINES = (SUBJECTS / "paths.c").read_text().splitlines()


class Names(Case):
    def setUp(self):
        super().setUp()
        self.env = {**os.environ, "HOME": str(self.dir), "DEBUGINFOD_URLS": "",
                    "DEBUGINFOD_CACHE_PATH": str(self.dir / "fetched"), "no_proxy": "*"}
        self.program = Path(shutil.copy(workload("paths"), self.dir / "program"))

    def record(self, *command):
        return self.pmcstat(*SAMPLE, "-O", "log", "--", *(command or [self.program, "outer"]),
                            env=self.env)

    def perf_record(self):
        need("perf")
        if self.command("perf", "record", "-N", "--no-bpf-event", "-e", "cpu-clock:u",
                        "--call-graph", "dwarf", "-o", "log", "--", self.program, "outer",
                        status=None, env=self.env).returncode != 0:
            self.skipTest("perf cannot record here")

    def report(self, *options):
        done = self.pmcstat("-R", "log", *options, "--folded", "folded", env=self.env)
        self.warnings = [line for line in done.stderr.splitlines() if "lack names" in line]
        return known_stacks.parse((self.dir / "folded").read_text())

    def assert_named(self, *options):
        known_stacks.check(self, self.report(*options), "burn", MAIN + OUTER)

    def assert_unnamed(self, *options):
        stacks = self.report(*options)
        self.assertGreater(stacks.total(), 10)
        for name in "burn", "main", "middle", "wrong":
            self.assertFalse(known_stacks.holding(stacks, name))

    def build(self, *options, compiler="gcc"):
        need(compiler)
        self.command(compiler, "-O1", "-o", self.program, SUBJECTS / "paths.c", *options)

    def split(self):
        """Strips the program, and returns its debug file."""
        need("objcopy")
        self.command("objcopy", "--only-keep-debug", self.program, "program.debug")
        self.command("objcopy", "--strip-all", self.program)
        return self.dir / "program.debug"

    def build_id(self):
        need("readelf")
        return re.search(r"Build ID: (\w+)", self.command("readelf", "-n", self.program).stdout)[1]

    def rebuild(self):
        """Leaves another build in its place, with another name for burn()."""
        need("objcopy")
        self.command("objcopy", "--redefine-sym", "burn=wrong", workload("paths-debug"),
                     self.program)


class Layouts(Names):
    def check(self, *options):
        self.build(*options)
        self.record(self.program, "plt")
        known_stacks.check(self, self.report(), "labs@plt", MAIN + "plt;labs@plt")

    def test_gold(self):
        need("ld.gold")
        self.check("-fno-builtin", "-fuse-ld=gold")

    def test_lld(self):
        need("ld.lld")
        self.check("-fno-builtin", "-fuse-ld=lld")

    def test_lld_at_a_fixed_address(self):
        need("ld.lld")
        self.check("-fno-builtin", "-fuse-ld=lld", "-no-pie", "-Wl,-z,max-page-size=0x200000")

    def test_hardened_plt(self):
        if os.uname().machine != "x86_64":
            self.skipTest("the options are for x86-64")
        self.check("-fno-builtin", "-fcf-protection", "-Wl,-z,now,-z,ibtplt,-z,noseparate-code")

    def test_static_pie(self):
        self.build("-static-pie", "-DSTATIC")
        self.record()
        self.assert_named()


class Sources(Names):
    def test_a_stripped_program_keeps_its_stacks(self):
        self.split()
        self.record()
        self.assert_unnamed()
        self.assertNotIn("[truncated]", self.report().most_common(1)[0][0])

    def test_dynsym_names_only_what_it_covers(self):
        library = shutil.copy(workload("plugin-first.so"), self.dir)
        need("strip")
        self.command("strip", library)
        self.record(self.program, "plugins", library)
        known_stacks.check(self, self.report(), "burn", MAIN + "plugins;plugin_enter;[^;]*0x[^;]*;burn")

    def test_debuglink(self):
        debug = self.split()
        self.command("objcopy", f"--add-gnu-debuglink={debug}", self.program)
        (self.dir / ".debug").mkdir()
        debug.rename(self.dir / ".debug" / debug.name)
        self.record()
        self.assert_named()

    def test_debuglink_by_checksum(self):
        self.build("-Wl,--build-id=none")
        debug = self.split()
        self.command("objcopy", f"--add-gnu-debuglink={debug}", self.program)
        self.record()
        self.assert_named()
        debug.write_bytes(debug.read_bytes() + b"\0")
        self.record()
        self.assert_unnamed()

    def test_debuglink_to_another_build(self):
        debug = self.split()
        self.command("objcopy", "--only-keep-debug", workload("paths-debug"), debug)
        self.command("objcopy", f"--add-gnu-debuglink={debug}", self.program)
        self.record()
        self.assert_unnamed()

    def test_debug_file_by_build_id(self):
        debug, name = self.split(), self.build_id()
        folder = self.dir / "root/usr/lib/debug/.build-id" / name[:2]
        folder.mkdir(parents=True)
        debug.rename(folder / f"{name[2:]}.debug")
        self.record()
        self.program.unlink()
        self.assert_named("-r", "root")

    def test_debug_frame_in_a_debug_file(self):
        shutil.copy(workload("paths-debug"), self.program)
        debug = self.split()
        self.command("objcopy", "--compress-debug-sections", debug)
        self.command("objcopy", f"--add-gnu-debuglink={debug}", self.program)
        self.record()
        self.assert_named()

    def test_mini_debug_info(self):
        debug = self.split()
        self.command("objcopy", "--strip-debug", debug)
        (self.dir / "mini.xz").write_bytes(lzma.compress(debug.read_bytes(), preset=0))
        self.command("objcopy", "--add-section", ".gnu_debugdata=mini.xz", self.program)
        self.record()
        self.assert_named()

    def test_debuginfod(self):
        need("debuginfod-find")
        debug, asked = self.split(), []
        wanted = f"/buildid/{self.build_id()}/debuginfo"

        class Server(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                asked.append(self.path)
                body = debug.read_bytes() if self.path == wanted else b""
                self.send_response(200 if body else 404)
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        with http.server.HTTPServer(("127.0.0.1", 0), Server) as server:
            threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
            self.addCleanup(server.shutdown)
            self.env["DEBUGINFOD_URLS"] = f"http://127.0.0.1:{server.server_port}"
            self.record()
            self.assertEqual(asked, [], "recording waited for the network")
            self.assert_named()
            self.assertEqual(asked.count(wanted), 1)

    def test_inlined_frames_and_lines(self):
        self.record(self.program, "inlines")
        known_stacks.check(self, self.report(), "burn", MAIN + "inlines;burn")
        known_stacks.check(self, self.report("--inline"), "burn", ".*main;inlines;folded_in[^;]*;burn")
        line = next(n for n, text in enumerate(SOURCE_LINES, 1) if "the inlined call" in text)
        self.assertRegex(self.report("--inline", "--lines").most_common(1)[0][0],
                         rf";folded_in[^;]*paths\.c:{line}\b[^;]*;burn")

    def test_cxx(self):
        need("g++")
        self.command("g++", "-O1", "-o", self.program, SUBJECTS / "shapes.cc")
        self.record(self.program)
        frame = "shapes::Grid<int, 3>::operator()"
        known_stacks.check(self, self.report(), frame, MAIN + re.escape(frame))

    def test_rust(self):
        need("rustc")
        for scheme in [], ["-C", "symbol-mangling-version=v0"]:
            self.command("rustc", *scheme, "-o", self.program, SUBJECTS / "shapes.rs")
            self.record(self.program)
            stack = self.report().most_common(1)[0][0]
            self.assertRegex(stack, r"^_start;.*;shapes::main;<?shapes::Grid>?::fill(;|$)")

    def test_go(self):
        need("go")
        if os.uname().machine != "x86_64":
            self.skipTest("a goroutine's entry is recognised only on x86-64")
        self.program.unlink()
        self.command("go", "build", "-o", self.program, SUBJECTS / "shapes.go",
                     env={**self.env, "GOPROXY": "off", "GOTOOLCHAIN": "local"})
        self.record(self.program)
        self.assertRegex(self.report().most_common(1)[0][0],
                         r"^runtime\.goexit[^;]*;runtime\.main;main\.main;main\.fill$")

    def test_node(self):
        need("node")
        script = ("function hot(n) { let s = 0; for (let i = 0; i < n; i++) s ^= i; return s }"
                  "for (let i = 0; i < 100; i++) hot(1e6); console.log(process.pid)")
        done = self.record("node", "--perf-basic-prof", "-e", script)
        Path(f"/tmp/perf-{int(done.stdout)}.map").unlink()
        hot = {s: n for s, n in self.report().items() if re.search(r"\*hot [^;]*$", s)}
        self.assertRegex(max(hot, key=hot.get), "^_start;.*;node::Start;")

    def test_a_jit_map_that_is_written_late(self):
        Path(self.record(self.program, "generated", "late name").stdout.strip()).unlink()
        known_stacks.check(self, self.report(), "burn", MAIN + "generated;late name;burn")


class Outliving(Names):
    def test_reports_stay_the_same(self):
        for options in [], ["-Wl,--build-id=none"]:
            if options:
                self.build(*options)
            self.record()
            self.assert_named()
            before = self.report()
            self.rebuild()
            self.assertEqual(self.report(), before)
            self.assertFalse(known_stacks.holding(self.report("--inline"), "wrong"))
            self.program.unlink()
            self.assertEqual(self.report(), before)

    def test_a_program_rebuilt_during_the_recording(self):
        self.rebuild()
        shutil.copy(workload("paths"), self.dir / "next")
        self.record("sh", "-c", "./program last_call; mv next program; ./program outer")
        stacks = self.report()
        known_stacks.check(self, stacks, "burn", MAIN + OUTER)
        # The first build may have gone before the recorder could open it.
        for stack in known_stacks.holding(stacks, "wrong"):
            self.assertRegex(stack, "last_call;never_returns;wrong$")

    def twins(self):
        """Two builds with no build id, alike in size, headers and time of modification."""
        need("gcc")
        (self.dir / "twin.c").write_text(
            "volatile long v; __attribute__((noinline)) void F(void) { while (v < 30000000) v++; }"
            "int main(void) { F(); return 0; }")
        for name in "early", "later":
            self.command("gcc", "-O1", f"-DF={name}", "-Wl,--build-id=none", "-o", name, "twin.c")
            os.utime(self.dir / name, (10**9, 10**9))

    def test_a_program_with_no_build_id_overwritten_during_the_recording(self):
        self.twins()
        # Each is run as its own process name, and stays until the log has its function.
        script = ("for f in early later; do $0 $f program; ln -sf program run-$f; ./run-$f;"
                  " for i in $(seq 100); do grep -qaP \"\\x00$f\\x00\" log && break; sleep 0.1; done; done")
        for copy in "cp", "cp -p":
            with self.subTest(copy):
                self.record("sh", "-c", script, copy)
                self.report()
                self.assertEqual(set(re.findall(r"(?m)^run-(\w+);.*;(early|later) \d+$",
                                                (self.dir / "folded").read_text())),
                                 {("early", "early"), ("later", "later")})

    def test_a_program_deleted_before_it_is_attached_to(self):
        with subprocess.Popen([self.program, "vanish", self.program],
                              stdout=subprocess.PIPE) as target:
            try:
                target.stdout.readline()
                self.pmcstat(*SAMPLE, "-t", target.pid, "-l", "0.3", "-O", "log")
            finally:
                target.kill()
        known_stacks.check(self, self.report(), "burn", MAIN + "vanish;" + OUTER)

    def test_another_build_is_refused_and_a_root_gives_the_right_one(self):
        self.perf_record()
        self.assert_named()
        copy = self.dir / "root" / self.program.relative_to("/")
        copy.parent.mkdir(parents=True)
        shutil.copy(self.program, copy)
        self.rebuild()
        self.assert_unnamed()
        self.assertEqual(len(self.warnings), 1, self.warnings)
        self.assertIn("another build", self.warnings[0])
        self.assert_named("-r", "root")
        shutil.copy(self.program, copy)
        self.assert_unnamed("-r", "root")

    def test_perf_data_refuses_a_newer_file_with_no_build_id(self):
        self.build("-Wl,--build-id=none")
        self.perf_record()
        self.assert_named()
        need("objcopy")
        self.command("objcopy", "--redefine-sym", "burn=wrong", self.program, "next")
        time.sleep(0.02)  # File times are coarse.
        self.program.write_bytes((self.dir / "next").read_bytes())
        self.assert_unnamed()
        self.assertEqual(len(self.warnings), 1, self.warnings)
        self.assertIn("has changed since", self.warnings[0])

    def test_perf_data_notes_each_file_with_no_build_id(self):
        self.build("-Wl,--build-id=none")
        self.perf_record()
        for options, noted in ([], True), (["-r", "/"], False):
            notes = self.pmcstat("-R", "log", *options, "--folded", "-", env=self.env).stderr
            self.assertEqual(f"{self.program} has no recorded build id" in notes, noted, notes)

    def test_what_is_no_regular_file_is_not_opened(self):
        self.perf_record()
        for make in os.mkfifo, os.mkdir, lambda path: os.symlink("/dev/zero", path):
            (os.rmdir if self.program.is_dir() else os.unlink)(self.program)
            make(self.program)
            self.assert_unnamed()
            self.assertEqual(len(self.warnings), 1, self.warnings)
            self.assertIn("not a regular file", self.warnings[0])

    def test_a_damaged_file_costs_only_its_own_names(self):
        image = bytearray(self.program.read_bytes())
        image[40:48] = (1 << 40).to_bytes(8, "little")  # e_shoff, which no loader reads
        self.program.write_bytes(image)
        done = self.pmcstat(*SAMPLE[1:], "-O", "log", "--", self.program, "callback", env=self.env)
        self.assertEqual(done.stderr.count("lack names"), 1, done.stderr)
        self.assert_unnamed()
        self.assertRegex(self.report().most_common(1)[0][0], "__libc_start_main.*qsort")

    def test_an_unreadable_file_costs_only_its_own_names(self):
        library = Path(shutil.copy(workload("plugin-first.so"), self.dir))
        need("perf")
        if self.command("perf", "record", "-N", "--no-bpf-event", "-e", "cpu-clock:u",
                        "--call-graph", "dwarf", "-o", "log", "--", self.program, "plugins",
                        library, status=None).returncode != 0:
            self.skipTest("perf cannot record here")
        library.chmod(0)
        (self.dir / "log").chmod(0o644)
        done = self.pmcstat("-R", "log", "--folded", "out", user=True)
        self.assertEqual(done.stderr.count("permission to read it"), 1, done.stderr)
        self.assertIn(";burn ", (self.dir / "out").read_text())


class Namespaces(Names):
    def setUp(self):
        super().setUp()
        need_root("a private mount")
        need("unshare")
        if self.command("unshare", "-mpf", "true", status=None).returncode != 0:
            self.skipTest("namespaces cannot be made here")

    def test_a_container_s_files_and_jit_map(self):
        """Its program hides another build, and its /tmp and pid are its own."""
        self.rebuild()
        script = (f"exec 3<'{workload('paths')}'; mount -t tmpfs none /tmp; mkdir -p '{self.dir}';"
                  f"cat <&3 >'{self.program}'; chmod +x '{self.program}';"
                  f"exec '{self.program}' generated lasting")
        log, deadline = self.dir / "log", time.monotonic() + 100
        with subprocess.Popen([PMCSTAT, *SAMPLE, "-O", log, "--", "unshare", "-mpf", "sh", "-c",
                               script], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                              env=self.env) as recorder:
            # The name alone, not as part of the logged command line.
            while recorder.poll() is None and time.monotonic() < deadline and not (
                    log.exists() and re.search(rb"[^ ]lasting", log.read_bytes())):
                time.sleep(0.05)
            self.assertEqual(recorder.communicate()[0], b"/tmp/perf-1.map\n")
        known_stacks.check(self, self.report(), "burn", MAIN + "generated;lasting;burn")
