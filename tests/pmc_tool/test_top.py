"""pmc top, on a terminal and off one."""

import json
import os
import subprocess

from hottest import HottestCase
from scripted import simple
from support import PMC, workload
from terminal import Terminal

SPIN = workload("spin")


class OffATerminal(HottestCase):
    def frames(self, *args):
        frames = [[]]
        for line in map(json.loads, self.text("top", "--json", "-e", "cpu-clock", "-d", 0.05, *args).splitlines()):
            frames[-1].append(line)
            if line["type"] == "quality":
                frames.append([])
        self.assertEqual(frames.pop(), [])
        self.assertGreater(len(frames), 1)
        return frames

    def test_each_interval_has_its_own_samples(self):
        frames = self.frames(SPIN, 400)
        for *rows, quality in frames:
            self.assertEqual(sum(row["self_samples"] for row in rows), quality["samples"])
        heavy = sum(row["self"] for frame in frames for row in frame if row.get("name") == "spin_heavy")
        self.assertAlmostEqual(heavy / 400e6, 0.75, delta=0.2)

    def test_accumulating(self):
        counts = [frame[-1]["samples"] for frame in self.frames("--accumulate", SPIN, 400)]
        self.assertEqual(counts, sorted(counts))
        self.assertGreater(counts[-1], 300)

    def test_a_recording(self):
        self.log(simple())
        self.assertEqual(self.rows("top", "-i", "pmc.data"), self.rows("report"))
        self.assertIn("  75.0%  ±15.2  30.0 ms   75.0%  ±15.2  memcpy", self.text("top", "-i", "pmc.data"))
        self.assertIn("live run", self.refused("top", "-i", "pmc.data", "-p", 1))
        self.assertEqual(self.rows("top", "-i", "pmc.data", "--time", "0.025:"), self.rows("report", "--time", "0.025:"))
        self.assertIn("not both", self.refused("top", "-i", "pmc.data", "true"))

    def test_the_commands_output_stays_out_of_json(self):
        done = self.pmc("top", "--json", "echo", "hello")
        self.assertIn("hello", done.stderr)
        self.assertEqual(json.loads(done.stdout.splitlines()[-1])["type"], "quality")

    def test_a_closed_pipe_ends_it_quietly(self):
        reader, writer = os.pipe()
        os.close(reader)
        done = subprocess.run([PMC, "top", "-q", "-d", "0.05", SPIN, "200"], stdout=writer, stderr=subprocess.PIPE)
        os.close(writer)
        self.assertEqual((done.returncode, done.stderr), (0, b""))

    def test_the_commands_status_is_passed_on(self):
        self.pmc("top", "sh", "-c", "exit 3", status=3)


class OnATerminal(HottestCase):
    def test_keys(self):
        log = simple()
        log.samples(5, "main touch", event=log.event("page-faults", "", 1), weight=1)
        with Terminal(self, "top", "-i", self.log(log), program=PMC) as terminal:
            terminal.wait_for("memcpy", "end of log")
            self.assertEqual(terminal.screen.buffer[2][3].fg, "red")
            self.assertTrue(terminal.screen.buffer[1][3].reverse)
            for key, text in (("s", "Total      ±     Time   Self"), ("b", "/no/such/libc.so.7"), ("b", "PID  Process"),
                              ("b", "TID  Thread"), ("b", "memcpy"), ("e", "page-faults: 5 events"), ("e", "memcpy")):
                terminal.type(key)
                terminal.wait_for(text)
            terminal.resize(2, 3)
            terminal.wait_for("[en")
            terminal.resize(24, 50)
            terminal.wait_for("memcpy", "end of log")
            terminal.type("q")
            self.assertEqual(terminal.finish(), 0)

    def test_live(self):
        with Terminal(self, "top", "-d", 0.1, SPIN, 60000, program=PMC) as terminal:
            terminal.wait_for("spin_heavy", "[delta]")
            for key, state in ("a", "[accumulating]"), (" ", "[paused]"):
                terminal.type(key)
                terminal.wait_for(state)
            terminal.type("q")
            terminal.finish()

    def test_a_log_that_is_still_arriving(self):
        content = self.log(simple()).read_bytes()
        with Terminal(self, "top", "-i", "-", program=PMC, stdin=subprocess.PIPE) as terminal:
            terminal.child.stdin.write(content[:-8])
            terminal.child.stdin.flush()
            terminal.wait_for("memcpy", "[delta]")
            terminal.child.stdin.write(content[-8:])
            terminal.child.stdin.close()
            terminal.wait_for("end of log")
            self.assertNotIn("damaged", terminal.text)
            terminal.type("q")
            self.assertEqual(terminal.finish(), 0)
