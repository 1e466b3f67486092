"""pmc compare, on workloads with known counts."""

import csv
import json
import os
import random

from support import Case, workload

FEW, MANY = (f"{workload('faults')} {pages}" for pages in (1000, 2000))


class CompareCase(Case):
    def compare(self, *args, **options):
        return self.pmc("compare", "-e", "faults", "--warmup", 0, *args, **options)

    def rows(self, *args, **options):
        self.done = self.compare("--json", *args, **options)
        return {row["spec"]: row for row in map(json.loads, self.done.stdout.splitlines()) if "spec" in row}


class SideBySide(CompareCase):
    def test_each_outcome_has_its_status(self):
        gate = ("-r", 4, "--threshold", 20)
        self.assertIn("REGRESSION", self.compare(*gate, FEW, MANY, status=1).stdout)
        self.assertIn("decrease", self.compare(*gate, MANY, FEW).stdout)
        self.assertIn("failed with status 1", self.compare(*gate, FEW, "false", status=2).stderr)
        self.compare(*gate, FEW, "./absent", status=2)

    def test_a_daemon_leaves_figures_but_no_verdict(self):
        row = self.rows("-r", 2, "--threshold", 20, FEW, f"{FEW}; sleep 3 >&- 2>&- &", status=69)["faults"]
        self.assertEqual((row["status"], row["verdict"], row["low"]), ("incomplete", "unknown", None))
        self.assertGreater(row["mean"], 1000)

    def test_peak_memory(self):
        size = 100 << 20
        big = f"{workload('faults')} {size // os.sysconf('SC_PAGESIZE')}"
        row = self.rows("-r", 3, "--threshold", "peak-memory=10", "true", big, status=1)["peak-memory"]
        self.assertTrue(size * 0.98 <= row["mean"] <= size * 1.1, row)
        self.assertEqual((row["baseline_at_most"], row["at_most"], row["regression"]), (True, False, True))

    def test_two_peaks_too_small_to_measure_get_no_interval(self):
        row = self.rows("-r", 3, "--threshold", "peak-memory=10", "true", "true")["peak-memory"]
        self.assertEqual((row["verdict"], row["percent_low"], row["percent_high"]), ("unknown", None, None))
        self.assertIn("too small", row["reason"])
        self.assertRegex(self.compare("-r", 3, "true", "true").stdout, r"peak-memory .* no verdict\n")

    def test_it_stops_when_sure_either_way(self):
        for commands, status in (((FEW, MANY), 1), ((FEW, FEW), 0)):
            self.assertLess(self.rows("--stop-early", "--threshold", 20, *commands, status=status)["faults"]["runs"], 20)
        self.assertLess(self.rows("--stop-early", FEW, MANY)["faults"]["runs"], 20)

    def test_markdown_and_csv_keep_commands_as_text(self):
        odd = "true '`|<b>'"
        text = self.compare("-r", 2, "--markdown", "true", odd).stdout
        self.assertIn(f"- B: `` {odd} ``\n", text)
        self.assertEqual([line.count("|") for line in text.splitlines() if line.startswith("|")], [8] * 5)
        rows = csv.DictReader(self.compare("-r", 2, "--csv", "true", odd).stdout.splitlines())
        self.assertEqual([row["command"] for row in rows], [odd] * 3)

    def test_mistakes(self):
        for args, said in ((["true"], "nothing to compare"), (["true", "true", "--json"], "options first"),
                           (["--save", "x", "--threshold", 1, "true"], "needs a second command")):
            self.assertIn(said, self.compare(*args, status=64).stderr)


class Saved(CompareCase):
    def setUp(self):
        super().setUp()
        self.compare("-r", 4, "--save", "base.json", FEW)
        self.file = self.dir / "base.json"
        self.text = self.file.read_text()
        self.against = ("-r", 3, "--baseline", "base.json")

    def test_a_later_run_is_held_to_it(self):
        row = self.rows(*self.against, "--threshold", 20, MANY, status=1)["faults"]
        self.assertAlmostEqual(row["difference"], 1000, delta=50)
        self.assertEqual((row["baseline"], row["baseline_runs"], row["runs"], row["interleaved"]), (FEW, 4, 3, False))
        self.assertIn("not interleaved", self.done.stderr)

    def test_an_event_that_it_lacks_fails_the_gate(self):
        done = self.compare(*self.against, "-e", "minor-faults", "--threshold", 50, FEW, status=69)
        self.assertIn("not in the saved result", done.stderr)

    def test_it_is_not_lost(self):
        self.compare("--save", "base.json", "false", status=2)
        for option in ("--save", "-o"):
            self.assertNotEqual(self.compare(*self.against, option, "./base.json", FEW, status=None).returncode, 0)
        self.assertEqual((self.file.read_text(), os.listdir(self.dir)), (self.text, ["base.json"]))

    def test_as_an_editor_saves_it(self):
        want = self.rows(*self.against, "true")["faults"]["baseline_mean"]
        text = json.dumps({**json.loads(self.text), "note": "release 3"}, indent="\t", sort_keys=True)
        self.file.write_bytes(("\ufeff" + text.replace("\n", " \r\n")).encode())
        self.assertEqual(self.rows(*self.against, "true")["faults"]["baseline_mean"], want)

    def test_bad_ones_are_refused_before_any_run(self):
        edit = self.text.replace
        for text, said in (("", "is empty"), (self.text[:-9], "line "), ("[]", '"format"'), ("[" * 9999, "depth"),
                           (edit('"version":1', '"version":2'), '"version"'), (edit('"step"', '"stop"'), "step"),
                           (edit('"values":[', '"values":[-1,'), "event 1: "), (edit("exact", "fine"), '"status"'),
                           (edit('"elapsed"', '"faults"'), 'same "spec"'), ("\0".join(self.text), "UTF-16")):
            self.file.write_text(text)
            self.assertIn(said, self.compare(*self.against, "touch ran", status=65).stderr)
        self.assertFalse((self.dir / "ran").exists())
        self.compare("--baseline", "absent.json", "true", status=66)

    def test_random_edits_never_crash(self):
        chance = random.Random(1)
        for _ in range(25):
            at = chance.randrange(len(self.text))
            self.file.write_text(self.text[:at] + chance.choice(["", "0", "-", "e99", '"', ","]) + self.text[at + 1:])
            self.assertIn(self.compare(*self.against, "true", status=None).returncode, (0, 65))
