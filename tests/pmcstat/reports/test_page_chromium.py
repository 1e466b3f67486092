"""The page, in headless Chromium: with the cases about sums and words, which need only one browser."""
# test-tag: plain

import json
import re
import subprocess

import page_cases
from page_cases import threads_and_events
from scripted import MEMCPY, MS, OFF_CPU, begun, simple
from support import workload


class Chromium(page_cases.PageCases):
    browser_name = "chromium"

    def test_any_address_opens(self):
        self.open(simple(), address="#event=x&time=9:1&window=a:b&wait=@&zoom=..%ff&function=x&sort=-&more=999&theme=%&x")
        self.assertEqual([len(self.table("Function")), self.frame_at(0.1, 3)], [4, "fill"])

    def test_inverted_row_shows_the_callers_of_all_its_time(self):
        log = begun()
        log.samples(3, "main often sort")
        log.samples(27, "main seldom sort compare")
        self.open(log, address="#inverted=1")
        self.click("#rows tr", "sort")
        self.assertRegex(" ".join(self.hover(self.frame_point(0.85, 2))), r"^seldom 90\.0%")
        self.assertEqual([self.frame_at(0.5, 1), self.frame_at(0.95, 2)], ["sort", "often"])
        self.click("#rows tr", "seldom")
        self.assertEqual([self.frame_at(0.5, 1), self.frame_at(0.5, 2)], ["seldom", "main"])

    def test_event_process_and_thread(self):
        self.open(threads_and_events())
        for menu, item, rows in (("#process", "other", ["first 3.00 ms", "second 2.00 ms"]),
                                 ("#process", "other (pid 21)", ["second 2.00 ms"]), ("#process", "all", None),
                                 ("#event", "off-cpu", ["sleep 1.40 s"]), ("#event", "instructions", ["loop 12,345"]),
                                 ("#event", "cpu-clock", None), ("#thread", "worker (tid 11)", ["toil 5.00 ms"])):
            self.choose(menu, item)
            if rows is not None:
                self.assertEqual([self.table("Function", "Self"), self.frame_at(0.1, 2)], [rows, rows[0].split()[0]])

    def test_choices_outlast_another_event(self):
        self.open(threads_and_events())
        self.choose("#process", "other (pid 21)")
        self.choose("#event", "off-cpu")
        self.assertEqual([self.chosen("#process"), self.read("#empty")],
                         ["other (pid 21): no samples", "There are no samples of off-cpu in the chosen process."])
        self.choose("#event", "cpu-clock")
        self.click("#rows tr", "second")
        self.choose("#process", "all")
        self.choose("#event", "off-cpu")
        self.assertEqual([self.texts(".chip"), self.colour(0.5, 2)[3]], [["no samples ofsecond"], 255])

    def test_namesakes_are_compared_by_object(self):
        old, new = begun(), begun()
        for log, count in (old, 10), (new, 90):
            log.samples(50, ["work"])
            log.samples(count, [("work", "/no/such/libx.so")])
        self.compare(new, old)
        self.assertEqual(self.table("Object", "Self change"), ["libx.so +80.0 ms", "app 0"])

    def test_what_cannot_be_compared_is_said(self):
        old, new = begun(), begun()
        old.samples(30, ["main", "load", MEMCPY])
        old.samples(5, "main", event=old.event("page-faults", "", 1), weight=1)
        new.samples(30, [None, MEMCPY])
        new.samples(5, [None], event=new.event("branches", "", 1), weight=1)
        self.compare(new, old)
        self.assertRegex(" ".join(self.texts("#warnings p")),
                         "Only the baseline has samples of page-faults.*branches is not compared.*app lacks function names in this run")
        self.assertEqual(self.table("Function", "Total change"), ["[app] 0", "memcpy 0"])

    def test_like_waits_are_noise(self):
        runs = begun(name="off-cpu", flags=OFF_CPU), begun(name="off-cpu", flags=OFF_CPU)
        for log, jitter in zip(runs, (0, 40000)):
            log.samples(20, "main sleep", weight=10 * MS + jitter)
            log.samples(1, "main join", weight=200 * MS - jitter)
        self.compare(*runs)
        self.assertEqual(self.script("return [$$('td.noise').length, $$('td.grew, td.shrank').length]"), [6, 0])
        self.assertEqual(self.colour(0.2, 3), self.colour(0.8, 3))

    def test_a_large_page_says_what_it_left_out(self):
        with open(self.dir / "large", "wb") as out:
            subprocess.run([workload("large_log"), "160000", "20", "20", "2", "160000"], stdout=out, check=True)
        self.open(self.dir / "large")
        self.assertRegex(self.read("#warnings"), "states shorter than .* are summed")
        running, blocked = (float(re.search(state + r"([\d.]+) s", self.read("#details"))[1]) for state in ("running", "blocked"))
        self.assertEqual([running, blocked], [136, 24])
        self.assertLess(self.script("return $$('*').length"), 2000)

    def test_rare_calls_are_left_out_and_self_stays_exact(self):
        with open(self.dir / "large", "wb") as out:
            subprocess.run([workload("large_log"), "7000", "2", "6500", "480", "0"], stdout=out, check=True)
        self.open(self.dir / "large", address="#search=function_7")
        self.assertRegex(self.read("#warnings"), r"calls with fewer than 2 samples are shown as \[rare calls\]")
        want = {row["name"]: row["self"] / MS for row in self.functions(self.dir / "large")}
        for row in self.table("Function", "Self")[:50]:
            self.assertEqual(float(row.split()[1]), want[row.split()[0]])

    def functions(self, log):
        lines = map(json.loads, self.pmc("report", "--json", "-i", log).stdout.splitlines())
        return [line for line in lines if line["type"] == "function"]
