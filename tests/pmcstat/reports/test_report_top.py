"""Top mode, on a terminal and off one."""
# test-tag: tsan

import re
import signal
import subprocess

from scripted import ReportCase, begun, hostile, simple
from support import workload
from terminal import Terminal

SPIN = workload("spin")
LIVE = ("-T", "-P", "cpu-clock", "-w", 0.1, SPIN, 60000)
FRAME = """\
PMC: [cpu-clock] Samples: 40 (100.0%) , 0 unresolved

%SAMP IMAGE      FUNCTION                       CALLERS
 75.0 libc.so.7  memcpy                         fill:50.0 load:25.0
 15.0 app        fill                           main
 10.0 app        main"""


def samples_shown(terminal):
    found = re.search(r"Samples: (\d+) ", terminal.text)
    return int(found[1]) if found else 0


class Plain(ReportCase):
    def test_layout_is_freebsds(self):
        text = self.report(simple(), "-T")
        self.assertTrue(text.startswith(FRAME), text)
        self.assertTrue(text.endswith("\n---\n"))

    def test_threshold(self):
        text = self.report(simple(), "-T", "-f", "threshold=30")
        self.assertRegex(text, r"memcpy +fill\n\n")

    def test_depth_1_has_no_callers(self):
        self.assertRegex(self.report(simple(), "-T", "-z1"), r"memcpy *\n")

    def test_each_interval_of_a_live_run_has_its_own_samples(self):
        text = self.pmcstat("-T", "-P", "cpu-clock", "-w", 0.05, "--folded", "all", SPIN, 400).stdout
        counts = [int(count) for count in re.findall(r"^PMC: \[cpu-clock\] Samples: (\d+)", text, re.M)]
        self.assertEqual(len(counts), text.count("\n---\n"))
        self.assertGreater(len(counts), 1)
        self.assertEqual(sum(counts), sum(int(line.split()[-1]) for line in self.text("all").splitlines()))
        self.assertNotIn("\x1b", text)


class OnATerminal(ReportCase):
    def test_views(self):
        with Terminal(self, "-T", "-R", self.log(simple())) as terminal:
            terminal.wait_for(FRAME, "40 samples: 0 lost", "wall time", "end of log")
            for keys, text in (("I", "memcpy+0x10 "), ("A", " 0x110 "), ("A", FRAME),
                               ("n", "%SAMP CALLTREE\n 50.0 main@app(10.0%) fill(15.0%) memcpy@libc.so.7(50.0%)"),
                               ("", " 25.0 main@app(10.0%) load memcpy@libc.so.7(25.0%)"),
                               ("f", " 25.0 main@app(10.0%) . memcpy@libc.so.7(25.0%)"), ("n", FRAME)):
                terminal.type(keys)
                terminal.wait_for(text)
            terminal.type("q")
            self.assertEqual(terminal.finish(), 0)

    def test_counters(self):
        log = simple()
        log.samples(10, "main", event=log.event(), cpu=1)
        log.samples(50, "touch", event=log.event("page-faults", "", 1))
        with Terminal(self, "-T", "-R", self.log(log)) as terminal:
            for key, title in (("", "[cpu-clock] Samples: 50 (50.0%)"), ("m", "[cpu-clock.0] Samples: 40 "),
                               ("p", "[cpu-clock.1] Samples: 10 "), ("p", "[page-faults.2] Samples: 50 "),
                               ("p", "[cpu-clock.0]"), ("m", "[cpu-clock]"), ("p", "[page-faults]")):
                terminal.type(key)
                terminal.wait_for(title)

    def test_colours(self):
        log = begun()
        for name, count in ("a", 88), ("b", 7), ("c", 3), ("d", 2):
            log.samples(count, name)
        path = self.log(log)
        for environment, colours in (({}, ["red", "brown", "green", "default"]), ({"NO_COLOR": "1"}, ["default"] * 4)):
            with Terminal(self, "-T", "-R", path, **environment) as terminal:
                terminal.wait_for("end of log")
                self.assertEqual([terminal.screen.buffer[row][2].fg for row in range(3, 7)], colours)

    def test_resizing(self):
        log = begun()
        for i in range(30):
            log.samples(1, [f"caller_number_{i}", "leaf"])
            log.samples(1, [f"other{i:02}"])
        with Terminal(self, "-T", "-R", self.log(log), rows=12, columns=80) as terminal:
            terminal.wait_for(" ...\n", "end of log")
            self.assertNotIn("other29", terminal.text)
            terminal.resize(2, 3)
            terminal.wait_for("PMC")
            terminal.resize(50, 140)
            terminal.wait_for("other29", "caller_number_11:1.7")
            terminal.type("q")
            self.assertEqual(terminal.finish(), 0)

    def test_hostile_names(self):
        with Terminal(self, "-T", "-R", self.log(hostile())) as terminal:
            terminal.wait_for("\\x1b[31mred", "two\\x0afn=lines 7", "caf\u00e9", "end of log")
            self.assertEqual(terminal.screen.title, "")

    def test_accumulate_pause_and_delta(self):
        with Terminal(self, *LIVE) as terminal:
            terminal.wait_for("spin_heavy", "[delta]")
            terminal.type("ca")
            terminal.wait_until(lambda: "[accumulating]" in terminal.text and samples_shown(terminal) > 400)
            terminal.type(" ")
            terminal.wait_for("[paused]")
            frozen = terminal.text
            terminal.read(0.3)
            self.assertEqual(terminal.text, frozen)
            terminal.type(" cd")
            terminal.wait_until(lambda: "[delta]" in terminal.text and 0 < samples_shown(terminal) < 400)

    def test_the_terminal_is_restored_on_any_exit(self):
        for end in "q", "\x03", signal.SIGTERM, signal.SIGHUP, signal.SIGXCPU:
            for args in LIVE, ("-T", "-R", self.log(simple())):
                with self.subTest(end=end, args=args), Terminal(self, *args) as terminal:
                    terminal.wait_for("%SAMP", "q quit")
                    self.assertTrue(terminal.screen.cursor.hidden)
                    (terminal.type if isinstance(end, str) else terminal.child.send_signal)(end)
                    terminal.finish()

    def test_the_last_frame_stays_when_the_command_ends(self):
        with Terminal(self, "-T", "-P", "cpu-clock", SPIN, 50) as terminal:
            self.assertEqual(terminal.finish(), 0)
            self.assertRegex(terminal.text, r"(?s)spin_heavy.*\n---")

    def test_a_log_that_is_still_arriving(self):
        content = self.log(simple()).read_bytes()
        with Terminal(self, "-T", "-R", "-", stdin=subprocess.PIPE) as terminal:
            terminal.child.stdin.write(content[:-8])
            terminal.child.stdin.flush()
            terminal.wait_for("memcpy", "[delta]")
            terminal.type("q")
            self.assertEqual(terminal.finish(), 0)

    def test_an_error_is_printed_on_the_restored_terminal(self):
        with Terminal(self, "-T", "-R", "-", stdin=subprocess.PIPE) as terminal:
            terminal.wait_for("%SAMP")
            terminal.child.stdin.write(b"this is no log\n" * 20)
            terminal.child.stdin.close()
            self.assertEqual(terminal.finish(), 65)
            self.assertIn("ERROR", terminal.text)
