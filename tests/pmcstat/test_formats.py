"""FreeBSD's table, the summary, JSON and CSV."""

import csv
import io
import json
import os
import re
import signal

from counts import FAULTS, STEPS, CountingCase, lines, need_system, wait_until
from support import PMCSTAT, need
from support.processes import read_terminal


class Table(CountingCase):
    def test_layout(self):
        done = self.pmcstat("-q", "-w", 600, "-p", "faults,usr", "-b",
                            "-p", "{minor-faults, SOFT-PAGE_FAULT.ALL}", FAULTS, 1000)
        header, row, rest = done.stderr.split("\n")
        a, b, c = map(int, row.split())
        self.assertEqual(header, f"# {'p/faults':>20} {'p/minor-faults':>20} "
                                 f"p/SOFT-PAGE_FAULT.ALL {'res%':>8}")
        self.assertEqual(row, f"{a:22} {b:20} {c:21} {'':8}")
        self.assertEqual((done.stdout, rest), ("", ""))
        self.assertNear(a, 1000)

    def test_a_long_label_does_not_run_into_res(self):
        done = self.pmcstat("-q", "-p", "{faults,faults},SOFT-PAGE_FAULT.ALL", "true")
        header, row = done.stderr.splitlines()
        self.assertRegex(header, "res% p/SOFT-PAGE_FAULT.ALL $")
        self.assertEqual(len(header), len(row))

    def test_a_column_for_each_cpu_in_command_line_order(self):
        need_system()
        cpus = sorted(os.sched_getaffinity(0))[:2]
        done = self.pmcstat("-c", " ".join(map(str, reversed(cpus))), "-s", "cs", "-p", "faults",
                            "true")
        self.assertEqual(done.stderr.split("\n")[0].split(),
                         ["#", *(f"s/{cpu:02}/cs" for cpu in cpus), "p/faults"])

    def test_intervals_and_running_totals(self):
        out = self.dir / "out"
        pmcstat = self.ready(self.start(PMCSTAT, "-o", out, "-w", "1ms", "-p", "faults",
                                        "-C", "-p", "faults", STEPS))
        self.step(pmcstat, "touch=1000")
        wait_until(lambda: out.read_text().count("\n") > 260)
        self.step(pmcstat, "touch=2000")
        self.finish(pmcstat)
        text = out.read_text().splitlines()
        self.assertEqual([i for i, line in enumerate(text) if line[0] == "#"][:2], [0, 257])
        deltas, totals = zip(*(map(int, line.split()) for line in text if line[0] != "#"))
        self.assertEqual(list(totals), sorted(totals))
        self.assertEqual(sum(deltas), totals[-1])
        self.assertNear(totals[-1], 3000)

    def test_the_header_fills_each_screen(self):
        pmcstat, master = self.terminal("-q", "-w", "1ms", "-p", "faults", "sleep", 600, rows=6)
        text = read_terminal(master, lambda text: text.count("#") >= 3).splitlines()
        self.assertEqual([i for i, line in enumerate(text) if line[0] == "#"][:3], [0, 6, 12])

    def test_an_idle_group_is_marked(self):
        target = self.ready(self.start(STEPS))
        target.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, target.pid, os.WSTOPPED)
        done = self.pmcstat("-q", "-l", 0.01, "-p", "faults", "-p", "{faults,minor-faults}",
                            "-t", target.pid)
        self.assertRegex(done.stderr, "\n +0 +<not enabled> +<not enabled> {9}\n$")


class Programs(CountingCase):
    def test_json_fields(self):
        first, second = self.totals("-p", "task-clock", "-p", "FAULTS:u", FAULTS, 1000)
        count, time = second["value"], second["enabled_ns"]
        self.assertEqual(second, {
            "type": "total", "event": second["event"], "spec": "FAULTS:u", "group": 2, "cpu": None,
            "scope": "user", "status": "exact", "raw": count, "value": count, "low": count,
            "high": count, "enabled_ns": time, "running_ns": time})
        self.assertIn("page-faults", second["event"])
        self.assertEqual((first["group"], first["unit"]), (1, "ns"))

    def test_nothing_but_json_on_standard_error(self):
        for user in (False, True):
            self.assertTrue(lines(self.pmcstat("--json", "true", user=user).stderr))

    def test_csv_has_what_json_has(self):
        args = ["-o", "-", "-w", 600, "-p", "{faults,usr,major-faults}", FAULTS, 1000]
        rows = list(csv.DictReader(io.StringIO(self.pmcstat("--csv", *args).stdout)))
        objects = [json.loads(line) for line in self.pmcstat("--json", *args).stdout.splitlines()]
        self.assertEqual([row["type"] for row in rows], ["interval"] * 2 + ["total"] * 2)
        for row, line in zip(rows, objects, strict=True):
            self.assertEqual({name for name, cell in row.items() if cell},
                             {name for name, value in line.items() if value is not None})
            self.assertEqual(row["spec"], line["spec"])
        self.assertNear(int(rows[2]["value"]), 1000)

    def test_names_stay_text(self):
        name = '=1,"\x1b[m\\'
        args = ["--per-thread", "-o", "-", "-p", "faults", STEPS, f"name={name}"]
        self.assertEqual(lines(self.pmcstat("--json", *args).stdout, "thread")[0]["thread"], name)
        row = next(csv.DictReader(io.StringIO(self.pmcstat("--csv", *args).stdout)))
        self.assertRegex(row["thread"], '^[^=]+=1,"')
        self.assertNotIn("\x1b", self.pmcstat(*args).stdout + row["thread"])

    def test_the_same_in_any_locale(self):
        need("localedef")
        (self.dir / "source").write_text(
            'LC_NUMERIC\ndecimal_point ","\nthousands_sep "."\ngrouping 3\nEND LC_NUMERIC\n')
        self.command("localedef", "-c", "-i", "./source", self.dir / "comma", status=None)
        comma = {**os.environ, "LOCPATH": str(self.dir), "LC_ALL": "comma"}
        self.assertEqual(self.command("locale", "decimal_point", env=comma).stdout, ",\n")
        for form in (["--json"], ["--csv"], ["--json", "--repeat", 3], ["--csv", "--repeat", 3]):
            args = [*form, "--delay", "0.0", "-o", "-", "-p", "task-clock", FAULTS, 2000]
            shapes = {re.sub(r"\d+(\.\d+)?", "N", self.pmcstat(*args, env=env).stdout)
                      for env in (comma, {**os.environ, "LC_ALL": "C"})}
            self.assertEqual(len(shapes), 1, shapes)


class Summary(CountingCase):
    def test_a_bare_command(self):
        done = self.pmcstat(FAULTS, 12000)
        self.assertRegex(done.stderr, r"Totals for '.*faults 12000' with descendants:\n")
        self.assertRegex(done.stderr, r"[\d.]+ ms +task-clock +[\d.]+ CPUs")
        self.assertRegex(done.stderr, r" 12,\d{3} +page-faults .*/s")
        self.assertRegex(done.stderr, r"[\d.]+ ms +elapsed\n$")

    def test_cpus_are_summed_unless_verbose(self):
        need_system()
        args = ["--summary", "-s", "cpu-clock", "true"]
        self.assertEqual(self.pmcstat(*args).stderr.count("cpu-clock"), 1)
        self.assertEqual(self.pmcstat("-v", *args).stderr.count("cpu-clock"), os.cpu_count())
