"""A program's regions: in its own output, and in a recording of it."""

import json
import os
import re

from support import Case, need, workload

MARKED = workload("marked")


def rows(text):
    return {line["name"]: line for line in map(json.loads, text.splitlines())
            if line["type"] == "region" and line["tid"] is None}


class OwnOutput(Case):
    def test_one_long_visit_shows(self):
        slow = rows(self.command(MARKED, 1).stdout)["rare-stall"]
        self.assertEqual(slow["calls"], 200)
        self.assertTrue(0 < slow["min_ns"] <= slow["median_ns"] <= slow["p99_ns"] <= slow["max_ns"])
        self.assertTrue(slow["median_ns"] < 49e6 < slow["max_ns"] <= slow["wall_ns"])

    def test_the_table(self):
        self.assertRegex(self.command(MARKED, 3, "in", "table").stdout,
                         r"wall/ms +min/us +median/us +p99/us +max/us +page-faults.*\n.*\n  in +6( +\d+\.\d{3}){5} ")

    def test_names_stay_text(self):
        name = '"\\<\n\x1bé'
        found = rows(self.command(MARKED, 1, name.encode() + b"\xff\xed\xa0\x80").stdout)
        self.assertIn(["outer", name + r"\xff\xed\xa0\x80"], [row["path"] for row in found.values()])

    def test_a_variable_left_by_a_recorder_that_has_gone(self):
        for value in ("", "junk", f"{os.getpid()}:0:1"):
            done = self.command(MARKED, 2, env={**os.environ, "PMC_REGION_RINGS": value})
            self.assertEqual(rows(done.stdout)["each-visit"]["calls"], 4)


class Recorded(Case):
    def record(self, *args):
        """What the recorder said. In self.log, each mark holds its name."""
        need("zstd")
        said = self.pmc("record", "-o", "log.pmc", *args, user=True).stderr
        self.log = self.command("zstd", "-dcf", "log.pmc", text=False).stdout
        return said

    def test_a_grandchild_s_region_selects_its_samples(self):
        self.record("sh", "-c", '"$0" 1; true', MARKED)
        self.assertIn("spin_outside", self.pmc("report", "log.pmc").stdout)
        inside = self.pmc("report", "--region", "rare-stall", "log.pmc").stdout
        self.assertIn("spin_inside", inside)
        self.assertNotIn("spin_outside", inside)

    def test_a_region_s_metrics(self):
        self.record("-e", "cpu-clock", "-c", 250_000, "--no-call-graph", MARKED, 1)

        def figures(*args):
            lines = self.pmc("report", "--json", "-M", "ms=cpu-clock/1e6", *args, "log.pmc").stdout.splitlines()
            return {row["name"]: row.get("metrics", [row])[0]["value"] for row in map(json.loads, lines) if "name" in row}

        whole, inside = figures(), figures("--region", "rare-stall")
        self.assertNotIn("spin_outside", inside)
        self.assertEqual(inside["spin_inside"], whole["spin_inside"])
        self.assertTrue(0 < inside["spin_inside"] <= inside["ms"] <= whole["ms"] - whole["spin_outside"] + 1e-6, (inside, whole))

    def test_every_visit_of_threads_and_children(self):
        said = self.record(MARKED, 1000)
        self.assertEqual(self.log.count(b"each-visit"), 3 * 1000 * 2)
        self.assertNotIn("visits to regions", said)

    def test_children_that_are_not_followed(self):
        self.record("--no-inherit", MARKED, 1000)
        self.assertEqual(self.log.count(b"each-visit"), 2 * 1000 * 2)

    def test_each_visit_is_recorded_or_counted(self):
        name = "x" * 1000
        said = self.record(MARKED, 1000, "x", "flood")
        pattern = r"visits to regions that were not recorded: (\d+)"
        lost = int(re.search(pattern, said)[1])
        marks = self.log.count(name.encode())
        # A ring that is still full loses "rare-stall" too.
        slow_lost = 200 - self.log.count(b"rare-stall") // 2
        self.assertEqual(marks / 2 + lost - slow_lost, 3000)
        later = self.pmc("report", "log.pmc")
        self.assertEqual(int(re.search(pattern, later.stdout + later.stderr)[1]), lost)
