"""Where logs come from and where reports go."""

import os
import resource
import shutil
import signal
import socket
import subprocess
import time

from scripted import SIMPLE, ReportCase, begun, read_callgraph, read_folded, simple
from support import PMCSTAT, data, workload
from terminal import Terminal

SPIN = workload("spin")
FILES = {"-G": "graph", "-F": "tree", "-m": "leaves", "-a": "chains", "--folded": "folded",
         "--flamegraph": "page.html", "--pprof": "pprof"}
EVERY_FILE = [word for pair in FILES.items() for word in pair]


class Inputs(ReportCase):
    def test_standard_input(self):
        done = self.pmcstat("-R", "-", "--folded", "-", input=self.log(simple()).read_bytes(), text=False)
        self.assertEqual(read_folded(done.stdout.decode()), SIMPLE)

    def test_a_listener_with_no_host_is_on_loopback(self):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        reader = subprocess.Popen([PMCSTAT, "-q", "-R", f":{port}", "--folded", "-"], stdout=subprocess.PIPE, text=True)
        self.addCleanup(reader.wait)
        self.addCleanup(reader.kill)
        while True:
            with open("/proc/net/tcp") as table:
                if f" 0100007F:{port:04X} 00000000:0000 0A " in table.read():
                    break
            self.assertIsNone(reader.poll())
            time.sleep(0.01)
        self.pmcstat("-P", "cpu-clock", "-O", f"127.0.0.1:{port}", SPIN, 50)
        self.assertIn("main;spin_run;spin_heavy ", reader.communicate(timeout=60)[0])
        self.assertEqual(reader.returncode, 0)

    def test_what_is_not_a_log_is_named_and_replaces_nothing(self):
        (self.dir / "empty").touch()
        (self.dir / "prose").write_text("some words\n" * 20)
        (self.dir / "place").mkdir()
        (self.dir / "graph").write_text("older")
        for name, word in ("empty", "is empty"), ("prose", "text"), ("place", "directory|folder"), ("absent", "No such"):
            done = self.pmcstat("-R", name, "-G", "graph", status=None)
            self.assertIn(done.returncode, (65, 71))
            self.assertRegex(done.stderr, f"pmcstat: ERROR: .*({word})")
        self.assertEqual(self.text("graph"), "older")

    def test_a_root_holds_the_binaries(self):
        shutil.copy(SPIN, self.dir)
        self.pmcstat("-P", "cpu-clock", "-O", "log", self.dir / "spin", 50)
        moved = self.dir / "root" / self.dir.relative_to("/")
        moved.mkdir(parents=True)
        (self.dir / "spin").rename(moved / "spin")
        self.assertIn(" spin_heavy ??:0\n", self.report("log", "-k", "/boot/kernel", "-a", "-"))
        self.assertRegex(self.report("log", "-r", "root", "-a", "-"), r" spin_heavy \S*spin\.c:[1-9]")
        self.assertRegex(self.report("log", "-r", "root", "--lines", "--folded", "-"), r";spin_heavy \(spin\.c:\d+\) ")

    def test_every_outside_file_gives_every_report(self):
        for path in [*data("pmclog").glob("v10*.pmclog"), *data("perf").glob("perf.data.*")]:
            with self.subTest(path.name):
                self.assertInert(self.report(path, "-T", "-g", *EVERY_FILE))
                self.assertNotEqual(self.text("folded"), "")
                self.assertInert(self.report(path, "-v"))

    def test_progress_shows_on_a_terminal_after_a_second(self):
        log = begun()
        log.samples(2000, ["main"] * 100)
        with Terminal(self, "-R", "-", "-G", "graph", stdin=subprocess.PIPE) as terminal:
            terminal.child.stdin.write(self.log(log).read_bytes())
            terminal.wait_for("reading: 1 MB")
            terminal.child.stdin.close()
            self.assertEqual(terminal.finish(), 0)
            self.assertNotIn("reading", terminal.text)


class Outputs(ReportCase):
    def test_a_live_run_gives_the_same_reports_as_its_log(self):
        self.pmcstat("-P", "cpu-clock", "-O", "log", "-g", *EVERY_FILE, SPIN, 50)
        names = [*FILES.values(), "cpu-clock/spin.gmon"]
        live = {name: (self.dir / name).read_bytes() for name in names}
        self.assertIn(b"spin_heavy", live["folded"])
        self.report("log", "-g", *EVERY_FILE)
        for name in names:
            self.assertEqual((self.dir / name).read_bytes(), live[name], name)

    def test_the_whole_recipe_needs_no_privilege(self):
        self.pmcstat("--flamegraph", "out.html", "--", SPIN, 50, user=True)
        self.assertIn('"spin_heavy"', self.text("out.html"))

    def test_a_live_run_with_no_report_is_dumped(self):
        self.assertRegex(self.pmcstat("-P", "cpu-clock", SPIN, 30).stderr, r"callchain \d+ 0x\w+ \d+ \d+ u\n\.\.\. +0x")

    def test_output_stream(self):
        self.assertEqual(self.report(simple(), "-o", "text", "-G", "-"), "")
        self.assertRegex(self.text("text"), r"(?s)^@ cpu-clock \[40 samples\].*\nCONVERSION STATISTICS:\n")

    def test_a_report_that_cannot_be_finished_leaves_the_older_one(self):
        def limit():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (50, 50))

        path = self.log(simple())
        for option, name in FILES.items():
            (self.dir / name).write_text("older")
            done = self.pmcstat("-R", path, option, name, status=71, preexec_fn=limit)
            self.assertIn(f'{name}": File too large', done.stderr)
            self.assertEqual(self.text(name), "older")
        self.assertEqual(set(os.listdir(self.dir)), {"log", *FILES.values()})

    def test_a_bad_output_is_found_before_the_command_runs(self):
        self.assertIn("no/graph", self.pmcstat("-P", "cpu-clock", "-G", "no/graph", "touch", "ran", status=71).stderr)
        self.assertEqual(os.listdir(self.dir), [])

    def test_refusals(self):
        before = self.log(simple()).read_bytes()
        for args, words in (("-G log", "an input is never replaced"), ("-G out -F out", "both write"),
                            ("-g -D log", "not a directory"), ("--baseline log -G -", "--flamegraph"),
                            ("-T -f depth=1", "threshold=PERCENT"), ("-G - --time 3:1", "is empty"),
                            ("-G - --time soon", "FROM:TO")):
            self.assertIn(words, self.pmcstat("-R", "log", *args.split(), status=64).stderr)
        self.assertEqual((self.dir / "log").read_bytes(), before)


class CommandLinesInUse(ReportCase):
    """Those of FreeBSD's manual and users, with events that every machine has."""

    def need_system_sampling(self):
        if self.pmcstat("-S", "cpu-clock", "-O", "/dev/null", "true", status=None).returncode != 0:
            self.skipTest("this user may not sample whole CPUs")

    def spinner(self, name="spin"):
        (self.dir / name).symlink_to(SPIN)
        child = subprocess.Popen([self.dir / name, "60000"])
        self.addCleanup(child.wait)
        self.addCleanup(child.kill)
        return child

    def test_live_hot_spots(self):
        self.need_system_sampling()
        self.spinner()
        with Terminal(self, "-TS", "instructions", "-w1", rows=200) as terminal:
            terminal.wait_for("spin_heavy")
            terminal.type("q")
            self.assertEqual(terminal.finish(), 0)

    def test_timed_recording_and_its_call_graph(self):
        self.need_system_sampling()
        self.spinner()
        self.pmcstat("-z", 50, "-S", "cpu-clock", "-l", 0.4, "-O", "pmc.out")
        self.report("pmc.out", "-z16", "-G", "pmc.graph")
        sections = read_callgraph(self.text("pmc.graph"))
        self.assertEqual(sections, read_callgraph(self.report("pmc.out", "-G", "-")))
        self.assertIn("spin_heavy", {name for _, lines in sections for _, _, name in lines})

    def test_two_events(self):
        self.need_system_sampling()
        self.pmcstat("-n", 1000000, "-S", "task-clock", "-S", "CPU-CLOCK", "-O", "out", SPIN, 50)
        self.assertEqual({heading.split()[1] for heading, _ in read_callgraph(self.report("out", "-G", "-"))},
                         {"task-clock", "cpu-clock"})

    def test_flat_profile_and_gmon(self):
        self.need_system_sampling()
        self.pmcstat("-N", "-n", 400000, "-S", "cpu-clock", "-O", "log", SPIN, 50)
        lines = [line for _, lines in read_callgraph(self.report("log", "-z1", "-G", "-")) for line in lines]
        self.assertEqual({depth for depth, _, _ in lines}, {0})
        self.report("log", "-g")
        self.assertTrue((self.dir / "cpu-clock/spin.gmon").exists())

    def test_sample_one_process(self):
        target = self.spinner()
        recorder = subprocess.Popen([PMCSTAT, "-q", "-P", "cpu-clock", "-t", str(target.pid), "-O", "sample.out"],
                                    cwd=self.dir)
        self.addCleanup(recorder.wait)
        self.addCleanup(recorder.kill)
        while "spin_heavy" not in self.report("sample.out", "--folded", "-", status=None):
            self.assertIsNone(recorder.poll())
            time.sleep(0.1)
        target.kill()
        target.wait()
        self.assertEqual(recorder.wait(60), 0)

    def test_count_by_name(self):
        name = f"emacs{os.getpid()}"
        self.spinner(name)
        self.assertRegex(self.pmcstat("-t", f"^{name}$", "-p", "instructions", "sleep", 0.3).stderr,
                         r"# +p/\S+ *\n +\d+")

    def test_count_a_process_tree(self):
        self.assertRegex(self.pmcstat("-d", "-w", 12, "-p", "page-faults", "sh", "-c", f"{SPIN} 1; :").stderr,
                         r"# +p/page-faults *\n +[1-9]\d+")
