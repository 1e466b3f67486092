"""pmc stat and stat-system, on workloads with known counts."""

import csv
import io
import json
import select

from support import PMC, need_root, workload
from support.processes import ProcessCase

FAULTS = workload("faults")
START_UP = 400  # more faults than a shell and a workload take to start


def lines(text, kind="total"):
    return [line for line in map(json.loads, text.splitlines()) if line["type"] == kind]


class Stat(ProcessCase):
    def faults(self, *args, **options):
        (total,) = lines(self.pmc("stat", "--json", "-e", "page-faults", *args, **options).stderr)
        return total

    def test_default_events_go_beside_the_commands_output(self):
        done = self.pmc("stat", "sh", "-c", "echo out; exit 3", status=3, user=True)
        self.assertEqual(done.stdout, "out\n")
        self.assertRegex(done.stderr, r"(?s)ms  task-clock.*\d  page-faults.*elapsed")

    def test_a_named_event_keeps_the_layout_and_the_children(self):
        script = ("sh", "-c", f"{FAULTS} 3000; true")
        self.assertIn("with descendants", self.pmc("stat", "-e", "page-faults", *script).stderr)
        self.assertTrue(3000 <= self.faults(*script)["value"] <= 3000 + START_UP)
        self.assertLess(self.faults("--no-inherit", *script)["value"], START_UP)

    def test_with_a_pid_the_command_only_sets_the_time(self):
        idle = self.start("sh", "-c", "echo; read line")
        idle.stdout.readline()
        self.assertLess(self.faults("-p", idle.pid, FAULTS, "3000")["value"] or 0, START_UP)

    def test_a_list_of_pids_is_summed_on_standard_output(self):
        targets = [self.start("sh", "-c", f"read line; {FAULTS} 3000") for _ in range(2)]
        pmc = self.start(PMC, "stat", "-j", "-I", "10", "-e", "page-faults",
                         "-p", ",".join(str(target.pid) for target in targets))
        self.assertTrue(select.select([pmc.stdout], [], [], 120)[0])
        for target in targets:
            self.finish(target)
        out = self.finish(pmc).stdout
        (total,) = lines(out)
        self.assertTrue(6000 <= total["value"] <= 6000 + 2 * START_UP, total)
        self.assertEqual(sum(line["value"] or 0 for line in lines(out, "interval")), total["value"])

    def test_intervals_are_in_milliseconds(self):
        for spelling in ("20", "0.02s"):
            said = self.pmc("stat", "-j", "-I", spelling, "-e", "task-clock", "sleep", "0.1").stderr
            self.assertGreater(len(lines(said, "interval")), 1)

    def test_perfs_repeat_and_csv(self):
        (line,) = lines(self.pmc("stat", "-jr3", "-e", "page-faults", FAULTS, "3000").stderr, "repeat")[:1]
        self.assertEqual(line["runs"], 3)
        (row,) = csv.DictReader(io.StringIO(self.pmc("stat", "-x,", "-e", "faults", FAULTS, "3000").stderr))
        self.assertGreaterEqual(int(row["value"]), 3000)

    def test_prometheus_names_no_tool(self):
        self.pmc("stat", "--prometheus", "node.prom", "true")
        text = (self.dir / "node.prom").read_text()
        self.assertIn("pmc_events_total{", text)
        self.assertNotIn("pmcstat", text)

    def test_the_system(self):
        need_root("counting whole CPUs")
        totals = lines(self.pmc("stat-system", "-j", "-e", "page-faults", FAULTS, "3000").stderr)
        self.assertGreaterEqual(sum(total["value"] for total in totals), 3000)
        one = lines(self.pmc("stat", "-C0", "-j", "-e", "cpu-clock", "--duration", "10ms").stdout)
        self.assertEqual([total["cpu"] for total in one], [0])
