"""The page, in headless Chromium: with the cases about sums and words, which need only one browser."""
# test-tag: plain

import json
import re
import subprocess

import page_cases
from page_cases import contended, threads_and_events
from page_driver import ROW
from scripted import LOST, MEMCPY, MS, OFF_CPU, begun, simple
from support import SOURCE, need, workload
from support.keys import DOWN, ENTER, ESCAPE


class Chromium(page_cases.PageCases):
    browser_name = "chromium"

    def test_search_counts_each_stack_once(self):
        self.open(simple())
        for query, result, rows in (("LOAD", "25.0% matched", ["load"]), ("/(/", "bad regex", None),
                                    ("(", "0.0% matched", []), ("/^(fill|mem)/", "90.0% matched", ["memcpy", "fill"])):
            self.press("/", query, ESCAPE)
            self.assertEqual([self.read("#matched"), self.matched_pixels() > 0], [result, bool(rows)])
            if rows is not None:
                self.assertEqual(self.table("Function"), rows)
        self.press(ESCAPE)
        self.assertEqual([self.read("#matched"), self.matched_pixels()], ["", 0])

    def test_inverted(self):
        self.open(simple())
        self.click("#invert")
        self.assertEqual([self.frame_at(0.6, depth) for depth in range(1, 5)], ["memcpy", "load", "main", "app"])
        self.assertEqual([self.frame_at(0.8, 1), self.frame_at(0.95, 1)], ["fill", "main"])

    def test_what_is_chosen_comes_into_view(self):
        log = begun()
        log.samples(3000, ["main", *(f"f{i}" for i in range(80)), "hottest"])
        log.samples(1, "main a narrow")
        log.samples(2, "main z narrow")
        self.open(log)
        self.assertGreater(self.script("return $('#graph').scrollTop"), 50 * ROW)
        self.assertLess(self.box("#graph canvas")["height"], 800)
        self.script("$('#graph').scrollTop = 0")
        self.click("#rows tr", "hottest")
        self.assertGreater(self.matched_pixels(), 5000)
        for inverted in range(2):
            self.press("/narrow")
            self.assertGreater(self.matched_pixels(), 1000)
            for key, samples in ((ENTER, 3), ) if inverted else ((ENTER, 2), ("n", 1), ("n", 2), ("N", 1)):
                self.press(key)
                self.assertRegex(self.read("#pointed"), f"^narrow.* {samples} sample")
                self.assertGreater(self.matched_pixels(), 1000)
            self.press(ESCAPE, ESCAPE, "i")

    def test_a_cut_log_warns_first(self):
        self.open(simple().write_cut(self.dir / "cut"))
        self.assertRegex(self.script("return document.body.innerText"), r"^app --test\s+The recording is incomplete")
        self.assertIn("0 lost", self.read("li.flawed"))

    def test_no_samples(self):
        self.open(begun())
        self.press("i/x", ENTER, DOWN, DOWN, ENTER, " nwtz+")
        self.assertEqual(self.read("#empty"), "There are no samples to show.")

    def test_timeline_range_agrees_with_the_tool(self):
        self.open_timed(contended(), address="#time=0.35:0.45")
        self.assertEqual({name: self.amount(name) for name in ("serve", "stall")},
                         {stack.split(";")[-1]: count for stack, count in
                          self.folded(self.dir / "log", "--time", "0.35:0.45", "--event", "cpu-clock").items()})
        self.drag("holder 11", 0.45, 0.9)
        self.assertRegex(self.address(), r"^#time=0\.35:0\.(89|9)")
        self.browser.traverse(-1)
        self.choose("#event", "off-cpu")
        self.assertEqual(self.table("Function", "Self")[0], "lock 50.0 ms")

    def test_timeline_shows_losses(self):
        log = begun()
        log.samples(500, "main")
        log.time += 100 * MS
        log.record(LOST, 0, 99, cpu=0)
        log.samples(400, "main")
        self.open_timed(log)
        self.assertIn("up to 99 lost", self.hover(self.track_point("app 10", 0.55)))
        self.assertGreater(*self.pixel("#timeline", *self.track_point("app 10", 0.55))[:2])
        for start, end, quality in (0.1, 0.2, "0 lost"), (0.4, 0.7, "up to 99 lost"):
            self.drag("app 10", start, end)
            self.assertRegex(self.read(".quality"), rf"^\d+ samples: {quality}, 0 truncated, 0 unnamed")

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

    def test_times_are_rounded_and_sums_stay_exact(self):
        with open(self.dir / "large", "wb") as out:
            subprocess.run([workload("large_log"), "2100000", "2", "3", "1", "0"], stdout=out, check=True)
        self.open(self.dir / "large", address="#time=100:300")
        self.assertRegex(self.read("#warnings"), r"times of samples are rounded down to (100\.0+ ms|0\.100 s)")
        self.assertIn("400,000 samples", self.read(".quality"))

    def test_a_real_recording_shows_its_commands(self):
        self.pmc("record", "-o", "real", "--", "sh", "-c", 'sleep 0.2; "$0" 50; true', workload("spin"), "<img src=x>")
        self.open(self.dir / "real", address="#waits=1")
        tips = {name.split()[0]: self.hover((60, top + 5)) for name, (top, _) in self.track_rows().items()}
        self.assertEqual(tips["sleep"][1], "sleep 0.2")
        self.assertTrue(tips["sh"][1].endswith(" '<img src=x>'"), tips)
        self.assertTrue(any(row.startswith("blocked sleep (") for row in self.table("State", "Thread")))
        self.click("#show-functions")
        self.assertIn("spin_heavy", self.table("Function"))

    def test_lines_and_instructions(self):
        need("cc")
        for name in "touches.c", "touch.h":
            text = (SOURCE / "tests/pmc_tool/subjects" / name).read_text()
            (self.dir / name).write_text(text.replace("first", "</script><img src=x>"))
        self.command("cc", "-O1", "-g", "-o", "app", "touches.c")
        self.pmc("record", "--no-call-graph", "-e", "page-faults:u", "-c", "1", "./app")
        self.pmc("view", "--source", "-o", "code.html")
        self.browser.resize(1120, 800)
        self.browser.open((self.dir / "code.html").as_uri())
        self.click("#rows tr", "touch_pages")
        self.click("#details button", "60.0%touches.c:18 *at = 1;")
        rows = self.script("return $$('#code tr').map(row => [...row.cells].map(cell => cell.textContent.trim()))")
        self.assertIn(["60.0%", "60.0%", "18", "*at = 1; /* </script><img src=x> */"], rows)
        self.assertIn(["", "10.0%", "22"], [row[:3] for row in rows])
        self.assertEqual([row[0] for row in rows if len(row) == 3 and "%" in row[0]], ["60.0%", "30.0%", "10.0%"])
        self.assertIn("has no skid", self.read("#code"))
        self.press(ESCAPE)
        self.assertEqual([self.is_shown("#code"), self.texts(".chip")], [False, ["functiontouch_pages"]])

    def functions(self, log):
        lines = map(json.loads, self.pmc("report", "--json", "-i", log).stdout.splitlines())
        return [line for line in lines if line["type"] == "function"]
