"""Branch records: from perf.data beside perf, and live on the model of the drivers."""

import random
import re
from collections import Counter

from analysis.input import perfgen
from listing import ListingCase
from pmcstat.reports.scripted import simple
from support import BUILD, data, model

BRANCHES = perfgen.USUAL | perfgen.BRANCH_STACK
USER, ANY, CALL_STACK = 1, 8, 1 << 11


class Branches(ListingCase):
    def rows(self, log, *args):
        return self.lines("report", log, "--by", "branch", *args)[0]

    def test_a_real_recording_reads_as_in_perf(self):
        path = data("perf/perf.data.branch-4.14")
        lines = self.perf("script", "-f", "-i", path, "-F", "brstack").stdout.splitlines()
        theirs = [[(source, target, flag == "M", int(cycles) or None)
                   for source, target, flag, cycles in re.findall(r"(\w+)/(\w+)/(.)/././(\d+)", line)
                   if (source, target) != ("0x0", "0x0")] for line in lines]
        taken = Counter(branch[:2] for sample in theirs for branch in sample)
        missed = Counter(branch[:2] for sample in theirs for branch in sample if branch[2])
        self.assertGreater(min(len(taken), 20 * len(missed)), 100)
        self.pmc("filter", path, "-o", "copy")
        for log in path, "copy":
            self.assertEqual([[tuple(b.values()) for b in s["branches"]] for s in self.samples(log)], theirs)
            self.assertEqual({(r["from"]["pc"], r["to"]["pc"]): (r["count"], r["mispredicted"]) for r in self.rows(log)},
                             {branch: (count, missed[branch]) for branch, count in taken.items()})
        self.assertEqual([(r["from"]["object"], r["to"]["object"]) for r in self.rows("copy")],
                         [(r["from"]["object"], r["to"]["object"]) for r in self.rows(path)])
        text = self.pmc("report", "--by", "branch", "-n", 3, path).stdout
        self.assertIn(f"{sum(taken.values())} taken branches in 13 samples", text)
        self.assertIn(f"{sum(missed.values())} of them mispredicted", text)

    def recording(self, order="<", kind=ANY):
        r = perfgen.Recording(perfgen.Event("cycles", type=0, sample_type=BRANCHES, branch_type=kind), order=order)
        r.map(1, 100, 0x400000, 0x1000, "/no/such/app")
        return r

    def test_both_byte_orders_and_two_processes(self):
        for order, missed, unknown in ("<", 1 | 9 << 4, 0), (">", 1 << 63 | 9 << 44, 0):
            r = self.recording(order)
            r.map(1, 101, 0x700000, 0x1000, "/no/such/app")
            r.sample(2, 100, [0x400010], branches=[(0x400020, 0x400008, missed), (0x400004, 0x400018, unknown)])
            r.sample(3, 101, [0x700010], branches=[(0x700020, 0x700008, missed), (0, 0, 0)])
            (self.dir / "in").write_bytes(r.file())
            self.assertEqual([(row["count"], row["mispredicted"], row["cycles"]) for row in self.rows("in")],
                             [(2, 2, 9), (1, None, None)])

    def test_the_margin_allows_for_loops(self):
        """A sample's records are all of one branch, so they are worth one."""
        r, rng = self.recording(), random.Random(1)
        for i in range(400):
            r.sample(2 + i, 100, [0x400010], branches=[(0x400020 + rng.randrange(2), 0x400008, 2)] * 16)
        (self.dir / "in").write_bytes(r.file())
        for row in self.rows("in"):
            self.assertAlmostEqual(row["high"] - row["low"], 2 * 1.96 * 0.5 / 400**0.5, delta=0.002)

    def test_what_has_none_says_so(self):
        r = self.recording(kind=CALL_STACK)
        r.sample(2, 100, [0x400010])
        (self.dir / "calls").write_bytes(r.file())
        for log in "calls", self.log(simple()):
            self.assertIn("record with -b", self.pmc("report", "--by", "branch", log, status=65).stderr)
        self.assertIn("no stacks", self.pmc("report", "--by", "branch", "--tree", "calls", status=64).stderr)
        for args, text in ((("record", "-b", "-e", "cpu-clock"), "has no branch records"),
                           (("record", "-e", "page-faults,lbr"), "has no branch records"),
                           (("stat", "-e", "page-faults,lbr"), "only samples have branch records")):
            done = self.pmc(*args, "true", status=None)
            self.assertNotEqual(done.returncode, 0)
            self.assertIn(text, done.stderr)
        for machine in "zen3", "graviton3":
            done = self.pmc("record", "-b", "true", env=model.environment(machine), status=None)
            self.assertIn("has no branch records for cycles", done.stderr)

    def test_live_on_the_model(self):
        for machine, args in ("skylake", ("-b", "-e", "cycles:u")), ("zen4", ("-e", "cycles,usr,lbr")):
            env = model.environment(machine)
            self.command("cp", BUILD / "tests/model/branches", "app")
            self.pmc("record", "-q", "--unwind", "fp", *args, "./app", env=env)
            (self.dir / "app").unlink()
            self.assertEqual({line.branch_sample_type for line in model.log(env)}, {0, ANY | USER})
            spinning = sum(s["stack"][-1] == "main" for s in self.samples("pmc.data"))
            self.assertGreater(spinning, 10)
            found = {(*(f"{row[end]['function']}+{row[end]['offset']}" for end in ("from", "to")), row["cycles"]):
                     (row["count"], row["mispredicted"]) for row in self.rows("pmc.data")}
            self.assertEqual(found["branch_source+1", "branch_target+0", 7], (spinning, spinning))
            self.assertEqual(found["branch_target+2", "branch_source+0", 3], (spinning, 0))
