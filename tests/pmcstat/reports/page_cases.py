"""What the page must do in every browser."""

import re

from page_driver import PageDriver
from scripted import (FLAWS, FORK, HOSTILE, MS, OFF_CPU, REGION, SWITCH, TRACE, WAKEUP, begun, flawed, hostile,
                      simple)
from support.keys import BACKSPACE, DOWN, END, ENTER, ESCAPE, LEFT, RIGHT, SHIFT, UP

OUT, PREEMPTED = 0x1, 0x2


def threads_and_events():
    log = simple()
    log.task("worker", 10, 11)
    log.task("other", 20)
    log.task("other", 21)
    log.samples(5, "toil", tid=11)
    log.samples(3, "first", pid=20)
    log.samples(2, "second", pid=21)
    log.samples(2, "sleep", event=log.event("off-cpu", flags=OFF_CPU), weight=700 * MS)
    log.samples(1, "loop", event=log.event("instructions", "", 0, TRACE), weight=12345)
    return log


def compared():
    """This run, and its baseline."""
    old, new = begun("app-old"), begun("app-new")
    for name, before, after in ("gone", 50, 0), ("grows", 20, 80), ("shrinks", 80, 20), ("wavers", 97, 100):
        old.samples(before, ["main", name])
        new.samples(after, ["main", name])
    return new, old


def contended():
    """One second. From 0.4 s to 0.6 s, `waiter` waits for a futex that `holder` has, in stall()."""
    log = begun()
    off_cpu = log.event("off-cpu", flags=OFF_CPU)
    for name, tid in ("holder", 11), ("waiter", 12):
        log.record(FORK, 10, pid=10, tid=tid)
        log.task(name, 10, tid)
        log.record(SWITCH, 0, 0, pid=10, tid=tid, cpu=tid - 11)
    log.samples(400, "main serve", tid=11)
    log.record(SWITCH, OUT, 0x7fff12345678, pid=10, tid=12, cpu=1)
    log.samples(200, "main stall", tid=11)
    log.record(WAKEUP, 12, 1, *(log.address(name) + 16 for name in ("unlock", "main")), pid=10, tid=11, cpu=0)
    log.time -= MS
    log.samples(1, "main lock", event=off_cpu, tid=12, cpu=1, weight=200 * MS)
    log.record(SWITCH, 0, 0, pid=10, tid=12, cpu=1)
    log.samples(200, "main serve", tid=11)
    log.record(SWITCH, OUT | PREEMPTED, 0, pid=10, tid=12, cpu=1)
    log.samples(100, "main finish", tid=11)
    log.record(SWITCH, 0, 0, pid=10, tid=12, cpu=1)
    log.samples(100, "main finish", tid=11)
    return log


class PageCases(PageDriver):
    def open_timed(self, log, **options):
        """The recording ends at its last record, so a fraction of the timeline is one of its samples."""
        self.open(log.write(self.dir / "log", wall=log.time - 1000 * MS), **options)

    def compare(self, new, old, **options):
        self.open(new, "--baseline", self.log(old, "old"), **options)

    def amount(self, function, column="Self"):
        """In milliseconds."""
        row = next(row for row in self.table("Function", column) if row.startswith(function + " "))
        return float(row.split()[1]) * {"s": 1000, "ms": 1}[row.split()[2]]

    def test_click_zooms(self):
        self.open(simple())
        self.assertEqual([self.frame_at(0.1, depth) for depth in range(5)], ["all", "app", "main", "fill", "memcpy"])
        self.assertIsNone(self.frame_at(0.95, 3))
        self.assertEqual(self.frame_at(0.7, 3), "load")
        self.assertRegex(self.read("#pointed"), r"^load25\.0% ±1\d\.\d, 10\.0 ms, 10 samples")
        self.zoom(0.7, 3)
        self.assertEqual([self.frame_at(0.1, 3), self.frame_at(0.95, 4)], ["load", "memcpy"])
        self.click(".chip", "zoom")
        self.assertEqual([self.frame_at(0.1, 3), self.focused()], ["fill", "graph"])

    def test_table(self):
        log = simple()
        log.samples(1, "main main main")
        self.open(log)
        self.assertEqual(self.table("Function", "Self", "Total", "Object"), [
            "memcpy 30.0 ms 30.0 ms libc.so.7", "fill 6.00 ms 26.0 ms app", "main 5.00 ms 41.0 ms app", "load 0 10.0 ms app"])
        for title, order in (("Total", "main memcpy fill load"), ("Total", "load fill memcpy main"),
                             ("Function", "fill load main memcpy")):
            self.click("th button", title)
            self.assertEqual([self.table("Function"), self.focused()], [order.split(), title])
        self.click("#rows tr")
        self.assertEqual(self.read("#matched"), "63.4% matched")
        self.assertEqual(self.texts("#details .line"), ["100.0%main", "76.9%memcpy"])
        self.press(DOWN, ENTER)
        self.assertEqual(self.read("#matched"), "24.4% matched")

    def test_the_address_holds_the_view(self):
        def view():
            return (self.chosen("#process"), self.script("return $('#search').value"), self.texts(".chip"),
                    self.table("Function"), self.frame_at(0.05, 3))

        self.open(threads_and_events())
        views = [view()]
        for step in (lambda: self.choose("#process", "app (pid 10)"), lambda: self.zoom(0.65, 3),
                     lambda: self.press("/memc", ESCAPE)):
            step()
            views.append(view())
        self.assertEqual(views[3], ("app (pid 10)", "memc", ["processapp (pid 10)", "zoomload"], ["memcpy"], "load"))
        for steps, index in (-1, 2), (-1, 1), (-1, 0), (2, 2), (1, 3):
            self.browser.traverse(steps)
            self.assertEqual(view(), views[index])
        self.browser.reload()
        self.assertEqual(view(), views[3])
        self.open(threads_and_events(), address=self.address())
        self.assertEqual(view(), views[3])

    def test_keyboard(self):
        self.open(simple())
        for keys, name in ((DOWN * 4, "fill"), (RIGHT, "load"), (DOWN, "memcpy"), (UP, "load"), (ENTER + LEFT, "load"),
                           (BACKSPACE + LEFT, "fill"), ("/memcpy" + ENTER, "memcpy50.0%"), ("n", "memcpy25.0%")):
            self.press(keys)
            self.assertRegex(self.read("#pointed"), f"^{name}")
        self.click("#invert")
        self.press(DOWN * 2)
        self.assertRegex(self.read("#pointed"), "^memcpy75.0%")
        self.press("f?")
        self.assertEqual([self.is_shown("#lower"), self.is_shown("#help")], [False, True])

    def test_focus_stays_useful(self):
        log = begun()
        for i in range(120):
            log.samples(1, [f"f{i:03}"])
        self.open(log)
        self.click("#rows tr", "f001")
        self.press(ESCAPE, ESCAPE)
        self.assertEqual(self.texts("tr.chosen"), [])
        self.assertIn("f001", self.focused())
        self.press(END, DOWN, ENTER)
        self.assertIn("f100", self.focused())
        self.assertEqual([len(self.table("Function")), self.is_shown("#more")], [120, False])
        self.press("f")
        self.assertEqual(self.focused(), "graph")

    def test_losses_are_in_view_light_and_dark(self):
        self.open(flawed(), address="#theme=light")
        for flaw in FLAWS:
            self.assertIn(flaw, self.script("return $('#notes').innerText"))
        self.assertIn("7 lost", self.read("li.flawed"))
        light = self.colour(0.9, 0)
        self.press("d")
        self.assertLess(max(self.colour(0.9, 0)[:3]), min(light))
        self.assertEqual(self.script("return getComputedStyle(document.body).colorScheme"), "dark")

    def test_baseline(self):
        self.compare(*compared())
        grew, shrank, same = (self.colour(across, 3)[:3] for across in (0.3, 0.49, 0.9))
        self.assertGreater(grew[0], grew[2] + 50)
        self.assertGreater(shrank[2], shrank[0] + 50)
        self.assertLess(max(same) - min(same), 10)
        for across, verdict in (0.3, "+60.0 ms, +300%"), (0.9, "+3.00 ms, within noise"):
            self.assertIn(verdict, self.hover(self.frame_point(across, 3)))
        self.assertEqual(self.table("Function", "Self change"),
                         ["grows +60.0 ms", "shrinks −60.0 ms", "gone −50.0 ms", "wavers +3.00 ms", "main 0"])
        self.click("button.gone", "gone50.0 ms")
        self.assertEqual([self.chosen("#widths"), self.frame_at(0.1, 3)], ["baseline", "gone"])
        self.choose("#compare", "shares")
        self.assertEqual(self.table("Function", "Self change")[0], "grows +31.9 pt")
        self.assertIn("247 samples", self.texts(".notes")[1])

    def test_narrow_windows_show_names_and_shares(self):
        self.compare(*compared())
        for width in 375, 600, 800, 1000, 1400:
            self.browser.resize(width, 800)
            self.assertEqual(self.script("""
                await frame();
                const cells = $$("#rows td"), page = document.documentElement;
                return [cells.filter(cell => cell.scrollWidth > cell.clientWidth || cell.getBoundingClientRect().right > innerWidth)
                    .map(cell => cell.textContent), $("td.name").clientWidth > 100, page.scrollWidth <= page.clientWidth]
                """), [[], True, True], width)

    def test_touch_shows_details(self):
        self.compare(*compared(), size=(375, 1200))
        self.tap(*self.frame_point(0.3, 3), "touch")
        self.assertRegex(self.read("#pointed"), r"^grows40\.0%.*\+300%.*baseline 8\.1%")
        self.assertEqual(self.address(), "")
        self.click("#rows tr", "shrinks", "touch")
        self.assertRegex(self.read("#details"), r"^shrinks.*−75%")
        self.assertLessEqual(self.box("#details")["bottom"], 1200)

    def test_hostile_names(self):
        self.open(hostile())
        self.assertEqual(set(self.table("Function")), {"main", *HOSTILE.values()})
        self.assertIn(self.frame_at(0.05, 3), HOSTILE.values())
        self.click("#rows tr", "onerror")
        self.choose("#process", next(item for item in self.texts("#process option") if "onerror" in item))
        self.browser.reload()
        self.assertEqual([len(self.table("Function")), len(self.texts(".chip"))], [2, 2])
        self.assertEqual(self.script("return [$$('script').length, $$('img').length]"), [3, 0])

    def test_timeline_drag_selects(self):
        for pointer, size in ("mouse", (1120, 800)), ("touch", (375, 1200)):
            self.open_timed(contended(), size=size)
            self.drag("holder 11", 0.55, 0.45, pointer)
            self.script("while (!location.hash) await frame()")
            self.assertEqual([self.table("Function"), self.frame_at(0.5, 3)], [["stall", "main"], "stall"])
            start, end = map(float, re.fullmatch(r"#time=(.*):(.*)", self.address()).groups())
            self.assertAlmostEqual(start, 0.45, delta=0.01)
            self.assertAlmostEqual(self.amount("stall"), 1000 * (end - start), delta=1)
            self.browser.traverse(-1)
            self.assertEqual(self.amount("serve"), 600)

    def test_timeline_by_keys(self):
        self.open_timed(contended())
        self.press("t", RIGHT * 22)
        self.press(RIGHT * 5, holding=SHIFT)
        self.assertEqual(self.table("Function"), ["stall", "main"])
        self.assertAlmostEqual(self.amount("stall"), 100, delta=1)
        self.press("z")
        self.assertRegex(self.address(), r"time=0\.44:0\.54&window=0\.43:0\.55$")
        self.press(DOWN * 3, ENTER)
        self.assertRegex(self.read("#details h2"), r"^waiter \(tid 12\) blocked for 200 ms")
        self.press("w")
        self.assertEqual(self.chosen("#thread"), "holder (tid 11)")

    def test_timeline_shows_use_and_states(self):
        self.open_timed(contended(), address="#theme=light")
        for across, state, strongest in (0.2, "running for 400 ms", 1), (0.5, "blocked for 200 ms", 2), (0.85, "runnable for 100 ms", 0):
            x, y = self.track_point("waiter 12", across, 1)
            self.assertRegex(self.hover((x, y - 10))[2], state.replace("for", "for( at least)?"))
            colour = self.pixel("#timeline", x, y - 3)[:3]
            self.assertEqual(colour.index(max(colour)), strongest, state)
        busy, idle = (self.pixel("#timeline", *self.track_point(name, 0.2)) for name in ("holder 11", "waiter 12"))
        self.assertGreater(busy[0] - busy[2], 100)
        self.assertLess(abs(idle[0] - idle[2]), 10)
        self.tap(60, self.track_point("waiter 12", 0)[1])
        self.assertRegex(self.read("#details"), "running700 msrunnable100 msblocked200 ms")

    def test_timeline_wait_leads_to_its_waker(self):
        self.open_timed(contended())
        self.tap(*self.track_point("waiter 12", 0.5))
        self.assertRegex(self.read("#details"), r"futex at 0x7fff12345678.*Woken by holder \(tid 11\).*running 100\.0%")
        self.assertEqual(self.texts("#details .line"), ["lock", "main", "unlock", "main"])
        self.click("#details button", "Go to the waker")
        self.assertEqual([self.chosen("#thread"), self.table("Function", "Self")[0]], ["holder (tid 11)", "stall 199 ms"])
        self.browser.traverse(-2)
        self.click("#show-waits")
        self.assertEqual(self.table("Length", "State", "Where", "Woken by"),
                         ["200 ms blocked lock ← main holder (tid 11)", "100 ms runnable  "])
        self.click("#rows tr", "runnable")
        self.assertIn("waited for a CPU", self.read("#details"))

    def test_timeline_region_selects_its_time(self):
        log, (outer, inner) = begun(), ("request", "<b>parse")
        for name, ends, count, stack in ((outer, 0, 200, "read"), (inner, 0, 300, "parse"), (inner, 1, 300, "reply"),
                                         (outer, 1, 200, "idle")):
            log.time += MS // 2
            log.record(REGION, name, ends, pid=10, tid=10)
            log.time -= MS // 2
            log.samples(count, stack)
        self.open_timed(log)
        self.assertEqual(self.hover(self.track_point("app 10", 0.3))[-2:], ["in request, for 800 ms", "in <b>parse, for 300 ms"])
        for down, rows in (0.9, ["parse 300 ms"]), (0.68, ["parse 300 ms", "reply 300 ms", "read 200 ms"]):
            self.tap(*self.track_point("app 10", 0.3, down))
            self.assertEqual(self.table("Function", "Self"), rows)
