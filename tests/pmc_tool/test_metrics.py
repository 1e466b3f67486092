"""pmc stat -M and pmc compare -M, on software events with known counts."""

import csv
import io
import json

from support import Case, workload

FAULTS = workload("faults")
START_UP = 400  # more faults than a workload takes to start


def lines(text, kind="metric"):
    return [line for line in map(json.loads, text.splitlines()) if line["type"] == kind]


class Stat(Case):
    def stat(self, *args, **options):
        return self.pmc("stat", "--json", *args, **options).stderr

    def test_a_formula_of_exact_counts_is_exact(self):
        out = self.stat("-M", "half = page-faults / 2, per = half / task\\-clock", FAULTS, 3000,
                        user=True)
        totals = {line["spec"]: line for line in lines(out, "total")}
        half, per = lines(out)
        self.assertEqual(len(lines(out, "total")), 2)
        self.assertEqual(totals["page-faults"]["group"], totals["task-clock"]["group"])
        self.assertTrue(1500 <= half["value"] <= 1500 + START_UP)
        self.assertEqual((half["name"], half["status"], half["low"], half["high"]),
                         ("half", "exact", half["value"], half["value"]))
        self.assertAlmostEqual(per["value"] * totals["task-clock"]["value"], half["value"], 3)

    def test_named_events_serve_as_inputs(self):
        out = self.stat("-e", "{task-clock,page-faults}", "-M", "faults_per_ms", "true")
        self.assertEqual(len(lines(out, "total")), 2)
        self.assertGreater(lines(out)[0]["value"], 0)

    def test_inputs_that_share_their_turns_give_a_narrow_interval(self):
        out = self.stat("--counters", 2, "-M", "same=minor-faults/page-faults",
                        "-M", "other=task-clock/cpu-clock", FAULTS, 100000)
        same = lines(out)[0]
        a, b = [line for line in lines(out, "total") if "faults" in line["spec"]]
        self.assertEqual((same["status"], a["group"]), ("scaled", b["group"]))
        if a["low"] is None or a["low"] < a["value"] / 2:
            self.skipTest("the machine is too loaded to give the events regular turns")
        self.assertTrue(same["low"] <= 1 <= same["high"], same)
        self.assertLess(same["high"] - same["low"], (a["high"] / b["low"] - a["low"] / b["high"]) / 2)

    def test_a_missing_input_gives_a_reason_and_no_value(self):
        env = {"LIBPMC_SYSROOT": str(self.dir), "PATH": "/usr/bin:/bin"}
        out = self.stat("-M", "ipc,topdown,x=instructions+0,zero=1/(faults-faults)", "true", env=env)
        *absent, zero = lines(out)
        self.assertEqual(len(absent), 7)
        for line in absent:
            self.assertEqual((line["status"], line["value"], line["low"]),
                             ("unavailable", None, None))
            self.assertIn("no PMU", line["reason"])
        self.assertEqual((zero["status"], zero["value"], zero["reason"]),
                         ("undefined", None, "it divides by 0"))

    def test_times_are_in_seconds(self):
        wall, cpu, clock = lines(self.stat(
            "-M", "wall=duration_time,cpu=user_time+system_time,clock=task-clock/1e9",
            workload("spin"), 100))
        self.assertTrue(0.09 <= cpu["value"] <= wall["value"] + 0.02, (cpu, wall))
        self.assertGreater(clock["value"], 0.09)

    def test_every_format(self):
        args = ("stat", "-M", "k=faults*0+1500.25,n=1/0")
        self.assertRegex(self.pmc(*args, "true").stderr, r"Metrics:\n +1,500  k.*\n +undefined  n ")
        rows = list(csv.DictReader(io.StringIO(self.pmc(*args, "--csv", "true").stderr)))
        self.assertEqual([(row["type"], row["event"], row["value"], row["share"]) for row in rows[1:]],
                         [("metric", "k", "1500.25", ""), ("metric", "n", "", "")])
        self.assertNotIn(None, rows[1])
        out = self.pmc(*args, "--prometheus", "-", "true").stdout
        self.assertRegex(out, r'\npmc_metric\{[^}]*metric="k"[^}]*\} 1500.25\n')
        self.assertNotRegex(out, r'\npmc_metric\{[^}]*metric="n"')
        self.assertRegex(out, r'metric="n"[^}]*status="undefined"\} 1\n')

    def test_intervals_and_threads_add_up(self):
        out = self.stat("-M", "f=faults", "-I", 5, "--per-thread", FAULTS, 20000)
        for kind in ("interval_metric", "thread_metric"):
            self.assertEqual(sum(line["value"] for line in lines(out, kind)), lines(out)[0]["value"])

    def test_mistakes_are_explained_before_the_command_runs(self):
        for argument, said in (("x=faults >= 2", r"for x, at column 9 .*only comparisons"),
                               ("x=1+fualts", r"column 3 .*no such event"),
                               ("brnaches", "did you mean branches"), (" ", "empty")):
            done = self.pmc("stat", "-M", argument, "echo", "ran", status=64)
            self.assertRegex(done.stderr, said)
            self.assertEqual(done.stdout, "")

    def test_the_list_has_the_groups_of_every_cpu(self):
        groups = {line["groups"] for line in lines(self.pmc("list", "--json", "metric").stdout)
                  if not line["imported"]}
        self.assertEqual(groups, {"ipc", "branches", "cache", "tlb", "energy", "os", "topdown"})
        self.assertRegex(self.pmc("list").stdout, r"faults_per_ms +os +Page faults")


class Compare(Case):
    COMMANDS = (f"{FAULTS} 1000", f"{FAULTS} 3000")

    def test_a_threshold_holds_for_the_metric_and_not_its_inputs(self):
        out = self.pmc("compare", "--json", "-r", 3, "-M", "k=faults/1000", "--threshold", 50,
                       *self.COMMANDS, status=1).stdout
        rows = {line["event"]: line for line in lines(out, "compare") if line["regression"]}
        self.assertEqual(list(rows), ["k"])
        self.assertAlmostEqual(rows["k"]["difference"], 2, 1)
        self.pmc("compare", "-r", 3, "-M", "k=1000/faults", "--threshold", "k=5", *self.COMMANDS)

    def test_a_saved_metric_must_have_the_same_formula(self):
        self.pmc("compare", "-r", 3, "-M", "k=-faults", "--save", "base", self.COMMANDS[0])
        for formula, verdict in (("k=-faults", "decrease"), ("k=faults", "unknown")):
            out = self.pmc("compare", "--json", "-r", 3, "-M", formula, "--baseline", "base",
                           self.COMMANDS[1]).stdout
            [row] = [line for line in lines(out, "compare") if line.get("metric")]
            self.assertEqual(row["verdict"], verdict)
