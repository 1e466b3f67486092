"""Every report gives the true shares: of events where periods differ, and of waits by thread."""

import os
import re
from collections import Counter

from scripted import MS, OFF_CPU, ReportCase, begun, read_callgraph, read_folded
from support import need, workload

BURST = workload("burst")
NAMES = "fault_burst", "fault_slowly"


def collapse(graph):
    """Folds -G's output by the rules of stackcollapse-pmc.pl: one word is the name."""
    rows = [(len(blanks), int(count), name)
            for blanks, count, name in re.findall(r"^( *)[\d.]+%  \[(\d+)\]\s*(\S+)", graph, re.M)]
    stacks, path = Counter(), []
    for (depth, count, name), (next_depth, *_) in zip(rows, [*rows[1:], (0,)]):
        path[depth:] = [name]
        if next_depth <= depth:
            stacks[";".join(reversed(path))] += count
    return stacks


def sums(pattern, text):
    """Adds up the group `n' of each match by its group `name'."""
    total = Counter()
    for found in re.finditer(pattern, text, re.M):
        total[found["name"]] += float(found.groupdict().get("n", "1").replace(",", ""))
    return total


class Periods(ReportCase):
    def amounts(self, log):
        """What each report gives each function: amounts of events, and then mere shares."""
        need("gprof", "callgrind_annotate", "go")
        self.report(log, "--folded", "folded", "-G", "graph", "-F", "tree", "-g", "-m", "leaves", "-a", "chains",
                    "--pprof", "pprof", "--flamegraph", "flame.svg")
        gmon, = self.dir.glob("*/burst.gmon")
        flat = self.command("gprof", "-bp", BURST, gmon).stdout
        self.assertIn("counts as 1 events", flat)
        pprof = self.command("go", "tool", "pprof", "-top", "-symbolize=none", "pprof",
                             env={**os.environ, "HOME": str(self.dir)}).stdout
        tree = self.command("callgrind_annotate", "--auto=no", "--show-percs=no", "tree").stdout
        return {
            "--folded": sums(r";(?P<name>\w+) (?P<n>\d+)$", self.text("folded")),
            "-F": sums(r"^ *(?P<n>[\d,]+) +\S*:(?P<name>\w+)", tree),
            "-g": sums(r"^ *[\d.]+ +[\d.]+ +(?P<n>[\d.]+) .* (?P<name>\w+)$", flat),
            "--pprof": sums(r"^ *(?P<n>\d+) .*% +(?P<name>\w+)$", pprof),
            "svg": sums(r"<title>(?P<name>\w+) \(.*?, (?P<n>\d+) events", self.text("flame.svg")),
        }, {
            "-G": sums(r"^[\d.]+%  \[(?P<n>\d+)\] +(?P<name>\w+)", self.text("graph")),
            "-T": sums(r"^ *(?P<n>[\d.]+) burst +(?P<name>\w+)", self.report(log, "-T")),
            "-m": sums(r"^\w+ (?P<name>\w+)", self.text("leaves")),
            "-a": sums(r"(?:\A|^--\n)\w+ (?P<name>\w+)", self.text("chains")),
        }

    def check(self, log):
        """The kernel's period is some hundreds of faults, and a few are misplaced at each change of pace."""
        amounts, shares = self.amounts(log)
        for report, found in amounts.items():
            with self.subTest(report):
                self.assertAlmostEqual(found["fault_burst"], 60000, delta=2400)
                self.assertAlmostEqual(found["fault_slowly"], 20000, delta=2400)
                self.assertEqual([found[name] for name in NAMES], [amounts["--folded"][name] for name in NAMES])
        for report, found in shares.items():
            with self.subTest(report):
                self.assertAlmostEqual(found["fault_burst"] / sum(found[name] for name in NAMES), 0.75, delta=0.03)
        self.assertRegex(self.text("graph"), rf"\A@ page-faults\S* \[{shares['-G'].total():.0f} samples\]")
        self.assertIn(f"# {shares['-G'].total():.0f} samples: ", self.text("graph"))
        self.assertRegex(self.text("graph"), r"events, so each sample counts in proportion to its period: (79|80|81)\d{3} in all")

    def test_a_burst_of_faults_has_its_true_share(self):
        self.pmcstat("-P", "page-faults:u", "-O", "log", BURST, 80000)
        self.check("log")
        self.assertNotIn("the kernel counted", self.text("graph"))

    def test_periods_add_up_to_the_count_or_the_report_says_so(self):
        """In short threads the kernel's periods can come to a tenth of the truth, or twice it."""
        for threads, rounds, pages in (1, 200, 50), (4, 50, 50), (4, 1, 2500):
            self.pmcstat("-P", "page-faults:u", "-G", "graph", workload("faults"), "-t", threads, "-n", rounds, pages)
            graph = self.text("graph")
            total = int(re.search(r"its period: (\d+) in all", graph)[1])
            if said := re.search(r"stand for (\d+) events, but the kernel counted (\d+)", graph):
                self.assertEqual(int(said[1]), total)
                self.assertIn(int(said[2]) - 10000, range(1000))
            else:
                longest = int(re.search(r"varied from \d+ to (\d+)", graph)[1])
                self.assertAlmostEqual(total, 10000, delta=1300 + 2 * longest)

    def test_and_so_it_has_in_a_perf_data(self):
        need("perf")
        done = self.command("perf", "record", "-q", "-N", "--no-bpf-event", "-e", "page-faults:u", "-F", 1000, "-g",
                            "-o", "log", BURST, 80000, status=None, env={**os.environ, "HOME": str(self.dir)})
        if done.returncode != 0:
            self.skipTest("perf may not record here")
        self.check("log")

    def test_counters_of_one_event_share_a_unit(self):
        log = begun(name="faults", unit="", period=0)
        second = log.event(name="faults", unit="", period=0)
        log.samples(1, "main quick", weight=300)
        log.samples(4, "main slow", weight=25, event=second)
        self.assertEqual(self.folded(log), {"app;main;quick": 300, "app;main;slow": 100})
        self.assertEqual([heading for heading, _ in read_callgraph(self.report(log, "-G", "-"))],
                         ["@ faults [1 samples]", "@ faults [4 samples]"])

    def test_equal_or_unknown_periods_are_counted_as_samples(self):
        for weights in (7, 7), (0, 0), (0, 7):
            log = begun(name="faults", unit="", period=0)
            log.samples(1, "quick", weight=weights[0])
            log.samples(4, "slow", weight=weights[1])
            self.assertEqual(self.folded(log), {"app;quick": 1, "app;slow": 4})

    def test_unequal_times_are_in_microseconds(self):
        log = begun(period=0)
        log.samples(1, "quick", weight=3 * MS)
        log.samples(4, "slow", weight=MS // 4)
        self.assertEqual(self.folded(log), {"app;quick": 3000, "app;slow": 1000})
        graph = self.pmcstat("-R", self.log(log), "-G", "-").stdout
        self.assertIn("@ cpu-clock [5 samples]", graph)
        self.assertEqual(collapse(graph), {"quick": 4, "slow": 1})
        self.assertIn("counts each mean period as a sample", graph)

    def test_gprof_gets_large_counts_in_a_larger_unit(self):
        need("nm", "gprof")
        log = begun(name="cycles", unit="", period=0)
        for name, weight in zip(NAMES, (3 * 10**10, 10**10)):
            start = int(re.search(rf"(\w+) t {name}", self.command("nm", BURST).stdout)[1], 16)
            log.addresses[None, "/no/such/burst"] = start
            log.samples(1, [(None, "/no/such/burst")], weight=weight)
        self.assertNotIn("clipped", self.pmcstat("-R", self.log(log), "-g").stderr)
        flat = self.command("gprof", "-bp", BURST, "cycles/burst.gmon").stdout
        self.assertRegex(flat, r"(?s)counts as 1 1e4 events.* 3000000\.00 +fault_burst.* 1000000\.00 +fault_slowly")


class Names(ReportCase):
    def test_a_call_graphs_names_are_one_word(self):
        log = begun()
        log.samples(2, ["main", "(anonymous namespace)::one", "std::map<int, std::vector<unsigned long> >::at"])
        log.samples(1, ["main", "(anonymous namespace)::two", "operator new"])
        self.assertEqual(collapse(self.report(log, "-G", "-")), {
            "main;(anonymous_namespace)::one;std::map<int,std::vector<unsigned_long>>::at": 2,
            "main;(anonymous_namespace)::two;operator_new": 1})


class WaitsWithoutStacks(ReportCase):
    def waits(self, first_tid=10):
        log = begun(name="off-cpu", flags=OFF_CPU)
        for i in range(5):
            log.task("app", tid=first_tid + i)
            log.samples(1, [], tid=first_tid + i, weight=(i + 1) * MS)
        return log

    def test_each_report_gives_them_by_thread(self):
        log = self.log(self.waits())
        want = {f"[thread app {10 + i}]": 1000 * (i + 1) for i in range(5)}
        self.assertEqual(self.folded(log), {f"app;{name};[off-cpu]": n for name, n in want.items()})
        self.assertEqual(collapse(self.report(log, "-G", "-")),
                         {name.replace(" ", "_") + ";[off-cpu]": n for name, n in want.items()})
        for option, file in ("-F", "tree"), ("-a", "chains"), ("--flamegraph", "flame.svg"), ("--flamegraph", "page.html"):
            self.report(log, option, file)
            self.assertEqual(set(re.findall(r"\[thread app \d+\]", self.text(file))), set(want), option)
        self.assertIn("[thread app 14]:33.3", self.report(log, "-T"))

    def test_a_baselines_threads_are_matched_by_name(self):
        self.report(self.waits(), "--baseline", self.log(self.waits(20), "old"), "--flamegraph", "flame.svg")
        self.assertRegex(self.text("flame.svg"), r"<title>\[thread app\] \(5 samples, 100.00%, (.*); baseline \1\)")

    def test_five_threads_without_privilege(self):
        done = self.pmcstat("--off-cpu", "--folded", "-", workload("faults"), "-t", 4, "-s", 20, 1, user=True)
        if "by thread" not in done.stderr:
            self.skipTest("any user may sample the kernel here")
        waits = [stack for stack in read_folded(done.stdout) if stack.endswith(";[off-cpu]")]
        self.assertEqual(len({re.search(r" (\d+)\];\[off-cpu\]$", stack)[1] for stack in waits}), 5, done.stdout)
