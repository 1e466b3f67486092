"""pmc diff. tests/analysis/view/test_sampling_error.c has its rates of error."""

from hottest import HottestCase, key, namesakes, width
from scripted import MS, OFF_CPU, TRACE, begun, hostile

LIBRARY_WORK = ("work", "/no/such/libwork.so")
CHANGED = """\
cpu-clock: 800 ms in 800 samples before, 1.11 s in 1,110 samples after
The whole: +310 ms (+39%), beyond noise

Changed: 1
   Change     Noise      %  Before   After  Function  Object
  +300 ms  ±78.7 ms  +100%  300 ms  600 ms  work      libwork.so

Within noise: 2
"""


def profile(own=300, library=300, other=200, period=MS, **event):
    log = begun(period=period, **event)
    for count, leaf in (own, "work"), (library, LIBRARY_WORK), (other, "other"):
        log.samples(count, ["main", leaf], weight=period)
    return log


def verdicts(rows):
    return {key(row): row["verdict"] for row in rows if row["verdict"] != "noise"}


class Scripted(HottestCase):
    def compare(self, before, after, *args):
        return self.rows("diff", *args, self.log(before, "old"), self.log(after))

    def test_a_change_is_under_its_own_object(self):
        rows = self.compare(profile(), profile(own=310, library=600))
        self.assertEqual(verdicts(rows), {("work", "libwork.so"): "grew"})
        self.assertEqual([rows[0]["change"], rows[0]["self"], rows[0]["baseline"]["self"]],
                         [300 * MS, 600 * MS, 300 * MS])
        self.assertEqual((self.quality["baseline"]["samples"], self.quality["samples"]), (800, 1110))
        text = self.text("diff", "old")
        self.assertTrue(text.startswith(CHANGED), text)
        self.assertIn("before: 800 samples: 0 lost", text)
        self.assertEqual(verdicts(self.rows("diff", "-i", "pmc.data", "-i", "old")), {("work", "libwork.so"): "shrank"})
        self.assertEqual([(row["name"], row["verdict"]) for row in self.rows("diff", "--by", "object", "old")],
                         [("/no/such/libwork.so", "grew"), ("/no/such/app", "noise")])
        for columns in 40, 60, 80:
            self.assertLessEqual(max(map(width, self.text("diff", "old", columns=columns).splitlines())), columns)

    def test_new_and_gone(self):
        self.compare(profile(other=0), profile(library=0))
        self.assertRegex(self.text("diff", "old"), r"Changed: 2\n.*\n.* gone .*libwork.so\n.* new .*other")

    def test_a_longer_run_changes_no_function(self):
        longer = profile(600, 600, 400)
        self.assertEqual(set(verdicts(self.compare(profile(), longer)).values()), {"with_whole"})
        self.assertRegex(self.text("diff", "old"), "Changed: none\n\nChanged only along with the whole: 3\n")
        self.assertEqual(verdicts(self.rows("diff", "--shares", "old")), {})

    def test_shares_find_a_change_in_a_shorter_run(self):
        self.assertEqual(verdicts(self.compare(profile(3000, 3000, 200), profile(), "--shares"))["other", "app"], "grew")
        self.assertRegex(self.text("diff", "--shares", "old"), r"\+21.8 pt .* 3.2% +25.0%  other")

    def test_another_rate_is_no_change(self):
        self.assertEqual(verdicts(self.compare(profile(), profile(30, 30, 20, period=10 * MS))), {})

    def test_totals(self):
        before, after = profile(), profile()
        before.samples(300, "main parse copy")
        after.samples(300, "main print copy")
        self.assertEqual(verdicts(self.compare(before, after)), {})
        self.assertEqual(verdicts(self.rows("diff", "--sort", "total", "old")),
                         {("parse", "app"): "shrank", ("print", "app"): "grew"})

    def test_waits(self):
        def waits(sleep):
            log = begun(name="off-cpu", period=0, flags=OFF_CPU)
            for i in range(20):
                log.samples(1, "main sleep", weight=sleep * MS + i * 1000)
                log.samples(1, "main read", weight=10 * MS + i * sleep * 1000)
            return log

        self.assertEqual(verdicts(self.compare(waits(10), waits(20))), {("sleep", "app"): "grew"})
        self.assertEqual(verdicts(self.compare(waits(10), waits(10))), {})

    def test_a_trace_has_no_noise(self):
        trace = {"name": "trace", "unit": "instructions", "flags": TRACE, "period": 1}
        self.assertEqual(verdicts(self.compare(profile(**trace), profile(own=301, **trace))), {("work", "app"): "grew"})

    def test_hostile_names(self):
        self.compare(hostile(), hostile())
        self.assertNotRegex(self.text("diff", "old"), "[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]")

    def test_what_cannot_be_compared(self):
        self.log(profile(name="page-faults", unit=""), "old")
        self.log(profile())
        self.assertIn("record both runs with the same event", self.refused("diff", "old", status=65))
        self.assertIn("two recordings", self.refused("diff"))
        self.assertIn("two recordings", self.refused("diff", "old", "old", "old"))
        self.assertIn("absent", self.pmc("diff", "absent", "old", status=None).stderr)
        self.assertIn("old", self.pmc("diff", "old", "-o", "old", status=None).stderr)
        self.assertEqual(len(self.rows("diff", "old", "old")), 3)


class RealPrograms(HottestCase):
    def test_only_the_real_change_is_found(self):
        """One diff in twenty may have a false alarm, so none may show in both of two."""
        for name, library in ("a", 1), ("b", 1), ("c", 1), ("d", 1), ("e", 3), ("f", 3):
            self.pmc("record", "-e", "cpu-clock:u", "-F", 4000, "-o", name, namesakes(), 100, 1, library)

        def changed(*pairs):
            return set.intersection(*({item for item in verdicts(self.rows("diff", *pair)).items()
                                       if item[1] != "with_whole"} for pair in pairs))

        self.assertEqual(changed("ab", "cd"), set())
        self.assertEqual(changed("ae", "cf"), {(("work", "libnamesakes.so"), "grew")})
