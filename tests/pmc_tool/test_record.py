"""pmc record, and the way from it to a page or another format."""

import gzip
import os
import re
import shutil
import signal
import subprocess

from support import PMC, scratch_directory, workload
from support.processes import ProcessCase, read_terminal

SPIN, FAULTS = workload("spin"), workload("faults")
ZSTD = b"\x28\xb5\x2f\xfd"


class Record(ProcessCase):
    def stacks(self, *args):
        text = self.pmc("export", "--format", "folded", *args).stdout
        return {stack: int(count) for stack, count in (line.rsplit(" ", 1) for line in text.splitlines())}

    def test_from_nothing_to_an_answer(self):
        done = self.pmc("record", "sh", "-c", f"{shutil.copy(SPIN, self.dir)} 100; echo out; exit 3",
                        status=3, user=True)
        self.assertEqual(done.stdout, "out\n")
        self.assertRegex(done.stderr, r"(?s)%.* spin_heavy .*samples: 0 lost.*pmc report .*pmc view ")
        self.assertEqual((self.dir / "pmc.data").read_bytes()[:4], ZSTD)
        self.assertTrue(any("main;spin_run;spin_heavy" in stack for stack in self.stacks()))

    def test_the_next_commands_can_be_pasted(self):
        for name in ("a b.data", "it's $HOME\n"):
            said = self.pmc("record", "-o", name, "true").stderr
            self.command("bash", "-c", re.search(r"^  (\S+ view .*)", said, re.M)[1], env={})
            self.assertTrue((self.dir / f"{name}.html").exists())

    def test_quiet_and_streams_have_no_ending(self):
        self.assertEqual(self.pmc("record", "-q", "--uncompressed", "true").stderr, "")
        self.assertNotEqual((self.dir / "pmc.data").read_bytes()[:4], ZSTD)
        done = self.pmc("record", "-o", "-", SPIN, "30", text=False)
        self.assertNotIn(b"Next", done.stderr)
        self.assertIn(b"spin_run", self.pmc("export", "-f", "folded", "-i", "-", input=done.stdout,
                                            text=False).stdout)

    def test_a_command_that_cannot_run_keeps_the_old_recording(self):
        self.pmc("record", "true")
        before = (self.dir / "pmc.data").read_bytes()
        self.assertNotIn("Next", self.pmc("record", "./absent", status=127).stderr)
        self.assertEqual((self.dir / "pmc.data").read_bytes(), before)

    def test_options_act_in_any_order(self):
        for options in (("-c", "10", "-e", "page-faults"), ("-e", "page-faults", "-c10")):
            self.pmc("record", *options, "--call-graph", "fp", FAULTS, "2000")
            self.assertTrue(190 <= sum(self.stacks().values()) <= 240)

    def test_perfs_rate_and_stacks(self):
        self.assertIn("499 Hz", self.pmc("record", "-F499", "--call-graph", "no", SPIN, "30").stderr)
        self.assertEqual({stack.count(";") for stack in self.stacks()}, {1})
        self.pmc("record", "-g", "--call-graph", "dwarf,8192", SPIN, "30")
        self.assertTrue(any(";main;spin_run;" in stack for stack in self.stacks()))

    def test_progress_keeps_to_the_last_line_of_a_terminal(self):
        process, master = self.terminal("record", "sleep", "100", program=PMC, rows=30)
        text = read_terminal(master, lambda text: " samples " in text)
        self.assertRegex(text, r"\033\[1;29r.*\033\[30;1H.*recording: \d+ s, \d+ samples")
        os.write(master, b"\x03")
        self.assertRegex(read_terminal(master), r"(?s)\033\[r.*Next")
        self.finish(process, 128 + signal.SIGINT)

    def test_progress_leaves_the_terminal_to_a_command_that_reads_keys(self):
        process, master = self.terminal("record", "sh", "-c", "read a; stty -icanon; read b", program=PMC)
        read_terminal(master, lambda text: " samples " in text)
        os.write(master, b"\n")
        read_terminal(master, lambda text: "\033[r" in text)
        os.write(master, b"\n")
        self.assertNotIn("recording:", read_terminal(master))
        self.finish(process)


class Readers(ProcessCase):
    @classmethod
    def setUpClass(cls):
        cls.recording = scratch_directory() / "pmc.data"
        subprocess.run([PMC, "record", "-q", "-o", cls.recording, SPIN, "60"], check=True)

    def setUp(self):
        super().setUp()
        shutil.copy(self.recording, self.dir)

    def test_view_prints_the_path_where_there_is_no_browser(self):
        page = (self.dir / "pmc.data.html").resolve()
        self.assertEqual(self.pmc("view", env={}).stdout, f"{page}\n")
        self.assertIn("<html", page.read_text())

    def test_view_opens_the_page(self):
        (self.dir / "pmc.data").rename(self.dir / "$(x) y")
        for browser in ("cp -t seen", "cp %s seen:false"):
            (self.dir / "seen").mkdir()
            self.pmc("view", "$(x) y", env={"BROWSER": browser, "PATH": os.defpath})
            self.assertEqual(os.listdir(self.dir / "seen"), ["$(x) y.html"])
            shutil.rmtree(self.dir / "seen")
        self.assertIn("BROWSER", self.pmc("view", "$(x) y", env={"BROWSER": "exit 1;"}).stderr)

    def test_view_uses_the_desktops_opener(self):
        os.mkfifo(self.dir / "opened")
        (self.dir / "xdg-open").write_text('#!/bin/sh\necho "$1" > opened\n')
        (self.dir / "xdg-open").chmod(0o755)
        done = self.pmc("view", env={"DISPLAY": ":9", "PATH": str(self.dir)})
        self.assertEqual(self.command("cat", "opened").stdout, done.stdout)

    def test_view_only_writes_a_named_file(self):
        self.assertEqual(self.pmc("view", "-o", "f.svg", env={"BROWSER": "echo"}).stdout, "")
        self.assertIn("spin_heavy", (self.dir / "f.svg").read_text())

    def test_export_writes_every_format(self):
        formats = re.findall(r"^  (\S+)", self.pmc("export", "-h").stdout.partition("Formats:")[2], re.M)
        self.assertLessEqual({"folded", "pprof", "callgrind"}, set(formats))
        for name in sorted(set(formats) - {"gmon", "packets", "autofdo", "bolt", "perf-map"}):
            with self.subTest(name):
                done = self.pmc("export", "--format", name, "-o", name)
                self.assertEqual(done.stdout, "")
                self.assertNotIn("CONVERSION", done.stderr)
                self.assertGreater((self.dir / name).stat().st_size, 20)
        self.assertIn(b"spin_heavy", gzip.decompress((self.dir / "pprof").read_bytes()))
        self.assertIn("holds no trace", self.pmc("export", "-f", "packets", status=65).stderr)
        (self.dir / "out").mkdir()
        self.pmc("export", "-f", "gmon", "-o", "out")
        self.assertTrue((self.dir / "out/cpu-clock/spin.gmon").exists())

    def test_export_agrees_with_pmcstat_and_takes_the_format_from_the_name(self):
        self.pmc("export", "pmc.data", "-o", "a.folded", "--process", "spin")
        self.assertEqual((self.dir / "a.folded").read_text(),
                         self.pmcstat("-R", "pmc.data", "--process", "spin", "--folded", "-").stdout)

    def test_an_idle_option_says_so(self):
        self.assertIn("--depth has no effect", self.pmc("export", "-f", "folded", "--depth", "2").stderr)
        self.assertIn("--time has no effect", self.pmc("export", "-f", "records", "--time", "1:").stderr)

    def test_the_input_is_never_replaced(self):
        self.pmc("export", "-f", "folded", "-o", "pmc.data", status=64)
        self.assertEqual((self.dir / "pmc.data").read_bytes(), self.recording.read_bytes())

    def test_the_default_input(self):
        (self.dir / "pmc.data").rename(self.dir / "perf.data")
        self.assertIn("reading perf.data", self.pmc("export", "-f", "folded").stderr)
        (self.dir / "perf.data").unlink()
        self.assertIn("pmc record", self.pmc("view", status=66).stderr)
