"""--repeat and --compare."""

import csv
import io
import signal

from counts import FAULTS, STEPS, CountingCase, lines, need_user
from support import PMCSTAT
from support.processes import read_terminal


class Repeat(CountingCase):
    def test_mean_spread_and_outliers_after_the_warm_up(self):
        (self.dir / "run").write_text(
            "read n <n; echo $((n + 1)) >n\n"
            f"case $n in 0|1) p=9000;; 5) p=3000;; *) p=1000;; esac; exec {FAULTS} $p\n")
        (self.dir / "n").write_text("0\n")
        faults, elapsed = self.totals("--repeat", 10, "--warmup", 2, "-p", "faults", "sh", "run",
                                      kind="repeat")
        self.assertEqual((self.dir / "n").read_text(), "12\n")
        self.assertEqual((faults["runs"], faults["outliers"]), (10, 1))
        for name, truth in (("min", 1000), ("median", 1000), ("mean", 1200), ("max", 3000)):
            self.assertNear(faults[name], truth, 400)
        self.assertAlmostEqual(faults["stddev"], 632, delta=15)
        self.assertTrue(faults["low"] < faults["mean"] < faults["high"])
        self.assertEqual((elapsed["event"], elapsed["unit"]), ("elapsed", "ns"))

    def test_for_people(self):
        need_user()
        text = self.pmcstat("--repeat", 3, FAULTS, 2000, user=True).stderr
        self.assertRegex(text, r"3 runs of '.*faults 2000':\n +event +mean +stddev +min")
        self.assertRegex(text, r"page-faults.* 2,\d{3}\.\d +\d\.\d% ")

    def test_one_run_has_no_spread(self):
        faults, _ = self.totals("--repeat", 1, "-p", "faults", "true", kind="repeat")
        self.assertEqual((faults["stddev"], faults["low"]), (None, None))

    def test_each_run_reads_the_same_input_file(self):
        (self.dir / "in").write_text("x\n")
        done = self.command("sh", "-c", f"{PMCSTAT} --repeat 2 cat <in")
        self.assertEqual(done.stdout, "x\n" * 3)

    def test_progress_is_for_terminals(self):
        self.assertRegex(read_terminal(self.terminal("--repeat", 3, "true")[1]), r"run \d of 4")
        self.assertNotIn("\r", self.pmcstat("--repeat", 3, "true", text=False).stderr.decode())

    def test_an_interrupt_reports_the_finished_runs(self):
        pmcstat = self.start(PMCSTAT, "--repeat", 100, "--json", "-o", "out", "-p", "faults",
                             "sh", "-c", f"echo >>n; [ $(wc -l <n) -lt 5 ] || exec {STEPS}")
        self.ready(pmcstat).send_signal(signal.SIGINT)
        self.assertEqual(pmcstat.wait(), 130)
        self.assertEqual(lines((self.dir / "out").read_text(), "repeat")[0]["runs"], 3)


class Compare(CountingCase):
    def compare(self, *args, **options):
        return self.totals("--compare", "-p", "faults", *args, kind="compare", **options)

    def test_a_planted_rise_of_five_percent_is_found(self):
        need_user()
        self.command("cp", FAULTS, ".")
        faults, _ = self.compare("./faults 1000", "./faults 1053", user=True)
        self.assertEqual((faults["verdict"], faults["runs"]), ("increase", 20))
        self.assertAlmostEqual(faults["difference"], 53, delta=4)
        self.assertAlmostEqual(faults["percent"], 5, delta=0.6)
        self.assertTrue(0 < faults["percent_low"] < faults["percent"] < faults["percent_high"])

    def test_a_command_seldom_differs_from_itself(self):
        # At a rate of 5%, 13 alarms of 40 come once in ten million times.
        verdicts = [self.compare("--repeat", 4, "true", "true")[0]["verdict"] for _ in range(40)]
        self.assertGreater(verdicts.count("no difference found"), 27)

    def test_runs_are_interleaved_in_a_changing_order(self):
        self.compare("--repeat", 30, "--warmup", 0, "echo a >>order", "echo b >>order")
        order = (self.dir / "order").read_text().split()
        self.assertEqual(len(order), 60)
        self.assertEqual(set(zip(order[::2], order[1::2])), {("a", "b"), ("b", "a")})

    def test_shell_lines_are_measured_whole_and_each_against_the_first(self):
        found = self.compare("--repeat", 3, f"{FAULTS} 1000 | cat", f"{FAULTS} 3000 | cat",
                             f"{FAULTS} 500 | cat")
        self.assertEqual([line["verdict"] for line in found[::2]], ["increase", "decrease"])
        self.assertAlmostEqual(found[0]["difference"], 2000, delta=30)

    def test_a_threshold_fails_a_job_only_on_a_sure_regression(self):
        small, large = f"{FAULTS} 1000", f"{FAULTS} 1100"
        for threshold, a, b, status in (("5", small, large, 1), ("faults=5%", small, large, 1),
                                        ("15", small, large, 0), ("0", large, small, 0),
                                        ("1", small, small, 0)):
            faults, _ = self.compare("--repeat", 5, "--threshold", threshold, a, b, status=status)
            self.assertEqual(faults["regression"], status == 1)
        text = self.pmcstat("--compare", "--repeat", 5, "--threshold", 5, "-p", "faults",
                            small, large, status=1).stderr
        self.assertRegex(text, r"faults.* \+\d+\.\d\d% REGRESSION +\+[\d.]+% to \+[\d.]+%")

    def test_a_failing_command_stops_it_and_is_named(self):
        (self.dir / "out").write_text("older")
        self.refused(3, "'exit 3' failed with status 3",
                     "-q", "--compare", "-o", "out", "echo >>n", "exit 3")
        self.assertEqual((self.dir / "out").read_text(), "older")
        self.refused(127, "./absent", "-q", "--compare", "true", "./absent")
        done = self.pmcstat("--compare", "echo", "none-such", "echo", "none-such", status=127)
        self.assertIn("with its arguments, in quotes", done.stderr)

    def test_a_run_cannot_be_paused(self):
        done = self.pmcstat("--repeat", 2, "--json", "-o", "-", "-d", "-p", "faults",
                            "sh", "-c", f"kill -USR1 $PPID; sleep 0.05; {FAULTS} 2000")
        self.assertIn("do not pause", done.stderr)
        self.assertGreater(lines(done.stdout, "repeat")[0]["min"], 2000)

    def test_labels_stay_text(self):
        odd = ': "a,b" \x1b[m'
        args = ["--compare", "--repeat", 2, "-o", "-", "-p", "faults", "echo noise", odd]
        self.assertEqual(lines(self.pmcstat("--json", *args).stdout, "compare")[0]["command"], odd)
        row = next(csv.DictReader(io.StringIO(self.pmcstat("--csv", *args).stdout)))
        self.assertEqual(row["baseline"], "echo noise")
        self.assertIn('"a,b"', row["command"])
        self.assertNotIn("\x1b", self.pmcstat(*args).stdout)
