"""pmc info."""

import platform

from analysis.input import perfgen
from listing import ListingCase
from pmcstat.reports.scripted import FLAWS, MS, flawed, hostile, simple
from support import data, workload


class Info(ListingCase):
    def by_type(self, log, *args):
        found = {}
        for line in self.lines("info", log, *args)[0]:
            found.setdefault(line.pop("type"), []).append(line)
        return found

    def test_a_scripted_log(self):
        info = self.by_type(simple())
        self.assertEqual(info["recording"], [{
            "file": str(self.dir / "log"), "bytes": (self.dir / "log").stat().st_size, "origin": "libpmc",
            "command": "app --test", "host": None, "machine": None, "cpus": None, "cpuid": None,
            "start_unix_ns": None}])
        self.assertLessEqual({"samples": 40, "with_callers": 36, "deepest": 3, "processes": 1, "threads": 1,
                              "symbols": 4, "maps": 2}.items(), info["contents"][0].items())
        self.assertEqual(info["event"], [{"event": "cpu-clock", "samples": 40, "weight": 40 * MS, "unit": "ns",
                                          "period": MS, "frequency": None, "scope": "all", "fields": []}])
        self.assertEqual(info["object"], [
            {"path": "/no/such/libc.so.7", "build_id": "01" * 20, "samples": 30, "unnamed": 0},
            {"path": "/no/such/app", "build_id": "02" * 20, "samples": 10, "unnamed": 0}])

    def test_text_has_the_facts_and_the_flaws(self):
        text = self.pmc("info", self.log(flawed())).stdout
        self.assertRegex(text, r"command +app --test\n")
        self.assertRegex(text, r"20 +20.000 ms +cpu-clock\n")
        self.assertRegex(text, r"20 +2 +(01){8} +/no/such/app\n")
        self.assertNotIn("host", text)
        for flaw in FLAWS:
            self.assertIn(flaw, text)

    def test_the_command_is_quoted_for_a_shell(self):
        self.pmc("record", "-q", "-o", "quoted.data", "sh", "-c", "exit 0", "", "it's")
        self.assertIn(r"sh -c 'exit 0' '' $'it\x27s'" + "\n", self.pmc("info", "quoted.data").stdout)

    def test_objects_past_ten_are_counted_or_listed(self):
        log = simple()
        for i in range(11):
            log.samples(1, [("f", f"/no/such/{i}.so")])
        self.assertIn("and 3 more", self.pmc("info", self.log(log)).stdout)
        self.assertEqual(self.pmc("info", "-v", "log").stdout.count("/no/such/"), 13)

    def test_a_live_recording(self):
        self.pmc("record", workload("spin"), "40", "2")
        info = self.by_type("pmc.data")
        self.assertEqual(info["recording"][0]["host"], platform.node())
        self.assertEqual((info["contents"][0]["processes"], info["contents"][0]["samples"]),
                         (1, len(self.samples("pmc.data"))))
        self.assertIn(str(workload("spin")), [line["path"] for line in info["object"]])

    def test_a_perf_data_with_fields_beside_another(self):
        (self.dir / "shop").write_bytes(perfgen.shop())
        info = self.by_type("shop", self.log(simple()))
        self.assertEqual([(r["origin"], r["host"], r["machine"], r["cpus"]) for r in info["recording"]],
                         [("perf", "builder", "x86-64", 4), ("libpmc", None, None, None)])
        self.assertEqual([e["fields"] for e in info["event"]], [["change", "item", "shelf", "sizes", "flags"], []])
        self.assertIn("change item shelf sizes flags", self.pmc("info", "shop").stdout)

    def test_a_freebsd_log(self):
        info = self.by_type(data("pmclog/v10-amd64-pf.pmclog"))
        self.assertEqual((info["recording"][0]["origin"], info["event"][0]["samples"], info["event"][0]["scope"]),
                         ("FreeBSD", 3957, None))

    def test_users_text_stays_text(self):
        self.assertEqual(len(self.by_type(hostile())["object"]), 10)
        self.assertInert(self.pmc("info", "log").stdout)

    def test_a_file_that_is_no_recording(self):
        (self.dir / "notes").write_text("not a recording at all\n" * 9)
        self.assertEqual(self.pmc("info", "notes", status=65).stdout, "")
