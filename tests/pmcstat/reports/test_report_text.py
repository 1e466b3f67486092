"""The reports that are text, against logs whose samples are known."""

import re

from scripted import (FLAWS, HOSTILE, MEMCPY, MS, OFF_CPU, SIMPLE, TRACE, Log, ReportCase, begun,
                      flawed, hostile, read_callgraph, read_folded, simple)
from support import data


class CallGraph(ReportCase):
    def test_layout_is_freebsds(self):
        self.assertEqual(self.report(simple(), "-q", "-G", "-"), """\
@ cpu-clock [40 samples]

75.00%  [30]       memcpy @ /no/such/libc.so.7
 66.67%  [20]        fill @ /no/such/app
  100.0%  [20]         main
 33.33%  [10]        load
  100.0%  [10]         main

15.00%  [6]        fill @ /no/such/app
 100.0%  [6]         main

10.00%  [4]        main @ /no/such/app

""")

    def test_depth_counts_the_leaf_and_is_16_by_default(self):
        log = begun()
        log.samples(1, [f"f{i}" for i in range(40)])
        path = self.log(log)
        for args, depth in ((), 16), (("-z1",), 1), (("-z", "50"), 40):
            [(_, lines)] = read_callgraph(self.report(path, *args, "-G", "-"))
            self.assertEqual(lines, [(i, 1, f"f{39 - i}") for i in range(depth)])

    def test_leaves_by_address_and_by_offset(self):
        log = begun()
        log.samples(3, "work", offset=0x10)
        log.samples(2, "work", offset=0x24)
        path = self.log(log)
        for option, leaves in (("-q", [(5, "work")]), ("-A", [(3, "0x110"), (2, "0x124")]),
                               ("-I", [(3, "work+0x10"), (2, "work+0x24")])):
            [(_, lines)] = read_callgraph(self.report(path, option, "-G", "-"))
            self.assertEqual([line[1:] for line in lines], leaves)

    def test_freebsds_logs_have_freebsds_sections(self):
        for name in "v3-amd64-forwarding", "v10-amd64-forwarding", "v10-amd64-pf":
            with self.subTest(name):
                theirs = read_callgraph(data(f"pmclog/{name}.graph.txt").read_text())
                text = self.report(data(f"pmclog/{name}.pmclog"), "-G", "-")
                self.assertIn("throttled and truncated not recorded", text)
                ours = read_callgraph(text)
                self.assertEqual(len(ours), len(theirs))
                for (heading, lines), (expected, _) in zip(ours, theirs):
                    event, count = re.fullmatch(r"@ (\S+) \[(\d+) samples\]", heading).groups()
                    self.assertEqual(f"[{count}", expected.split()[2])
                    # The logs hold only the event's number, whose meaning is the kernel's.
                    self.assertRegex(event, f"(?i)^({expected.split()[1]}|event-[0-9]+)$")
                    self.assertEqual(sum(n for depth, n, _ in lines if depth == 0), int(count))


class Folded(ReportCase):
    def test_standard_output_holds_only_stacks(self):
        done = self.pmcstat("-R", self.log(simple()), "--folded", "-")
        self.assertEqual(done.stdout.splitlines(), sorted(f"{stack} {n}" for stack, n in SIMPLE.items()))
        self.assertIn("CONVERSION STATISTICS:", done.stderr)

    def test_cut_and_unnamed_stacks_are_visible(self):
        self.assertEqual(self.folded(flawed()),
                         {"app;main;work": 15, "app;[truncated];deep": 3, "app;main;0x410": 2})

    def test_events_are_never_added_up(self):
        log = simple()
        log.samples(3, "main", event=log.event("page-faults", "", 1), weight=1)
        path = self.log(log)
        self.assertEqual(self.folded(path), {"[page-faults];app;main": 3,
                                             **{f"[cpu-clock];{s}": n for s, n in SIMPLE.items()}})
        self.assertEqual(self.folded(path, "--event", "page-faults"), {"app;main": 3})

    def test_filters(self):
        log = begun()
        log.task("worker", 10, 11)
        log.task("other", 20)
        log.samples(1, "first")
        log.samples(2, "second", tid=11, cpu=1)
        log.samples(4, "third", pid=20)
        path = self.log(log)
        for args, total in (("-i 11", 2), ("--thread ^work", 2), ("--process 10", 3), ("--process oth", 4),
                            ("-c 0", 5), ("--time 0.0015:0.0045", 3), ("--time 0.0035:", 4)):
            self.assertEqual(self.folded(path, *args.split()).total(), total, args)
        self.assertIn("left none of the 7", self.pmcstat("-R", path, "-i", 99, "-G", "-").stderr)

    def test_logs_are_merged_though_their_addresses_clash(self):
        other = begun()
        other.samples(5, "start other")
        other.samples(1, "main")
        done = self.pmcstat("-R", self.log(simple()), "-R", self.log(other, "second"), "--folded", "-")
        self.assertEqual(read_folded(done.stdout), {**SIMPLE, "app;main": 5, "app;start;other": 5})
        self.assertIn("wall time 4.000 s, CPU time 3.000 s", done.stderr)


class Listings(ReportCase):
    def setUp(self):
        super().setUp()
        log = begun()
        log.samples(1, ["main", MEMCPY])
        log.samples(1, ["main", None])
        log.samples(1, "main", offset=0x14)
        self.path = self.log(log)

    def test_leaves_are_in_order_and_only_the_named(self):
        self.assertEqual(self.report(self.path, "-m", "-"),
                         "0x100000110 memcpy 0x100 0x200\n0x200000214 main 0x200 0x300\n")

    def test_chains(self):
        self.assertEqual(self.report(self.path, "-a", "-").split("--\n"), [
            "0x100000110 memcpy ??:0\n0x200000210 main ??:0\n",
            "0x200000310 <unknown> ??:0\n0x200000210 main ??:0\n", "0x200000214 main ??:0\n", ""])

    def test_dump(self):
        lines = self.report(self.path).splitlines()
        self.assertRegex(lines[0], r'^initlog   0xa000000 "\w+"$')
        counter = re.fullmatch(r'allocatedyn (0x[0-9a-f]+) "cpu-clock" 0x0', lines[1])[1]
        self.assertIn('map-in    10 0x200000000 "/no/such/app"', lines)
        at = lines.index(f"callchain 10 {counter} 0 2 u")
        self.assertEqual(lines[at + 1:at + 3], ["...       0x100000110", "...       0x200000210"])
        self.assertEqual(lines[-1].rstrip(), "closelog")
        self.assertIn('0x100 0x200 "memcpy"', self.report(self.path, "-v"))

    def test_dump_of_a_freebsd_log_has_every_record(self):
        tags = [line.split()[0] for line in self.report(data("pmclog/v10-amd64-pf.pmclog")).splitlines()]
        self.assertEqual({tag: tags.count(tag) for tag in set(tags) - {"..."}},
                         {"initlog": 1, "allocate": 8, "create": 40, "thr-create": 159, "map-in": 190,
                          "callchain": 3957})


class Statistics(ReportCase):
    def block(self, *args):
        text = self.report(flawed(), "-G", "graph", *args)
        return re.findall(r"^ (#.{39}) (\d+)$", text, re.M), text

    def test_zeros_are_shown_only_if_verbose(self):
        lines, text = self.block()
        self.assertTrue(text.startswith("CONVERSION STATISTICS:\n"))
        self.assertEqual([(name.strip(), n) for name, n in lines],
                         [("#samples/total", "20"), ("#samples/unknown-function", "2")])
        self.assertEqual([name.strip() for name, _ in self.block("-v")[0]], [
            "#exec/a.out", "#exec/elf", "#exec/unknown", "#exec handling errors", "#samples/total",
            "#samples/unclaimed", "#samples/unknown-object", "#samples/unknown-function",
            "#callchain/dubious-frames"])
        self.assertEqual(self.block("-q")[1], "")

    def test_loss_is_a_warning_that_scripts_parse(self):
        path = self.log(flawed())
        self.assertIn("at least 7 ", self.pmcstat("-R", path, "-G", "-").stderr)
        self.assertEqual(self.pmcstat("-q", "-R", path, "-G", "-").stderr, "")

    def test_every_report_states_what_the_profile_lacks(self):
        path = self.log(flawed())
        for args in "-G -", "-F -", "-m -", "-a -", "-g", "-T", "--folded -", "--pprof p", "--flamegraph f":
            done = self.pmcstat("-R", path, *args.split())
            for flaw in FLAWS:
                self.assertIn(flaw, done.stdout + done.stderr, args)
        for option, name in ("-G", "g"), ("-F", "f"), ("--flamegraph", "f.html"), ("--flamegraph", "f.svg"):
            self.report(path, "-q", option, name)
            for flaw in FLAWS:
                self.assertIn(flaw, self.text(name), name)

    def test_no_samples_give_empty_reports_and_a_warning(self):
        for log in begun(), Log():
            done = self.pmcstat("-R", self.log(log), *"-G g -F f -g -T --folded s --pprof p".split(),
                                *"-m m -a a --flamegraph f.svg".split())
            self.assertIn("no samples", done.stderr)
            self.assertEqual(self.text("s"), "")


class Units(ReportCase):
    def test_waiting_is_weighed_by_time(self):
        log = begun()
        waits = log.event("off-cpu", flags=OFF_CPU, period=0)
        log.samples(4, "main work")
        log.samples(1, "main sleep", event=waits, weight=90 * MS)
        log.samples(9, "main lock", event=waits, weight=MS // 9 + 1)
        path = self.log(log)
        self.assertEqual(self.folded(path), {"[cpu-clock];app;main;work": 4000,
                                             "[off-cpu];app;main;sleep": 90000, "[off-cpu];app;main;lock": 1000})
        heading, lines = read_callgraph(self.report(path, "-z1", "-G", "-"))[0]
        self.assertEqual((heading, lines),
                         ("@ off-cpu [91000 microseconds]", [(0, 90000, "sleep"), (0, 1000, "lock")]))
        self.assertRegex(self.report(path, "-T", "--event", "off-cpu"), r" 98\.9 app +sleep")
        self.assertIn('"app.gmon" cpu-clock/4 off-cpu/91000\n', self.report(path, "-g", "-M", "-"))
        self.assertIn("events: cpu_clock_0 off_cpu_1_ns\nsummary: 4 91000008\n", self.report(path, "-F", "-"))
        self.report(path, "--flamegraph", "f.svg")
        self.assertIn("90.000 ms", self.text("f.svg"))

    def test_a_trace_is_weighed_by_its_counts(self):
        log = begun(name="instructions", unit="instructions", period=0, flags=TRACE)
        log.samples(1, "main loop", weight=900)
        log.samples(5, "main", weight=20)
        path = self.log(log)
        self.assertEqual(self.folded(path), {"app;main;loop": 900, "app;main": 100})
        self.assertIn("[1000 instructions]\n\n90.00%  [900]      loop", self.report(path, "-G", "-"))
        self.assertIn("summary: 1000\n", self.report(path, "-F", "-"))
        self.assertRegex(self.report(path, "-T"), r" 90\.0 app +loop")


class HostileNames(ReportCase):
    def setUp(self):
        super().setUp()
        self.path = self.log(hostile())

    def test_no_output_holds_a_control_code(self):
        for args in "", "-v", "-G -", "-F -", "-m -", "-a -", "-g -M -", "-T", "--folded -", "--flamegraph -":
            done = self.pmcstat("-R", self.path, *args.split())
            self.assertInert(done.stdout + done.stderr)

    def test_each_stays_one_frame(self):
        names = {name.replace(";", "\\x3b") for name in HOSTILE.values()}
        stacks = [stack.split(";") for stack in self.folded(self.path)]
        self.assertEqual({len(stack) for stack in stacks}, {3})
        self.assertEqual({stack[2] for stack in stacks}, names)
        [(_, lines)] = read_callgraph(self.report(self.path, "-G", "-"))
        self.assertEqual({name for depth, _, name in lines if depth == 0},
                         {name.replace(" ", "_") for name in names})

    def test_each_stays_one_field(self):
        self.assertEqual([len(line.split()) for line in self.report(self.path, "-m", "-").splitlines()],
                         [4] * len(HOSTILE))
        self.assertEqual(len(self.report(self.path, "-a", "-").splitlines()), 3 * len(HOSTILE))
        for line in self.report(self.path, "-v").splitlines():
            self.assertIn(line.count('"'), (0, 2), line)
