"""--doctor --verify and --doctor --json on this machine, with its PMU if it has one."""

import re

from counts import STEPS, lines, need_user
from verification import HARDWARE, SOFTWARE, VERIFY, VerificationCase


class ThisMachine(VerificationCase):
    def has_pmu(self):
        features = lines(self.pmcstat("--doctor", "--json").stdout, "feature")
        return {line["feature"]: line["works"] for line in features}["Hardware counters"]

    def need_pmu(self):
        if not self.has_pmu():
            self.skipTest("this machine has no PMU")

    def test_software_events_are_right_and_what_is_absent_is_no_pass(self):
        need_user()
        found = self.verdicts(self.pmcstat(*VERIFY, user=True, status=None))
        self.assertLessEqual(SOFTWARE, found["ok"])
        if not self.has_pmu():
            self.assertEqual({event for _, event in found["ok"]} - {"task-clock"}, {"page-faults:u", "cpu-clock:u"})

    def test_the_table(self):
        self.pmcstat("--doctor", "--verify", "-o", "report")
        text = (self.dir / "report").read_text()
        self.assertRegex(text, r"check +event +expected +measured +verdict\n +count +page-faults:u +8192 +8\d+ +ok\n")
        passed, skipped = len(re.findall(r"\d +ok$", text, re.M)), text.count("  not checked: ")
        self.assertTrue(text.endswith(f"\n{passed} ok, 0 mismatched, {skipped} not checked.\n"), text)

    def test_the_doctors_json_says_what_its_text_does(self):
        text, objects = self.pmcstat("--doctor").stdout, self.pmcstat("--doctor", "--json").stdout
        features = lines(objects, "feature")
        self.assertEqual(len(features), len(re.findall(r"^(yes|no )  ", text, re.M)))
        for line in features:
            self.assertIn(f"{'yes' if line['works'] else 'no '}  {line['feature']}", text)
            self.assertIn(line.get("remedy", ""), text)
        [machine] = lines(objects, "machine")
        self.assertIn("Linux {kernel} on {architecture}, user {uid}, perf_event_paranoid {paranoid}\n"
                      .format(**machine), text)
        self.assertEqual(lines(objects, "check"), [])

    def test_the_pmu_is_right(self):
        self.need_pmu()
        self.assertLessEqual(HARDWARE, self.verdicts(self.pmcstat(*VERIFY, status=None))["ok"])

    def test_the_pmu_counts_a_command(self):
        self.need_pmu()
        turns = 500_000_000
        [alone] = self.totals("-p", "instructions:u", STEPS, f"loop={turns}")
        self.assertEqual(alone["status"], "exact")
        self.assertAlmostEqual(alone["value"], 2 * turns, delta=2 * turns / 100)
        for line in self.totals("-p", ",".join(["instructions:u"] * 24), STEPS, f"loop={4 * turns}"):
            self.assertEqual(line["status"], "scaled")
            self.assertAlmostEqual(line["value"], 8 * turns, delta=8 * turns / 10)
