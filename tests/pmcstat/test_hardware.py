"""pmcstat on a real PMU driver, in the emulated guest with six counters."""

from counts import CountingCase, lines, values
from support import guest

TURNS = 100_000_000
LOOP = f"steps loop={TURNS}"
JSON = "pmcstat --json -o -"
PARANOID = "/proc/sys/kernel/perf_event_paranoid"


def group(size):
    return "-p '{" + ",".join(["instructions:u"] * size) + "}'"


EIGHT = f"{group(2)} {group(3)} {group(3)}"
PAIR = "-p '{cpu-cycles:u,instructions:u}'"
COMMANDS = {
    # Exact counts need a fixed layout; Linux 6.1 measures no cgroup until a controller is on.
    "set-up": "echo 0 >/proc/sys/kernel/randomize_va_space; "
              "echo +pids >/sys/fs/cgroup/cgroup.subtree_control",
    "short": f"{JSON} -p instructions:u steps loop=1000000",
    "long": f"{JSON} -p instructions:u steps loop=3000000",
    "eight": f"{JSON} {EIGHT} {LOOP}",
    "kept": f"{JSON} -b {EIGHT} {LOOP}",
    "table": f"pmcstat {EIGHT} steps loop=20000000",
    "oversized": f"{JSON} {group(8)} steps loop=50000000",
    "brief": f"{JSON} {group(6)} {group(6)} {group(6)} {group(6)} steps loop=1",
    "brief table": f"pmcstat {group(6)} {group(6)} {group(6)} {group(6)} steps loop=1",
    "default": "pmcstat steps loop=1000000",
    "same slices": f"pmcstat --summary {PAIR} {group(6)} steps loop=20000000",
    "other slices": "pmcstat --summary --counters 1 -p cpu-cycles:u,instructions:u steps loop=20000000",
    "compare": f"{JSON} --compare --repeat 3 -p instructions:u 'steps loop=100000' 'steps loop=101000'",
    "topdown": "pmcstat --topdown true",
    "cgroup": f"mkdir /sys/fs/cgroup/job; {JSON} --cgroup job -p instructions:u sh -c '"
              "steps loop=5000000; echo $$ >/sys/fs/cgroup/job/cgroup.procs; exec steps loop=10000000'",
    **{f"{level} {kind}": f"echo {level} >{PARANOID}; as_user '{JSON} {option} instructions "
                          "steps loop=1000000'"
       for level in (3, 2, -1) for kind, option in (("process", "-p"), ("system", "-s"))},
}


class Hardware(CountingCase):
    @classmethod
    def setUpClass(cls):
        cls.results = guest.run(COMMANDS)

    def done(self, name, status=0):
        done = self.results[name]
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def test_instructions_are_exact(self):
        [short], [long] = lines(self.done("short").stdout), lines(self.done("long").stdout)
        self.assertEqual((short["status"], short["event"]), ("exact", "instructions"))
        self.assertEqual(long["value"] - short["value"], 4_000_000)

    def test_eight_events_on_six_counters(self):
        found = lines(self.done("eight").stdout)
        truth = values(self.done("short").stdout)[0] + 2 * (TURNS - 1_000_000)
        self.assertEqual([line["group"] for line in found], [1, 1, 2, 2, 2, 3, 3, 3])
        for line in found:
            self.assertEqual(line["status"], "scaled")
            self.assertAlmostEqual(line["value"], truth, delta=truth / 100)
            self.assertTrue(0.95 * truth < line["low"] <= line["value"] <= line["high"] < 1.05 * truth)

    def test_with_b_the_groups_that_fit_keep_their_counters(self):
        found = lines(self.done("kept").stdout)
        truth = values(self.done("short").stdout)[0] + 2 * (TURNS - 1_000_000)
        self.assertEqual([(line["status"], "split" in line) for line in found],
                         [("exact", False)] * 5 + [("scaled", True)] * 3)
        for line in found[:5]:
            self.assertAlmostEqual(line["value"], truth, delta=1000)
        for line in found[5:]:
            self.assertAlmostEqual(line["value"], truth, delta=truth / 100)
            self.assertAlmostEqual(line["running_ns"] / line["enabled_ns"], 1 / 3, delta=0.1)

    def test_the_table_has_each_groups_residency(self):
        header, row = self.done("table").stderr.splitlines()
        self.assertEqual(header.count("res%"), 3)
        self.assertRegex(row, r"^( +\d+){2} +\d\d\.\d%(( +\d+){3} +\d\d\.\d%){2}$")
        self.assertEqual(len(header), len(row))

    def test_an_oversized_group_is_split(self):
        found = lines(self.done("oversized").stdout)
        self.assertEqual([line["split"] for line in found], [True] * 8)
        for line in found:
            self.assertAlmostEqual(line["value"], 1e8, delta=2e6)

    def test_a_group_that_never_ran_is_not_zero(self):
        missed = [line for line in lines(self.done("brief").stdout) if line["running_ns"] == 0]
        self.assertGreaterEqual(len(missed), 6)
        for line in missed:
            self.assertEqual((line["status"], line["value"], line["low"]), ("not-counted", None, None))
            self.assertTrue(line["reason"])
        self.assertRegex(self.done("brief table").stderr, r"( +<not counted>){6} +0\.0%")

    def test_the_default_summary(self):
        text = self.done("default").stderr
        self.assertRegex(text, r"[\d,]+ +instructions +1\.00 instructions per cycle")
        self.assertRegex(text, r"unavailable +branch-misses +\(.+\)")

    def test_a_ratio_comes_only_from_the_same_slices(self):
        self.assertRegex(self.done("same slices").stderr, r"~.* 1\.00 instructions per cycle")
        self.assertNotIn("per cycle", self.done("other slices").stderr)

    def test_a_comparison_of_exact_counts(self):
        line = lines(self.done("compare").stdout, "compare")[0]
        self.assertEqual((line["verdict"], line["difference"]), ("increase", 2000))

    def test_topdown_says_which_cores_have_it(self):
        self.assertRegex(self.results["topdown"].stderr, "ERROR: .*Intel.*AMD")

    def test_a_cgroup(self):
        self.assertNear(values(self.done("cgroup").stdout)[0], 20_000_000, 1_000_000)

    def test_paranoid_levels(self):
        for name in ("3 process", "3 system", "2 system"):
            self.assertRegex(self.done(name, 71).stderr, f"perf_event_paranoid is {name[0]}")
        for name, scope in (("2 process", "user"), ("-1 process", "all"), ("-1 system", "all")):
            [line] = lines(self.done(name).stdout)
            self.assertEqual(line["scope"], scope)
            self.assertGreater(line["value"], 2_000_000)
