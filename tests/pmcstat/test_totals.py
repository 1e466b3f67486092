"""Every run is checked against the kernel's own accounting."""

import csv
import os
import re
import shutil
import struct
import unittest
from pathlib import Path

from counts import FAULTS, CountingCase, lines, need_user
from support import PMCSTAT, need_root, workload

SPIN, ESCAPES = workload("spin"), workload("escapes")
MS = 1_000_000
WORK_MS = 200
GAP_WORDS = r"not measured|in no sample"


def seconds(text, pattern):
    found = re.search(pattern.replace("TIME", r"([\d.]+) (m?s)"), text)
    assert found, text
    return float(found[1]) / (1000 if found[2] == "ms" else 1)


class Case(CountingCase):
    def setUp(self):
        super().setUp()
        need_user()
        for program in (SPIN, ESCAPES):
            shutil.copy(program, self.dir)

    def counted(self, *args, **options):
        """The totals, and the gaps by cause."""
        text = self.pmcstat("--json", "-o", "-", *args, **options).stdout
        return lines(text), {gap["cause"]: gap for gap in lines(text, "gap")}

    def assertWork(self, ns):
        """The work, and at most the start and end of the processes around it."""
        self.assertTrue(WORK_MS * MS * 0.9 <= ns <= WORK_MS * MS * 1.25, ns)

    def escaping(self, how="set-user-ID"):
        """A shell line whose child drops an ordinary user's events."""
        need_root("making a program for another user")
        if Path("/proc/sys/fs/suid_dumpable").read_text() == "1\n":
            raise unittest.SkipTest("suid_dumpable keeps events across every exec")
        if os.statvfs(self.dir).f_flag & os.ST_NOSUID:
            raise unittest.SkipTest("the scratch directory is mounted nosuid")
        path = Path(shutil.copy(SPIN, self.dir / how))
        self.addCleanup(path.unlink)
        os.chown(path, 1, 1)
        path.chmod({"set-user-ID": 0o4755, "set-group-ID": 0o2755, "unreadable": 0o711}.get(how, 0o755))
        if how == "capable":
            # Revision 2, effective, with CAP_WAKE_ALARM permitted.
            os.setxattr(path, "security.capability", struct.pack("<5I", 0x02000001, 0, 0, 1 << 3, 0))
        return f"./{how} {WORK_MS}; true"


class Children(Case):
    LINE = ("sh", "-c", f"./spin {WORK_MS}; true")

    def test_a_log_repeats_what_children_used(self):
        live = self.pmcstat("-P", "cpu-clock", "-O", "log", *self.LINE, user=True).stderr
        pattern = "child processes used TIME .*; add -d"
        self.assertWork(seconds(live, pattern) * 1e9)
        for copies in (1, 2):
            later = self.pmcstat(*("-R", "log") * copies, "--folded", "-").stderr
            self.assertAlmostEqual(seconds(later, pattern), copies * seconds(live, pattern), delta=0.002)

    def test_csv_on_standard_error_says_it(self):
        for options in ((), ("--repeat", 2)):
            (row, *_) = csv.DictReader(self.pmcstat("--csv", *options, "-p", "faults", *self.LINE).stderr.splitlines())
            self.assertEqual(row["status"], "exact")
            self.assertWork(seconds(row["reason"], "child processes used TIME") * 1e9)

    def test_a_live_report_says_it_once(self):
        done = self.pmcstat("-p", "faults", "-P", "cpu-clock", "--folded", "out", *self.LINE)
        self.assertEqual((done.stdout + done.stderr).count("add -d"), 1)

    def test_the_table_keeps_its_layout(self):
        done = self.pmcstat("-o", "-", "-p", "faults", *self.LINE)
        self.assertRegex(done.stdout, r"\A# +p/faults \n +\d+ \n\Z")
        self.assertIn("add -d", done.stderr)

    def test_the_process_itself_is_still_exact(self):
        (total,), gaps = self.counted("-p", "faults", *self.LINE)
        self.assertEqual((total["status"], list(gaps)), ("exact", ["children"]))
        self.assertWork(gaps["children"]["cpu_ns"])

    def test_an_orphan_is_a_child_too(self):
        _, gaps = self.counted("-p", "faults", "./escapes", "orphan", WORK_MS)
        self.assertWork(gaps["children"]["cpu_ns"])

    def test_a_running_process(self):
        shell = self.start("sh", "-c", f"read go; ./spin {WORK_MS}; echo ok; read end")
        pmcstat = self.watch("-p", "faults", "-t", shell.pid)
        self.step(shell, "go")
        pmcstat.terminate()
        (gap,) = lines(self.finish(pmcstat).stdout, "gap")
        self.assertEqual(gap["cause"], "children")
        self.assertWork(gap["cpu_ns"])


class Escapes(Case):
    def test_each_exec_that_drops_events(self):
        for how in ("set-user-ID", "set-group-ID", "capable", "unreadable"):
            with self.subTest(how):
                totals, gaps = self.counted("sh", "-c", self.escaping(how), user=True)
                if how == "capable" and not gaps:  # Only some kernels drop them.
                    self.assertGreater(totals[0]["value"], WORK_MS * MS)
                    continue
                self.assertWork(gaps["escaped"]["cpu_ns"])
                for total in totals:
                    self.assertIn(total["status"], ("incomplete", "unavailable"))
                    self.assertIsNone(total["high"])

    def test_routes_that_events_follow(self):
        for route in ("prctl", "undumped", "io_uring", "orphan", "threads"):
            with self.subTest(route):
                if self.command("./escapes", route, 1, status=None, user=True).returncode == 77:
                    raise unittest.SkipTest("io_uring is not allowed here")
                (total,), gaps = self.counted("-d", "-p", "task-clock", "./escapes", route, WORK_MS, user=True)
                self.assertEqual((total["status"], gaps), ("exact", {}))
                self.assertGreater(total["value"], WORK_MS * MS * 0.75)

    def test_no_output_shows_it_as_exact(self):
        line = self.escaping()

        def run(*args):
            return self.pmcstat("-o", "-", *args, "-d", "-p", "faults", "sh", "-c", line, user=True)

        self.assertRegex(run("--summary").stdout, r">\d+ +faults .*\(incomplete: .* not measured\)")
        table = run()
        self.assertRegex(table.stdout, r"\A# +p/faults \n +\d+ \n\Z")
        self.assertIn("set-user-ID", table.stderr)
        rows = list(csv.DictReader(run("--csv", "--per-thread", "-w", 60).stdout.splitlines()))
        self.assertEqual({(row["type"], row["status"]) for row in rows if row["value"]},
                         {(kind, "incomplete") for kind in ("interval", "thread", "total")})
        self.assertEqual(re.findall(r'status="(.*)"} 1', run("--prometheus", "-").stdout), ["incomplete"])

    def test_a_log_repeats_it(self):
        self.pmcstat("-O", "log", "sh", "-c", self.escaping(), user=True)
        notes = self.pmcstat("-R", "log", "--folded", "-").stderr
        self.assertWork(seconds(notes, "TIME of the target's CPU time was not measured") * 1e9)

    def test_no_verdict(self):
        line = self.escaping()
        found, = [row for row in self.totals("--compare", "--repeat", 2, "-p", "faults", "true", line,
                                             kind="compare", user=True) if row["spec"] == "faults"]
        self.assertEqual((found["status"], found["verdict"], found["low"]), ("incomplete", "unknown", None))
        done = self.pmcstat("--compare", "--repeat", 2, "--threshold", 5, "-p", "faults", "true", line,
                            user=True, status=69)
        self.assertIn("cannot hold faults to its threshold", done.stderr)
        found = self.totals("--repeat", 2, "sh", "-c", line, kind="repeat", user=True)[0]
        self.assertEqual((found["status"], found["low"]), ("incomplete", None))
        self.assertGreater(found["mean"], 0)

    def test_a_daemon(self):
        (total,), gaps = self.counted("-d", "-p", "task-clock", "./escapes", "daemon", WORK_MS, user=True)
        self.assertEqual(total["status"], "incomplete")
        self.assertEqual((gaps["outliving"]["processes"], gaps["outliving"]["cpu_ns"]), (1, None))
        self.pmcstat("-O", "log", "./escapes", "daemon", WORK_MS)
        self.assertIn("left 1 process running", self.pmcstat("-R", "log", "--folded", "-").stderr)


class Samples(Case):
    def test_short_threads_are_sampled_or_stated(self):
        self.pmcstat("--frequency", 100, "-O", "log", "./escapes", "threads", 600)
        report = self.pmcstat("-R", "log", "--folded", "-")
        sampled = sum(int(line.rpartition(" ")[2]) for line in report.stdout.splitlines()) / 100
        missing = seconds(report.stderr, "TIME of CPU time is in no sample") if sampled < 0.3 else 0
        self.assertTrue(0.3 <= sampled + missing <= 0.9, report.stderr)

    def test_events_of_short_threads_are_sampled_or_stated(self):
        done = self.pmcstat("-N", "-n", 100, "-P", "faults", "-O", "log", FAULTS, "-t", 1, "-n", 300, 40)
        stacks = self.pmcstat("-R", "log", "--folded", "-").stdout
        sampled = 100 * sum(int(line.rpartition(" ")[2]) for line in stacks.splitlines())
        missing = re.search(r"(\d+) occurrences .* in no sample", done.stderr)
        self.assertGreater(sampled + (int(missing[1]) if missing else 5000), 300 * 40)
        self.assertLess(sampled + (int(missing[1]) if missing else 0), 300 * 60)


class NoFalseAlarm(Case):
    def test_ordinary_commands(self):
        for command in (["true"], [SPIN, 50, 4], [FAULTS, 50000], ["sleep", 0.1],
                        ["sh", "-c", "for i in $(seq 100); do /bin/true; done"],
                        ["sh", "-c", "sleep 600 & kill -9 $!"]):
            for user in (False, True):
                with self.subTest(command=command, user=user):
                    totals, gaps = self.counted(*command, user=user)
                    self.assertEqual((totals[0]["status"], gaps), ("exact", {}))

    def test_an_ordinary_profile(self):
        for user in (False, True):
            self.assertNotRegex(self.pmcstat("-O", f"{user}.pmc", SPIN, 100, 2, user=user).stderr, GAP_WORDS)

    def test_time_outside_the_measurement(self):
        for window in (("--delay", "0.05"), ("-l", "0.05")):
            _, gaps = self.counted(*window, "sh", "-c", f"./spin {WORK_MS} & ./spin {WORK_MS}; wait")
            self.assertEqual(gaps, {})

    def test_children_from_before_pmcstat_are_not_the_commands(self):
        done = self.command("sh", "-c", f'./spin {WORK_MS} & ./spin 30 & exec "$0" --json sleep 0.1', PMCSTAT)
        self.assertEqual(lines(done.stderr, "gap"), [])
