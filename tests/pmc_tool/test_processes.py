"""pmc processes, on trees of shells whose steps are known."""

import json
import subprocess

from support import Case, need

MS = 10**6
ODD = ["two words", "", "it's", "\x1b[31m", "</script>"]


class Processes(Case):
    def processes(self, *options):
        lines = [json.loads(line) for line in self.pmc("processes", "--json", *options).stdout.splitlines()]
        self.assertEqual(lines.pop()["type"], "quality")
        return lines

    def test_the_step_that_a_build_waited_for(self):
        need("make")
        (self.dir / "Makefile").write_text(
            "all: slow quick\n\tsleep 0.21\nslow: first\n\tsleep 0.6\n"
            "first:\n\tsleep 0.22\nquick:\n\tsleep 0.23\n")
        self.pmc("record", "-q", "make", "-s", "-j4", user=True)
        make, *steps = self.processes()
        self.assertEqual((make["argv"], make["parent"], make["on_chain"]), (["make", "-s", "-j4"], None, True))
        self.assertEqual({step["argv"][1]: step["on_chain"] for step in steps},
                         {"0.22": True, "0.23": False, "0.6": True, "0.21": True})
        for step in steps:
            self.assertEqual((step["parent"], step["name"]), (make["pid"], "sleep"))
            self.assertGreater(step["end_ns"] - step["start_ns"], float(step["argv"][1]) * 1000 * MS)
            self.assertTrue(0 < step["cpu_ns"] < 100 * MS, step)
        self.assertEqual(sum(each["chain_ns"] or 0 for each in (make, *steps)), make["end_ns"] - make["start_ns"])
        self.assertRegex(self.pmc("processes").stdout, r"longest steps:\n.*sleep 0\.6\n")
        self.assertEqual(len(self.processes("--chain")), 4)
        self.assertFalse(any(each["on_chain"] for each in self.processes("--process", "sleep")))
        self.pmc("processes", "--chain", "--process", "sleep", status=64)

    def test_arguments_stay_text_and_follow_the_last_exec(self):
        self.pmc("record", "-q", "sh", "-c", 'exec sh -c "sleep .2; :" "$@"', "sh", *ODD, "x" * 40000)
        shell = self.processes()[0]
        self.assertEqual(shell["argv"][:-1], ["sh", "-c", "sleep .2; :", *ODD])
        self.assertTrue(shell["argv_cut"])
        self.assertIn(r"sh -c 'sleep .2; :' 'two words' '' $'it\x27s' $'\x1b[31m' '</script>' xxx",
                      self.pmc("processes").stdout)

    def test_brief_processes_have_their_own_arguments_or_none(self):
        self.pmc("record", "-q", "sh", "-c", "for i in $(seq 50); do /bin/true $i; done")
        brief = [each for each in self.processes() if each["name"] == "true"]
        self.assertEqual(len(brief), 50)
        for number, each in enumerate(brief, 1):
            self.assertIn(each["argv"], (["/bin/true", str(number)], None))
        if any(each["argv"] is None for each in brief):
            self.assertIn("exited before those could be read", self.pmc("processes").stdout)
        self.pmc("record", "-q", "true", "a")
        self.assertEqual(self.processes()[0]["argv"], ["true", "a"])

    def test_a_process_that_was_already_running(self):
        with subprocess.Popen(["sleep", "60"]) as sleeper:
            self.pmc("record", "-q", "-p", sleeper.pid, "--duration", 0.05)
            sleeper.kill()
        [found] = self.processes()
        self.assertEqual((found["pid"], found["argv"], found["exited"]), (sleeper.pid, ["sleep", "60"], False))

    def test_arguments_can_be_left_out(self):
        command = "sh", "-c", "sh -c 'sleep .1; :' hunter2; :"
        self.pmc("record", "-q", "--uncompressed", *command)
        self.assertIn(b"hunter2", (self.dir / "pmc.data").read_bytes())
        self.assertNotIn("hunter2", self.pmc("processes", "--no-args").stdout)
        self.pmc("filter", "--no-args", "-o", "filtered")
        self.assertEqual([each["argv"] for each in self.processes("filtered")], [None] * 3)
        self.assertNotIn("hunter2", self.pmc("info", "filtered").stdout)
        self.pmc("record", "-q", "--uncompressed", "--no-args", *command)
        self.assertNotIn(b"hunter2", (self.dir / "pmc.data").read_bytes())
        self.assertIn("holds no arguments", self.pmc("processes").stdout)

    def test_a_recording_without_switches(self):
        self.pmc("record", "-q", "--no-states", "sh", "-c", "sleep .1; :")
        self.assertEqual([each["on_chain"] for each in self.processes()], [True, True])
        self.assertIn("CPU times come from a clock's samples", self.pmc("processes").stdout)
