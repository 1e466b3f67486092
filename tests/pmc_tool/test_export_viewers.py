"""Each export that keeps time, in the program that it is for, against our own totals."""
# test-tag: plain

import json
import re
from collections import Counter
from pathlib import Path

from pmc_tool.exported import SECRET, STATES, ExportCase, story
from pmcstat.reports.scripted import MS, Log
from support import data, need, viewers


class Firefox(ExportCase):
    def selves(self, ask, tracks):
        functions = ask("thread", "functions", "--limit", "0", "--thread", tracks)["functions"]
        found = Counter()
        for function in functions:
            found[function["name"]] += function["selfSamples"]
        return +found

    def markers(self, ask, tracks):
        return ask("thread", "markers", "--list", "--limit", "0", "--thread", tracks)["flatMarkers"]

    def test_weights_wakers_regions_and_losses(self):
        with viewers.firefox_profiler(self.export("firefox", self.log(story()))) as ask:
            tracks = {track["name"]: track["threadHandle"] for track in ask("thread", "list")["threads"]}
            self.assertEqual(self.selves(ask, tracks["app [page-faults]"]), {"fill": 200, "load": 7})
            self.assertEqual(self.selves(ask, tracks["waiter [off-cpu]"]), {"lock": 31})
            markers = {marker["name"]: marker for marker in self.markers(ask, ",".join(tracks.values()))}
            self.assertEqual([markers[name]["duration"] for name in ("outer", "inner", "blocked")], [30, 20, 30])
            fields = {field["key"]: field["formattedValue"] for name in ("blocked", "lost")
                      for field in ask("marker", "info", markers[name]["handle"])["fields"]}
            self.assertEqual([fields[key] for key in ("waker", "wakerStack", "lock", "count")],
                             ["app 10", "unlock < main", "0x7000", "7"])

    def test_a_recording(self):
        log = self.record()
        with viewers.firefox_profiler(self.export("firefox", log)) as ask:
            tracks = ",".join(track["threadHandle"] for track in ask("thread", "list")["threads"]
                              if "[off-cpu]" not in track["name"])
            self.assertEqual(self.selves(ask, tracks), self.leaves(log, "cpu-clock"))
            markers = self.markers(ask, tracks)
        for state, ns in self.state_times(log).items():
            self.assertAlmostEqual(sum(m.get("duration", 0) for m in markers if m["name"] == state), ns / MS, 3)


class Perfetto(ExportCase):
    QUERIES = {
        "errors": "select json_array(name, value) row from stats where value > 0 and severity != 'info'",
        "leaves": """select json_array(frame.name, count(*)) row from perf_sample
            join stack_profile_callsite site on site.id = callsite_id
            join stack_profile_frame frame on frame.id = frame_id group by frame.name""",
        "slices": "select json_array(name, sum(dur)) row from slice group by name",
        "depths": "select distinct json_array(name, depth) row from slice where depth > 0",
        "waits": """select json_array(extract_arg(arg_set_id, 'debug.waker'),
            extract_arg(arg_set_id, 'debug.waker_stack')) row from slice where name = 'blocked'""",
        "flows": """select json_array(source.name, thread.tid, target.name) row from flow
            join slice source on source.id = slice_out join slice target on target.id = slice_in
            join thread_track on thread_track.id = source.track_id join thread using (utid)""",
        "commands": "select json_quote(cmdline) row from process where cmdline is not null",
    }

    def test_totals(self):
        logs = self.log(story()), self.record(), self.log(Log(), "empty")
        told, real, empty = viewers.perfetto([(self.export("perfetto", log), self.QUERIES) for log in logs])
        self.assertEqual(told["errors"], [["perf_cpu_lost_records", 7]])
        self.assertEqual(dict(told["leaves"]), {"main": 4, "memcpy": 30, "fill": 8, "load": 1})
        self.assertEqual([dict(told["slices"])[name] for name in ("outer", "inner", "blocked", "off-cpu")],
                         [30 * MS, 20 * MS, 30 * MS, 31 * MS])
        self.assertIn("lost", dict(told["slices"]))
        self.assertEqual(told["depths"], [["inner", 1]])
        self.assertEqual(told["waits"], [["app 10", "unlock < main"]])
        self.assertEqual(told["flows"], [["wakeup", 10, "runnable"]])

        slices = dict(real["slices"])
        self.assertEqual(real["errors"], [])
        self.assertEqual(dict(real["leaves"]), self.leaves(logs[1], "cpu-clock"))
        self.assertEqual({state: slices.get(state, 0) for state in STATES}, self.state_times(logs[1]))
        self.assertEqual(slices["off-cpu"], self.leaves(logs[1], "off-cpu", weigh=True).total())
        self.assertGreater(slices["rare-stall"], 49 * MS)
        self.assertIn(SECRET, " ".join(real["commands"]))
        self.assertEqual((empty["errors"], empty["leaves"]), ([], []))


class Speedscope(ExportCase):
    UNITS = {"ns": 1, "µs": 1e3, "ms": MS, "s": 1e9, None: 1}

    def amounts(self, table, name):
        """Each function's total and self, as speedscope rounds them."""
        def amount(cell):
            number, unit = re.match(r"([\d.]+)([nµm]?s)?", cell).groups()
            return float(number) * self.UNITS[unit]

        return {row[2]: (amount(row[0]), amount(row[1])) for row in table(name)}

    def opening_at(self, path, profile):
        """A copy that opens with the profile of that name."""
        whole = json.loads(path.read_text())
        whole["activeProfileIndex"] = [each["name"] for each in whole["profiles"]].index(profile)
        name = f"at-{whole['activeProfileIndex']}.speedscope.json"
        (self.dir / name).write_text(json.dumps(whole))
        return name

    def test_totals(self):
        told, log = self.export("speedscope", self.log(story())), self.record()
        with viewers.speedscope(self.dir) as table:
            self.assertEqual(self.amounts(table, told.name), {
                "main": (40 * MS, 4 * MS), "memcpy": (30 * MS, 30 * MS), "fill": (26 * MS, 6 * MS), "load": (10 * MS, 0)})
            self.assertEqual(self.amounts(table, self.opening_at(told, "app 10/10: regions")),
                             {"outer": (30 * MS, 10 * MS), "inner": (20 * MS, 20 * MS)})
            self.assertEqual(self.amounts(table, self.opening_at(told, "app 10/10: page-faults (events)"))["main"], (207, 0))
            # The gap before the wait is in no percentage.
            self.assertIn(["31.00ms (100%)", "31.00ms (100%)", "lock"], table(self.opening_at(told, "waiter 10/11: off-cpu")))
            self.assertEqual(table(self.export("speedscope", self.log(Log(), "empty")).name), [])
            shown = self.amounts(table, self.export("speedscope", log).name)
        for name, weight in self.leaves(log, "cpu-clock", weigh=True).most_common(2):
            self.assertAlmostEqual(shown[name][1], weight, delta=weight / 100)


class Perf(ExportCase):
    def totals(self, path):
        report = self.perf("report", "-i", path, "--stdio", "-g", "none", "--sort", "comm").stdout
        events = re.findall(r"of event '(.*)'\n# Event count \(approx.\): (\d+)", report)
        return {name: int(count) for name, count in events}, int(re.search(r"Lost Samples: (\d+)", report)[1])

    def test_weights_and_losses(self):
        self.assertEqual(self.totals(self.export("perf", self.log(story()))),
                         ({"cpu-clock": 40 * MS, "off-cpu": 31 * MS, "page-faults": 207}, 7))

    def test_generated_code(self):
        need("node")
        self.pmc("record", "-q", "-o", "log", "node", "-e", "const fib = n => n < 2 ? n : fib(n - 1) + fib(n - 2); fib(35)")
        log = self.dir / "log"
        path = self.export("perf", log)
        self.assertIn("perf-map writes", self.said)
        written = self.pmc("export", "-f", "perf-map", log)
        place = Path(re.search(r"/tmp/perf-\d+\.map", written.stderr)[0])
        with place.open("x") as out:
            self.addCleanup(place.unlink)
            out.write(written.stdout)
        theirs = self.perf("script", "-i", path, "-G", "-F", "ip,sym").stdout
        ours = sum(count for name, count in self.leaves(log, "cpu-clock").items() if re.match(r"JS:.fib", name))
        self.assertGreater(ours, 0)
        self.assertEqual(len(re.findall(r"JS:.fib", theirs)), ours)

    def test_a_freebsd_log(self):
        path = self.dir / "perf.data"
        self.pmc("export", "-o", path, data("pmclog/v3-amd64-forwarding.pmclog"))
        report = self.perf("report", "-i", path, "--stdio", "-g", "none", "--no-children", "-n", "--sort", "dso").stdout
        self.assertRegex(report, r" 18213 +\[kernel\]")

    def test_every_sample_of_a_recording(self):
        log = self.record()
        path, ours = self.export("perf", log), self.samples(log)
        script = self.perf("script", "-i", path, "--ns", "--no-inline", "-F", "tid,time,period,event,ip,sym")
        self.assertEqual(script.stderr, "")
        theirs = re.findall(r"^ *(\d+) +(\d+)\.(\d{9}): +(\d+) +(\S+): *\n((?:\t.*\n)*)", script.stdout, re.M)
        self.assertEqual([(int(tid), int(s + ns), int(period), event) for tid, s, ns, period, event, _ in theirs],
                         [(s["tid"], s["time_ns"], s["weight"], s["event"]) for s in ours])
        # The two prefer different aliases in libraries, so the workloads' own functions are compared.
        own = {"main", "spin_inside", "spin_outside", "take_turns", "hold_the_mutex"}
        stacks = [[name for name in reversed(sample["stack"]) if name in own] for sample in ours]
        self.assertIn(["spin_inside", "main"], stacks)
        self.assertEqual([[name for name in chain.split() if name in own] for *_, chain in theirs], stacks)
        switches = self.perf("script", "-i", path, "--show-switch-events", "-G", "-F", "tid").stdout
        self.assertGreater(switches.count("PERF_RECORD_SWITCH OUT"), 4)
