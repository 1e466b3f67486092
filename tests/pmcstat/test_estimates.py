"""Events that take turns, by --counters and on watchpoints."""

import csv
import io
import itertools
import platform
import unittest

from counts import FAULTS, STEPS, CountingCase, need_user

STEADY = [FAULTS, "-n", 1000, 100]
TRUTH = 100_000
# Of 12 independent 95% intervals, fewer than 7 hold the truth once in 90,000 times.
RUNS, HELD_MIN = 12, 7


def assert_intervals_hold(case, measure, truth):
    """Takes one line from each call of measure(). Under load, some have no interval."""
    tries = (measure() for _ in range(10 * RUNS))
    found = list(itertools.islice((line for line in tries if line["low"] is not None), RUNS))
    case.assertEqual(len(found), RUNS)
    case.assertGreaterEqual(sum(line["low"] <= truth <= line["high"] for line in found),
                            HELD_MIN, (truth, found))


class Turns(CountingCase):
    def test_estimates_have_bounds(self):
        need_user()
        found = self.totals("--counters", 2, "-p", "{faults,minor-faults},{faults:u,faults:u}",
                            *STEADY, user=True)
        for line in found:
            self.assertEqual(line["status"], "scaled")
            self.assertLess(line["running_ns"], line["enabled_ns"])
            self.assertTrue(line["raw"] <= line["low"] < line["value"] < line["high"], line)
        # A turn can end in the midst of one fault.
        self.assertAlmostEqual(found[2]["value"], found[3]["value"], delta=TRUTH / 1000)

    def test_intervals_hold_the_truth(self):
        command = [FAULTS, "-n", 200, 100]
        truth = self.totals("-p", "faults", *command)[0]["value"]
        assert_intervals_hold(
            self, lambda: self.totals("--counters", 1, "-p", "faults,faults", *command)[0], truth)

    def test_each_output_marks_them(self):
        args = ["-q", "--counters", 1, "-o", "-", "-p", "faults,minor-faults", *STEADY]
        self.assertRegex(self.pmcstat("--summary", *args).stdout,
                         r"~[\d,]+ +faults .*\([\d,]+ to [\d,]+; measured \d+\.\d%\)")
        self.assertRegex(self.pmcstat("-w", 600, *args).stdout,
                         r"^# +p/faults +res% +p/minor-faults +res%\n( +\d+ +\d+\.\d%){2}\n$")
        row = next(csv.DictReader(io.StringIO(self.pmcstat("--csv", *args).stdout)))
        self.assertTrue(int(row["low"]) < int(row["value"]) < int(row["high"]), row)

    def test_a_group_too_large_is_split_and_says_so(self):
        args = ["--counters", 1, "-p", "{faults,minor-faults}", *STEADY]
        self.assertEqual([line["split"] for line in self.totals(*args)], [True, True])
        self.assertIn("group split", self.pmcstat("--summary", *args).stderr)

    def test_events_that_fit_stay_exact(self):
        found = self.totals("--counters", 2, "-p", "faults,minor-faults", FAULTS, 1000)
        self.assertEqual({line["status"] for line in found}, {"exact"})

    def test_a_comparison_allows_for_the_estimates_error(self):
        exact, rough = (self.totals("--compare", "--repeat", 3, "--warmup", 0, "--counters", n,
                                    "-p", "faults,minor-faults", line, line, kind="compare")[0]
                        for n, line in ((2, f"{FAULTS} 100"), (1, f"{FAULTS} -n 400 100")))
        self.assertEqual((exact["status"], rough["status"]), ("exact", "scaled"))
        self.assertGreater(rough["high"] - rough["low"], exact["high"] - exact["low"])


class KeptCounters(CountingCase):
    """-b, on six counters."""

    def groups(self, *sizes, options=("-b",)):
        events = ",".join("{" + ",".join(["faults"] * size) + "}" for size in sizes)
        return self.totals(*options, "--counters", 6, "-p", events, FAULTS, "-n", 300, 100)

    def test_groups_that_fit_are_exact_and_the_rest_share_what_is_left(self):
        found = self.groups(2, 3, 3)
        self.assertEqual([(line["group"], line["status"], "split" in line) for line in found],
                         [(1, "exact", False)] * 2 + [(2, "exact", False)] * 3
                         + [(3, "scaled", True)] * 3)
        for line in found[:5]:
            self.assertNear(line["value"], 30_000)
        # One at a time, so no fault is seen twice.
        self.assertLessEqual(sum(line["raw"] for line in found[5:]), found[0]["value"])

    def test_a_later_group_may_fit_where_an_earlier_did_not(self):
        self.assertEqual([line["status"] for line in self.groups(3, 4, 2)],
                         ["exact"] * 3 + ["scaled"] * 4 + ["exact"] * 2)

    def test_all_take_turns_if_nothing_is_left_or_without_it(self):
        for found in self.groups(3, 3, 2), self.groups(2, 3, 3, options=()):
            self.assertEqual({(line["status"], "split" in line) for line in found}, {("scaled", False)})


class Watchpoints(CountingCase):
    def watched(self, count, times, form="{}", first=0):
        if platform.machine() != "x86_64":
            raise unittest.SkipTest("the number of watchpoints is known only on x86")
        need_user()
        events = ",".join(f"mem:{0x10000000 + 8 * i:#x}/8:w" for i in range(first, first + count))
        return self.totals("-p", form.format(events), STEPS, f"store={times}", user=True)

    def test_four_are_exact(self):
        self.assertEqual([(line["status"], line["value"]) for line in self.watched(4, 500)],
                         [("exact", 500)] * 4)

    def test_a_fifth_takes_turns(self):
        self.assertEqual([line["status"] for line in self.watched(5, 2000, "{{{}}}")],
                         ["scaled"] * 5)
        assert_intervals_hold(self, lambda: self.watched(5, 2000)[0], 2000)

    def test_unequal_turns_give_a_warning_and_no_interval(self):
        for line in self.watched(5, 10000, first=5)[:3]:
            self.assertEqual((line["status"], line["low"]), ("scaled", None))
            self.assertIn("may be far off", line["reason"])
