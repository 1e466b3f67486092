"""pmc report, on logs whose every sample is known and on real programs."""

import os
import re
import signal
import subprocess

from hottest import HottestCase, key, namesakes, width
from scripted import FLAWS, HOSTILE, MS, OFF_CPU, begun, flawed, hostile, simple
from support import PMC, workload
from terminal import Terminal

TABLE = """\
cpu-clock: 40.0 ms in 40 samples
   Self      ±     Time   Total      ±  Function  Object
  75.0%  ±15.2  30.0 ms   75.0%  ±15.2  memcpy    libc.so.7
  15.0%  ±14.1  6.00 ms   65.0%  ±15.5  fill      app
  10.0%  ±13.1  4.00 ms  100.0%   ±8.8  main      app
   0.0%   ±8.8        0   25.0%  ±15.2  load      app
"""


def costs(rows):
    return [(row["name"], row["self"] // MS, row["total"] // MS) for row in rows]


def paths(rows):
    return [(" ".join(row["stack"]), row["total"] // MS) for row in rows]


def many(count):
    log = begun()
    for i in range(count):
        log.samples(1, [f"function_{i:05}"])
    return log


class Tables(HottestCase):
    def test_text(self):
        self.log(simple())
        done = self.pmc("report", encoding="utf-8")
        self.assertTrue(done.stdout.startswith(TABLE + "\n± is the sampling error"), done.stdout)
        self.assertEqual(done.stderr, "")
        self.assertEqual(self.text("report", "-q"), TABLE)

    def test_json(self):
        self.log(simple())
        rows = self.rows("report")
        self.assertEqual(costs(rows), [("memcpy", 30, 30), ("fill", 6, 26), ("main", 4, 40), ("load", 0, 10)])
        first = rows[0]
        self.assertEqual([first[name] for name in ("type", "object", "event", "unit", "self_samples", "self_share")],
                         ["function", "/no/such/libc.so.7", "cpu-clock", "ns", 30, 0.75])
        # Wilson's interval for 30 of 40.
        self.assertAlmostEqual(first["self_low"], 0.5981, 4)
        self.assertAlmostEqual(first["self_high"], 0.8581, 4)

    def test_quality(self):
        self.log(flawed())
        self.rows("report")
        self.assertEqual([self.quality[name] for name in ("samples", "lost", "throttled", "truncated", "unnamed")],
                         [20, 7, 5, 3, 2])
        self.assertEqual((self.quality["wall_ns"], self.quality["cpu_ns"]), (2000 * MS, 1500 * MS))
        for flaw in FLAWS:
            self.assertIn(flaw, self.text("report"))
            self.assertIn(flaw, "\n".join(self.quality["notes"]))
        simple().write_cut(self.dir / "pmc.data")
        self.rows("report")
        self.assertEqual((self.quality["unfinished"], self.quality["cpu_ns"]), (True, None))

    def test_no_samples(self):
        self.log(begun())
        self.assertEqual(self.rows("report"), [])
        self.assertIn("no samples", self.pmc("report", "--tree").stderr)

    def test_recursion_counts_once(self):
        log = begun()
        log.samples(3, "main even odd even odd")
        log.samples(1, "main even even even")
        self.log(log)
        self.assertEqual(costs(self.rows("report")), [("odd", 3, 3), ("even", 1, 4), ("main", 0, 4)])
        self.assertEqual(paths(self.rows("report", "--callers", "even")), [("even", 4), ("main even", 4)])

    def test_addresses_with_no_name_are_one_row(self):
        log = begun()
        log.samples(3, "main")
        for offset in range(1, 6):
            log.samples(1, ["main", None], offset=offset)
        self.log(log)
        self.assertEqual(costs(self.rows("report")), [("[unnamed]", 5, 5), ("main", 3, 8)])

    def test_order_and_limits(self):
        self.log(simple())
        self.assertEqual(costs(self.rows("report", "--sort", "total", "-n2")), [("main", 4, 40), ("memcpy", 30, 30)])
        self.assertEqual(len(self.rows("report", "--min", "15%")), 2)
        self.assertIn("and 3 more, with 25.0% self", self.text("report", "--limit", 1))

    def test_groupings(self):
        log = simple()
        log.task("helper", tid=11)
        log.samples(5, "main", tid=11)
        log.task("other", pid=20)
        log.samples(2, "main", pid=20)
        self.log(log)
        self.assertEqual(costs(self.rows("report", "--by", "object")),
                         [("/no/such/libc.so.7", 30, 30), ("/no/such/app", 17, 47)])
        self.assertEqual([(row["type"], row["name"], row["pid"], row["self"] // MS)
                          for row in self.rows("report", "--by", "process")],
                         [("process", "app", 10, 45), ("process", "other", 20, 2)])
        self.assertRegex(self.text("report", "--by", "thread"), r"5.00 ms +11  helper +app 10\n")
        self.assertEqual(costs(self.rows("report", "--thread", "helper")), [("main", 5, 5)])
        self.assertIn("no source lines were found", self.text("report", "--by", "line"))

    def test_heavy_samples_widen_the_margin(self):
        log = begun(name="faults", unit="", period=0)
        log.samples(1000, "often", weight=1)
        log.samples(2, "seldom", weight=500)
        self.log(log)
        for row in self.rows("report"):
            self.assertEqual(row["self_share"], 0.5)
            self.assertGreater(row["self_high"] - row["self_low"], 0.5)

    def test_what_is_not_sampled_has_no_margin(self):
        log = begun(name="off-cpu", period=0, flags=OFF_CPU)
        log.samples(3, "main sleep", weight=10 * MS)
        log.samples(1, "main read", weight=10 * MS)
        log.samples(4, "main touch", event=log.event("page-faults", "", 1), weight=1)
        self.log(log)
        self.assertRegex(self.text("report", "-q"), r"^page-faults: 4 events\n[^±]*\noff-cpu: 40.0 ms in 4 waits\n[^±]*$")
        for row in self.rows("report"):
            self.assertEqual(row["self_low"], row["self_high"])

    def test_samples_with_no_rate_are_not_called_events(self):
        log = begun(name="cycles", unit="", period=0)
        log.samples(4, "main", weight=1)
        self.log(log)
        self.assertIn("cycles: 4 samples\n", self.text("report"))
        self.assertEqual(self.rows("report")[0]["unit"], "samples")

    def test_options_that_cannot_work(self):
        self.log(simple())
        for args, text in ((["--by", "colour"], "function object line"), (["--sort", "dso"], "--by object"),
                           (["--min", "101"], "0 to 100"), (["--tree", "--by", "thread"], "--thread"),
                           (["--tree", "--callers", "main"], "--callers"), (["--tree", "--sort", "self"], "total"),
                           (["--lines", "--by", "object"], "--by line"), (["--callers", "absent"], '"absent"')):
            self.assertIn(text, self.refused("report", *args))


class Trees(HottestCase):
    def test_shapes(self):
        self.log(simple())
        self.assertEqual(paths(self.rows("report", "--tree")),
                         [("main", 40), ("main fill", 26), ("main fill memcpy", 20),
                          ("main load", 10), ("main load memcpy", 10)])
        self.assertEqual(paths(self.rows("report", "--callers", "memcpy")),
                         [("memcpy", 30), ("fill memcpy", 20), ("main fill memcpy", 20),
                          ("load memcpy", 10), ("main load memcpy", 10)])
        self.assertEqual(costs(self.rows("report", "--callees", "fill")), [("fill", 6, 26), ("memcpy", 20, 20)])
        self.assertRegex(self.text("report", "--tree", "--min", 30),
                         r"  main +app\n.*    fill +app\n.*      memcpy +libc.so.7\n  and 2 more; --min 0")

    def test_names(self):
        log = begun()
        log.samples(3, ["main", "ns::work(int)"])
        log.samples(2, ["main", "ns::work_more()"])
        log.samples(1, ["main", ("ns::work(int)", "/no/such/lib.so")])
        self.log(log)
        for name, totals in ("ns::work", [3, 1]), ("work", [3, 2, 1]), ("more", [2]):
            self.assertEqual([total for _, total in paths(self.rows("report", "--callees", name))], totals)
        self.log(many(20))
        self.assertIn("20 functions", self.refused("report", "--callers", "function_"))


class Terminals(HottestCase):
    def test_every_line_fits(self):
        log = flawed()
        log.samples(9, [*(f"level_{i}" for i in range(70)), ("計算" * 40, "/no/such/" + "長い" * 30),
                        "std::map<" + "int, " * 50 + "int>::find(int const&)"])
        self.log(log)
        for columns in 40, 56, 80, 133:
            for args in [], ["--tree"], ["--by", "object"], ["--by", "thread"], ["--by", "line"]:
                text = self.text("report", *args, columns=columns)
                self.assertLessEqual(max(map(width, text.splitlines())), columns, text)
        self.assertIn("std::map<…>::find", self.text("report", columns=80))
        self.assertIn("計算" * 40, self.text("report"))

    def test_a_terminal_gets_colour_and_a_screenful(self):
        log = many(40)
        log.samples(60, ["x" * 100])
        self.log(log)
        for environment, colour in ({}, "red"), ({"NO_COLOR": "1"}, "default"):
            with Terminal(self, "report", program=PMC, rows=50, columns=60, **environment) as terminal:
                self.assertEqual(terminal.finish(), 0)
                self.assertRegex(terminal.text, r"\n  60.0%.* x+…x+  app\n")
                self.assertIn("and 16 more", terminal.text)
                self.assertEqual(terminal.screen.buffer[2][3].fg, colour)
                self.assertEqual(b"\x1b" in terminal.raw, not environment)
        self.assertEqual(self.text("report").count("function_"), 40)

    def test_hostile_names(self):
        self.log(hostile())
        for args in [], ["--tree"], ["--by", "thread"]:
            self.assertNotRegex(self.text("report", *args), "[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]")
        names = {row["name"] for row in self.rows("report")}
        self.assertEqual(len(names), len(HOSTILE) + 1)
        self.assertIn("two\nfn=lines 7", names)

    def test_a_closed_pipe_ends_it_quietly(self):
        self.log(simple())
        for handling in signal.SIG_DFL, signal.SIG_IGN:
            reader, writer = os.pipe()
            os.close(reader)
            done = subprocess.run([PMC, "report"], cwd=self.dir, stdout=writer, stderr=subprocess.PIPE,
                                  preexec_fn=lambda: signal.signal(signal.SIGPIPE, handling))
            os.close(writer)
            self.assertEqual((done.returncode, done.stderr), (-signal.SIGPIPE, b""))


class RealPrograms(HottestCase):
    def assertNear(self, row, share):
        """Three margins are six standard deviations."""
        self.assertLess(abs(row["self_share"] - share), 1.5 * (row["self_high"] - row["self_low"]), row)

    def test_shares_of_namesakes_and_their_lines(self):
        self.pmc("record", "-e", "cpu-clock:u", "-F", 4000, namesakes(), 200, 1, 2)
        rows = {key(row): row for row in self.rows("report")}
        self.assertNear(rows["work", "libnamesakes.so"], 0.5)
        self.assertNear(rows["work", "namesakes"], 0.25)
        self.assertGreater(rows["main", "namesakes"]["total_share"], 0.95)
        hottest = self.rows("report", "--by", "line")[0]
        self.assertEqual(key(hottest), ("work", "libnamesakes.so"))
        with open(hottest["file"]) as source:
            self.assertEqual(source.readlines()[hottest["line"] - 1], "\tBURN(turns, 0);\n")

    def test_waits_are_charged_to_user_code(self):
        done = self.pmc("record", "--off-cpu", workload("naps"))
        longer, shorter = map(int, re.search(r"^(\d+) (\d+)$", done.stdout + done.stderr, re.M).groups())
        rows = self.rows("report", "-e", "off-cpu")
        if rows[0]["name"] == "[off-cpu]":
            self.skipTest("the stacks of waits need the privilege to sample the kernel")
        self.assertIn("nanosleep", rows[0]["name"])
        self.assertEqual([row["name"] for row in rows if "kernel" in (row["object"] or "")], [])
        totals = {row["name"]: row["total"] for row in rows}
        self.assertAlmostEqual(totals["nap_long"] / longer, 1, delta=0.05)
        self.assertAlmostEqual(totals["nap_short"] / shorter, 1, delta=0.05)
