"""The flame graph's page, in headless Chromium."""
# test-tag: plain

import json
import os
import random
import shutil
import unittest

from scripted import FLAWS, HOSTILE, MS, OFF_CPU, TRACE, ReportCase, begun, flawed, hostile, simple
from support import need, scratch_directory

try:
    from selenium import webdriver
    from selenium.webdriver.chrome.service import Service
    from selenium.webdriver.common.actions.action_builder import ActionBuilder
    from selenium.webdriver.common.keys import Keys
    from selenium.webdriver.support.select import Select
except ImportError:
    webdriver = None

ROW = 19


class Page(ReportCase):
    @classmethod
    def setUpClass(cls):
        need("chromium", "chromedriver")
        if webdriver is None:
            raise unittest.SkipTest("python3-selenium is not installed")
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        home = scratch_directory()
        for flag in ("--headless=new", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage",
                     "--window-size=1280,900", "--disable-background-networking", "--disable-component-update",
                     "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE 127.0.0.1"):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        options.ignore_local_proxy_environment_variables()
        service = Service(shutil.which("chromedriver"), env={**os.environ, "HOME": str(home), "TMPDIR": str(home)})
        cls.browser = webdriver.Chrome(service=service, options=options)
        cls.addClassCleanup(cls.browser.quit)

    def open(self, log, *args):
        self.report(log, "--flamegraph", "page.html", *args)
        self.url = (self.dir / "page.html").as_uri()
        self.point_at(0, 0)
        self.browser.get_log("performance")
        self.browser.get(self.url)

    def tearDown(self):
        self.assertEqual(self.browser.get_log("browser"), [])
        events = [json.loads(entry["message"])["message"] for entry in self.browser.get_log("performance")]
        urls = {event["params"]["request"]["url"] for event in events if event["method"] == "Network.requestWillBeSent"}
        self.assertEqual({url for url in urls if not url.startswith("data:")}, {self.url})

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def read(self, selector):
        return self.find(selector).get_property("textContent")

    def point_at(self, x, y, click=False):
        actions = ActionBuilder(self.browser, duration=0)
        actions.pointer_action.move_to_location(int(x), int(y))
        if click:
            actions.pointer_action.click()
        actions.perform()

    def point(self, across, depth, click=False):
        """Puts the mouse on a row of the graph, and gives the name that it finds."""
        box = self.find("#canvas").rect
        self.point_at(box["x"] + across * box["width"], box["y"] + (depth + 0.5) * ROW, click)
        return self.read("#tip b") if self.find("#tip").is_displayed() else None

    def colour(self, across, depth):
        return self.browser.execute_script("""
            const canvas = document.getElementById("canvas"), pixel = new OffscreenCanvas(1, 1).getContext("2d");
            pixel.drawImage(canvas, -Math.round(arguments[0] * canvas.width), -arguments[1]);
            return [...pixel.getImageData(0, 0, 1, 1).data]
            """, across, depth * ROW + 3)[:3]

    def press(self, *keys):
        webdriver.ActionChains(self.browser).send_keys(*keys).perform()

    def choose(self, menu, item):
        Select(self.find(menu)).select_by_visible_text(item)

    def table(self, *columns):
        rows = self.browser.execute_script("""
            const titles = [...document.querySelectorAll("th")].map(cell => cell.textContent);
            return [...document.querySelectorAll("#rows tr")].map(row =>
                arguments[0].map(title => row.cells[titles.indexOf(title)].firstChild.textContent))
            """, columns)
        return [" ".join(row) for row in rows]

    def sort_by(self, title):
        self.browser.find_element("xpath", f"//th/button[.='{title}']").click()

    def test_click_zooms(self):
        self.open(simple())
        self.assertEqual([self.point(0.1, depth) for depth in range(5)], ["all", "app", "main", "fill", "memcpy"])
        self.assertIsNone(self.point(0.95, 3))
        self.assertEqual(self.point(0.7, 3), "load")
        self.assertRegex(self.read("#details"), r"^load25\.0% ±1\d\.\d, 10\.0 ms, 10 samples")
        self.point(0.7, 3, click=True)
        self.assertEqual([self.point(0.1, 3), self.point(0.95, 4)], ["load", "memcpy"])
        self.point(0.5, 2, click=True)
        self.assertEqual(self.point(0.1, 3), "fill")
        self.point(0.1, 3, click=True)
        self.find("#reset").click()
        self.assertEqual(self.point(0.7, 3), "load")

    def test_search_counts_each_stack_once(self):
        self.open(simple())
        plain = self.colour(0.8, 3)
        for query, result, rows in (("LOAD", "25.0% matched", ["load"]), ("/(/", "bad regex", None),
                                    ("(", "0.0% matched", []),
                                    ("/^(fill|mem)/", "90.0% matched", ["memcpy", "fill"])):
            self.press("/", query, Keys.ESCAPE)
            self.assertEqual(self.read("#matched"), result)
            if rows is not None:
                self.assertEqual(self.table("Function"), rows)
            if query == "LOAD":
                self.assertGreater(self.colour(0.8, 3)[2], plain[2] + 30)
        self.press(Keys.ESCAPE)
        self.assertEqual((self.read("#matched"), self.colour(0.8, 3)), ("", plain))

    def test_inverted(self):
        self.open(simple())
        self.find("#invert").click()
        self.assertEqual([self.point(0.6, depth) for depth in range(1, 5)], ["memcpy", "load", "main", "app"])
        self.assertEqual([self.point(0.8, 1), self.point(0.95, 1)], ["fill", "main"])
        self.find("#rows tr:nth-child(2)").click()
        self.assertEqual([self.point(0.1, 1), self.point(0.1, 2)], ["fill", "main"])

    def test_table(self):
        log = simple()
        log.samples(1, "main main main")
        self.open(log)
        self.assertEqual(self.table("Function", "Self", "Total", "Object"), [
            "memcpy 30.0 ms 30.0 ms libc.so.7", "fill 6.00 ms 26.0 ms app", "main 5.00 ms 41.0 ms app",
            "load 0 10.0 ms app"])
        for title, order in (("Total", "main memcpy fill load"), ("Total", "load fill memcpy main"),
                             ("Function", "fill load main memcpy")):
            self.sort_by(title)
            self.assertEqual(self.table("Function"), order.split())
        self.find("#rows tr").click()
        self.assertEqual(self.read("#matched"), "63.4% matched")
        self.press(Keys.DOWN, Keys.ENTER)
        self.assertEqual(self.read("#matched"), "24.4% matched")

    def test_keyboard(self):
        self.open(simple())
        for keys, name in ((Keys.DOWN * 4, "fill"), (Keys.RIGHT, "load"), (Keys.DOWN, "memcpy"), (Keys.UP, "load"),
                           (Keys.ENTER + Keys.LEFT, "load"), (Keys.BACKSPACE + Keys.LEFT, "fill"),
                           ("/memcpy" + Keys.ENTER, "memcpy50.0%"), ("n", "memcpy25.0%"),
                           ("i" + Keys.DOWN * 2, "memcpy75.0%")):
            self.press(keys)
            self.assertRegex(self.read("#details"), f"^{name}")
        self.press("f?")
        self.assertEqual([self.find("#functions").is_displayed(), self.find("#help").is_displayed()], [False, True])

    def test_event_process_and_thread(self):
        log = simple()
        log.task("worker", 10, 11)
        log.task("other", 20)
        log.task("other", 21)
        log.samples(5, "toil", tid=11)
        log.samples(3, "first", pid=20)
        log.samples(2, "second", pid=21)
        log.samples(2, "sleep", event=log.event("off-cpu", flags=OFF_CPU), weight=700 * MS)
        log.samples(1, "loop", event=log.event("instructions", "", 0, TRACE), weight=12345)
        self.open(log)
        for menu, item, rows in (("#process", "other", ["first 3.00 ms", "second 2.00 ms"]),
                                 ("#process", "other (pid 21)", ["second 2.00 ms"]),
                                 ("#event", "off-cpu", ["sleep 1.40 s"]), ("#event", "instructions", ["loop 12,345"]),
                                 ("#event", "cpu-clock", None), ("#thread", "worker (tid 11)", ["toil 5.00 ms"])):
            self.choose(menu, item)
            if rows is not None:
                self.assertEqual(self.table("Function", "Self"), rows)
                self.assertEqual(self.point(0.1, 2), rows[0].split()[0])

    def test_losses_are_in_view_light_and_dark(self):
        self.open(flawed())
        for flaw in FLAWS:
            self.assertIn(flaw, self.find("#notes").text)
        self.assertIn("7 lost", self.find(".flawed").text)
        light = self.colour(0.9, 0), self.find("body").value_of_css_property("background-color")
        self.browser.execute_cdp_cmd("Emulation.setEmulatedMedia",
                                     {"features": [{"name": "prefers-color-scheme", "value": "dark"}]})
        self.addCleanup(self.browser.execute_cdp_cmd, "Emulation.setEmulatedMedia", {"features": []})
        self.browser.refresh()
        self.assertLess(max(self.colour(0.9, 0)), min(light[0]))
        self.assertNotEqual(self.find("body").value_of_css_property("background-color"), light[1])
        self.press("d")
        self.assertEqual((self.colour(0.9, 0), self.find("body").value_of_css_property("background-color")), light)

    def test_baseline(self):
        old, new = begun("app-old"), begun("app-new")
        for name, before, after in ("gone", 50, 0), ("grows", 20, 80), ("shrinks", 80, 20), ("wavers", 97, 100):
            old.samples(before, ["main", name])
            new.samples(after, ["main", name])
        self.open(new, "--baseline", self.log(old, "old"))
        grew, shrank, same = (self.colour(across, 3) for across in (0.3, 0.49, 0.9))
        self.assertGreater(grew[0], grew[2] + 50)
        self.assertGreater(shrank[2], shrank[0] + 50)
        self.assertLess(max(same) - min(same), 10)
        for across, verdict in (0.3, "+60.0 ms, grew by 300%"), (0.9, "+3.00 ms, within sampling error"):
            self.point(across, 3)
            self.assertIn(verdict, self.read("#details"))
        self.sort_by("Self change")
        self.assertEqual(self.table("Function", "Self change"),
                         ["grows +60.0 ms", "wavers +3.00 ms", "main 0", "gone −50.0 ms", "shrinks −60.0 ms"])
        self.choose("#widths", "baseline")
        self.assertEqual(self.point(0.1, 3), "gone")
        self.choose("#compare", "shares")
        self.assertEqual(self.table("Function", "Self change")[0], "grows +31.9 pt")
        self.assertIn("247 samples", self.find("#baseline-notes").text)

    def test_hostile_names(self):
        self.open(hostile())
        self.assertEqual(set(self.table("Function")), {"main", *HOSTILE.values()})
        self.assertIn(self.point(0.05, 3), HOSTILE.values())
        self.assertEqual([len(self.browser.find_elements("tag name", tag)) for tag in ("script", "img")], [2, 0])

    def test_long_names_keep_their_last_part(self):
        self.open(simple())
        for name, room, short in (("std::sort", 9, "std::sort"), ("core::slice::sort", 8, "…e::sort"),
                                  ("Map<a::b>::insert_unique<c::d>", 7, "insert…"), ("plain_function", 6, "plain…")):
            self.assertEqual(self.browser.execute_script("return shorten(...arguments)", name, room), short)

    def test_no_samples(self):
        self.open(begun())
        self.press("i/x", Keys.ENTER, Keys.DOWN, Keys.DOWN, Keys.ENTER)
        self.assertTrue(self.find("#empty").is_displayed())

    def test_a_stack_deeper_than_the_window(self):
        log = begun()
        log.samples(1, [f"f{i}" for i in range(500)])
        self.open(log)
        self.assertGreater(self.find("#graph").get_property("scrollTop"), 450 * ROW)
        self.press("/f100", Keys.ENTER)
        self.assertRegex(self.read("#details"), "^f100")
        self.assertLessEqual(self.find("#graph").get_property("scrollTop"), 102 * ROW)
        self.assertLess(self.find("#canvas").rect["height"], 900)

    def test_100000_stacks_cost_what_is_drawn(self):
        log, chance = begun(), random.Random(1)
        for i in range(100000):
            log.samples(1, [f"a{i % 10}", f"b{i // 10 % 100}", f"c{i // 1000}", f"leaf{chance.randrange(5000)}"])
        self.open(log)
        self.assertIn("100,000 samples", self.read("#details"))
        self.assertLess(self.browser.execute_script("return document.querySelectorAll('*').length"), 1000)
        self.assertLess(self.browser.execute_script("return graph.rows.flat().length"), 2000)
        self.point(0.05, 2, click=True)
        self.assertEqual(self.point(0.005, 3), "b0")
        self.assertRegex(self.point(0.5, 4), r"^c\d+$")
        self.press("/", "/^c7$/")
        self.assertEqual(self.read("#matched"), "1.0% matched")
