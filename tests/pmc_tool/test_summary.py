"""pmc summary."""

from listing import ListingCase
from pmcstat.reports.scripted import FLAWS, MS, Log, flawed, hostile


def build():
    """Of the clock's 100 samples, cc has 60 in three processes. Faults weigh unequally."""
    log = Log()
    clock, faults = log.event(), log.event("page-faults", unit="", period=0)
    for pid, (name, count) in enumerate([("cc", 20)] * 3 + [("ld", 25), ("as", 5), ("make", 4), ("sh", 3),
                                                            ("rm", 2), ("mv", 1)], 10):
        log.task(name, pid)
        log.samples(count, "main", clock, pid)
    log.samples(9, "main", faults, 10, weight=10)
    log.samples(1, "main", faults, 13, weight=910)
    return log


class Summary(ListingCase):
    def test_programs_by_weight_for_each_event(self):
        rows, _ = self.lines("summary", build(), "-k", "2")
        self.assertEqual([[row[key] for key in ("event", "name", "processes", "pid", "samples", "weight", "share")]
                          for row in rows],
                         [["cpu-clock", "cc", 3, None, 60, 60 * MS, 0.6], ["cpu-clock", "ld", 1, 13, 25, 25 * MS, 0.25],
                          ["page-faults", "ld", 1, 13, 1, 910, 0.91], ["page-faults", "cc", 1, 10, 9, 90, 0.09]])
        self.assertAlmostEqual(rows[0]["low"], 0.5, delta=0.01)
        self.assertAlmostEqual(rows[0]["high"], 0.69, delta=0.01)
        self.assertEqual(len(self.lines("summary", "log")[0]), 9)

    def test_text_sums_what_it_leaves_out(self):
        text = self.pmc("summary", self.log(build())).stdout
        self.assertRegex(text, r"60.0% +±9.8 +60 +60.000 ms +cc +3 processes\n")
        self.assertRegex(text, r"3.0% +±\S+ +3 +3.000 ms +\(2 more\)\n")
        self.assertRegex(self.pmc("summary", "-f", "log").stdout, r"1.000 ms +mv +18\n")
        self.pmc("summary", "-f", "-k", "2", "log", status=64)

    def test_filters(self):
        rows, _ = self.lines("summary", build(), "--event", "cpu-clock", "--process", "^(as|make|mv)$")
        self.assertEqual([(row["name"], row["share"]) for row in rows], [("as", 0.5), ("make", 0.4), ("mv", 0.1)])

    def test_flaws_are_stated(self):
        text = self.pmc("summary", self.log(flawed())).stdout
        for flaw in FLAWS:
            self.assertIn(flaw, text)

    def test_users_text_stays_text(self):
        self.assertEqual(len(self.lines("summary", hostile())[0]), 9)
        self.assertInert(self.pmc("summary", "-f", "log").stdout)
