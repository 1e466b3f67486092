"""pmc report -M, on logs whose every sample is known and on functions whose counts are."""

import random

from hottest import HottestCase, width
from scripted import HOSTILE, LOST, MS, SAMPLE, USER, begun
from support import need_root, workload

TABLE = """\
cpu-clock: 1.00 s in 1,003 samples
page-faults: 4,510 in 451 samples
    Self  faults_per_ms         Function  Object
  100.0%           4.50  ±0.55  [all]
   49.9%        <0.0803         spin      app
   39.9%           1.00  ±0.42  sum       app
   10.0%           40.0  ±10.5  fill      app
  and 2 with too few samples for a figure
"""


def mixed(period=10):
    log = begun()
    faults = log.event("page-faults", "", period)
    for stack, milliseconds, samples in (("main fill", 100, 400), ("main sum", 400, 40), ("main spin", 500, 0),
                                         ("main blip", 3, 1), ("main", 0, 10)):
        log.samples(milliseconds, stack)
        log.samples(samples, stack, event=faults, weight=period)
    return log


class MetricsCase(HottestCase):
    def figures(self, *args):
        """Each row's first metric, by name. That of all the samples is under None."""
        return {None if row["type"] == "metric" else row["name"]: row.get("metrics", [row])[0]
                for row in self.rows("report", *args)}

    def assertHolds(self, figure, truth):
        self.assertTrue(figure["low"] <= truth <= figure["high"], (figure, truth))


class Known(MetricsCase):
    def test_text(self):
        self.log(mixed())
        self.assertEqual(self.text("report", "-q", "-M", "faults_per_ms"), TABLE)
        self.assertIn("fewer than 20 samples", self.text("report", "-M", "faults_per_ms"))
        for columns in 40, 60:
            self.assertLessEqual(max(map(width, self.text("report", "-M", "faults_per_ms", columns=columns).splitlines())), columns)

    def test_figures_on_few_samples_are_withheld(self):
        self.log(mixed())
        found = self.figures("-M", "faults_per_ms")
        self.assertEqual({name: (f["status"], f["value"] and round(f["value"], 3)) for name, f in found.items()}, {
            None: ("sampled", 4.497), "fill": ("sampled", 40), "sum": ("sampled", 1), "spin": ("withheld", None),
            "blip": ("withheld", None), "main": ("withheld", None)})
        # No sample where one stands for 10 faults: under 37 faults, in about 500 ms.
        self.assertAlmostEqual(found["spin"]["high"], 0.078, delta=0.005)

    def test_an_event_recorded_in_full_needs_no_number_of_samples(self):
        self.log(mixed(period=1))
        self.assertEqual(self.figures("-M", "faults_per_ms")["spin"]["value"], 0)
        blip = self.figures("-M", "twice=2*page-faults")["blip"]
        self.assertEqual((blip["status"], blip["value"], blip["low"], blip["high"]), ("exact", 2, 2, 2))

    def test_one_heavy_sample_among_light_ones_is_too_few(self):
        log = mixed()
        log.samples(1, "main sum", event=2, weight=10_000)
        self.log(log)
        self.assertEqual(self.figures("-M", "faults_per_ms")["sum"]["status"], "withheld")

    def test_totals_rows_and_limits(self):
        self.log(mixed())
        total = self.figures("-M", "faults_per_ms", "--sort", "total")
        self.assertEqual(total["main"], {key: value for key, value in total[None].items() if key != "type"})
        self.assertEqual(list(self.figures("-M", "faults_per_ms", "-n", "2")), [None, "spin", "sum"])
        self.assertEqual(list(self.figures("-M", "faults_per_ms", "--min", "45")), [None, "spin"])
        self.assertEqual(list(self.figures("-M", "faults_per_ms", "--by", "process")), [None, "app"])

    def test_intervals_hold_the_truth(self):
        """Each of 200 functions is sampled by chance, from 2 faults in each millisecond."""
        chance, log = random.Random(1), begun()
        faults = log.event("page-faults", "", 4)
        for i in range(200):
            for event, weight, mean in (1, MS, 80), (faults, 4, 40):
                log.samples(sum(chance.random() < 0.02 for _ in range(50 * mean)), f"f{i}", event=event, weight=weight)
        self.log(log)
        held = [f["low"] <= 2 <= f["high"] for f in self.figures("-M", "faults_per_ms").values()]
        self.assertGreaterEqual(sum(held), 0.95 * len(held))

    def test_lost_samples_leave_no_interval(self):
        log = mixed()
        log.record(LOST, 0, 100)
        self.log(log)
        fill = self.figures("-M", "faults_per_ms")["fill"]
        self.assertEqual((fill["status"], fill["value"], fill["low"]), ("incomplete", 40, None))
        self.assertRegex(self.text("report", "-M", "faults_per_ms"), r"(?s)40.0 +±\? +fill.*samples were lost")

    def test_many_lost_samples_leave_no_figure(self):
        log = mixed()
        log.record(LOST, 0, 1000)
        self.log(log)
        self.assertEqual({(f["status"], f["value"], f["high"]) for f in self.figures("-M", "faults_per_ms").values()},
                         {("withheld", None, None)})
        done = self.pmc("report", "-M", "faults_per_ms")
        self.assertIn("withheld, as over a tenth of the samples were lost", done.stdout)
        self.assertIn("--unwind fp", done.stderr)

    def misplace(self, faults):
        """Adds samples of faults in no known code, and enough of the clock to make them under 1% of all."""
        log = mixed()
        log.samples(11_000, "main spin")
        for _ in range(faults):
            log.record(SAMPLE, 10, USER, 0x10, pid=10, tid=10, cpu=0, event=2)
        self.log(log)

    def test_samples_in_no_known_code_leave_rows_no_interval(self):
        self.misplace(20)
        found = self.figures("-M", "faults_per_ms")
        self.assertEqual((found[None]["status"], found["fill"]["status"]), ("sampled", "incomplete"))

    def test_much_of_an_event_in_no_known_code_leaves_rows_no_figure(self):
        self.misplace(100)
        found = self.figures("-M", "faults_per_ms")
        self.assertEqual((found[None]["status"], found["fill"]["status"], found["fill"]["value"]), ("sampled", "withheld", None))
        text = self.text("report", "-M", "faults_per_ms")
        self.assertIn("withheld, as over a tenth of an event is in no known code", text)
        self.assertNotIn("few", text)
        self.assertEqual(self.figures("-M", "faults_per_ms", "--by", "process")["app"]["status"], "sampled")
        self.assertEqual(self.figures("-M", "ms=cpu-clock/1e6")["fill"]["status"], "sampled")

    def test_counts_read_at_a_leaders_samples_leave_no_interval(self):
        log = begun()
        log.samples(30, "f")
        log.samples(30, "f", event=log.event("page-faults", "", 0), weight=5)
        self.log(log)
        self.assertIn("read at another's samples", self.figures("-M", "faults_per_ms")["f"]["reason"])

    def test_what_cannot_be_given_says_why(self):
        self.log(mixed())
        for args, status, words in (
                (["-M", "ipc"], 65, "record with -e '{instructions,cpu-cycles}'"),
                (["-M", "x=minor-faults/cpu-clock"], 65, "needs minor-faults, which was not sampled"),
                (["-M", "cpus_utilized"], 65, "only a whole run"), (["-M", "x=2"], 65, "depends on no event"),
                (["-M", "x=page-faults/"], 64, "column"), (["-M", "nonesuch"], 64, "nonesuch"),
                (["-M", "ipc", "--tree"], 64, "--sort total"), (["-M", "ipc", "-e", "faults"], 64, "its own events")):
            with self.subTest(args):
                self.assertIn(words, self.refused("report", *args, status=status))
        done = self.pmc("report", "-M", "ipc", "-M", "faults_per_ms")
        self.assertIn("ipc needs instructions", done.stderr)
        self.assertIn("40.0", done.stdout)
        self.assertIn("this machine's CPU", self.pmc("report", "-M", "x=cpu-clock/#num_cpus").stderr)

    def test_an_event_that_was_sampled_twice_is_not_guessed(self):
        log = mixed()
        log.samples(30, "main", event=log.event("page-faults", "", 20), weight=20)
        self.assertIn("sampled in 2 ways", self.refused("report", "-M", "faults_per_ms", self.log(log), status=65))

    def test_recordings_add_up(self):
        args = "-M", "faults_per_ms", self.log(mixed(), "a"), self.log(mixed(20), "b")
        self.assertAlmostEqual(self.figures(*args)["fill"]["value"], 60)
        self.assertIn("only if each has the same events", self.pmc("report", *args).stderr)

    def test_names_stay_text(self):
        log = begun()
        for name in HOSTILE:
            log.samples(20, [name])
        self.log(log)
        text = self.text("report", "-M", "ms=cpu-clock/1e6")
        for shown in HOSTILE.values():
            self.assertIn(shown, text)


class Live(MetricsCase):
    def test_writes_for_each_fault(self):
        self.pmc("record", "-e", "{page-faults:u,mem:0x10000000/8:w}", "-c", "7", "--no-call-graph", workload("ratios"), 10, 1,
                 user=True)
        found = self.figures("-M", "writes=mem:0x10000000@8:w / page-faults:u")
        self.assertHolds(found["dense"], 1)
        self.assertHolds(found["sparse"], 3)
        self.assertAlmostEqual(found["sparse"]["value"], 3, delta=0.3)
        self.assertEqual(found.get("rare", {}).get("status", "withheld"), "withheld")

    def test_faults_for_each_millisecond(self):
        need_root("to sample the time that faults take in the kernel")
        done = self.pmc("record", "-q", "-e", "{task-clock,page-faults}", workload("ratios"), 40, 30_000)
        times = {name: int(ns) for name, ns in map(str.split, done.stdout.splitlines())}
        found = self.figures("-M", "faults_per_ms", "--sort", "total")
        self.assertHolds(found["sparse"], 4000 * MS / times["sparse"])
        self.assertGreater(found["dense"]["low"], found["sparse"]["high"])
