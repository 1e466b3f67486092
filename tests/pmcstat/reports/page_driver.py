"""Opens the page of a log in a browser, and uses it as a person would."""

import unittest

from scripted import ReportCase

try:
    from support.browser import Browser, program_of
except ImportError:
    Browser = None

ROW = 18


class PageDriver(ReportCase):
    browser_name = None

    @classmethod
    def setUpClass(cls):
        if Browser is None:
            raise unittest.SkipTest("python3-websocket is not installed")
        if not program_of(cls.browser_name):
            raise unittest.SkipTest(f"{cls.browser_name} is not installed")
        cls.browser = Browser(cls.browser_name)
        cls.addClassCleanup(cls.browser.close)

    def open(self, log, *args, address="", size=(1120, 800)):
        self.pages = getattr(self, "pages", 0) + 1
        page = self.dir / f"page{self.pages}.html"
        self.report(log, "--flamegraph", page, *args)
        self.url = page.as_uri()
        self.browser.point((0, 0))
        self.browser.resize(*size)
        self.browser.open(self.url + address)

    def tearDown(self):
        fetched = self.script("return performance.getEntriesByType('resource').map(entry => entry.name)")
        problems, self.browser.problems = self.browser.problems, []
        self.assertEqual([problems, [url for url in fetched if not url.startswith("data:")]], [[], []])

    def script(self, body, *arguments):
        return self.browser.run(body, *arguments)

    def read(self, selector):
        return self.script("return $(args[0]).textContent", selector)

    def texts(self, selector):
        return self.script("return $$(args[0]).map(found => found.textContent)", selector)

    def address(self):
        return self.script("return location.hash")

    def focused(self):
        return self.script("return document.activeElement.id || document.activeElement.textContent")

    def box(self, selector):
        return self.script("return $(args[0]).getBoundingClientRect()", selector)

    def is_shown(self, selector):
        return self.box(selector)["height"] > 0

    def click(self, selector, text="", pointer="mouse"):
        """The first of the elements that holds the text."""
        box = self.script("""const found = $$(args[0]).find(each => each.textContent.includes(args[1]));
                             found.scrollIntoView({ block: "nearest" });
                             await frame();
                             return found.getBoundingClientRect()""", selector, text)
        self.tap(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, pointer)

    def tap(self, x, y, pointer="mouse"):
        """A browser may make the click of a touch some time after the touch."""
        self.script("window.clicked = new Promise(done => addEventListener('click', done, { once: true }))")
        self.browser.point((x, y), press=True, pointer=pointer)
        self.script("await window.clicked")

    def press(self, *keys, holding=""):
        self.browser.press("".join(keys), holding)

    def choose(self, menu, item):
        self.script("""const menu = $(args[0]);
                       menu.value = [...menu.options].find(option => option.text === args[1]).value;
                       menu.dispatchEvent(new Event("change"))""", menu, item)

    def chosen(self, menu):
        return self.script("return $(args[0]).selectedOptions[0].text", menu)

    def table(self, *columns):
        rows = self.script("""
            const titles = $$("th").map(cell => cell.textContent);
            return $$("#rows tr").map(row => args.map(title => row.cells[titles.indexOf(title)].firstChild?.textContent ?? ""))
            """, *columns)
        return [" ".join(row) for row in rows]

    def frame_point(self, across, depth):
        box = self.script("await frame(); return $('#graph > div').getBoundingClientRect()")
        return box["x"] + across * box["width"], box["y"] + (depth + 0.5) * ROW

    def hover(self, point):
        """Puts the mouse there, and gives the lines of the tip."""
        self.browser.point((point[0] + 1, point[1]), point)
        return self.script("return $('#tip').hidden ? [] : $$('#tip > *').map(line => line.textContent)")

    def frame_at(self, across, depth):
        """The name of the frame under the mouse, or None."""
        return next(iter(self.hover(self.frame_point(across, depth))), None)

    def zoom(self, across, depth):
        self.tap(*self.frame_point(across, depth))

    def pixel(self, surface, x, y):
        return self.script("""
            const canvas = $(`${args[0]} canvas`), corner = canvas.getBoundingClientRect();
            return [...canvas.getContext("2d").getImageData(args[1] - corner.x, args[2] - corner.y, 1, 1).data]
            """, surface, x, y)

    def colour(self, across, depth):
        x, y = self.frame_point(across, depth)
        return self.pixel("#graph", x, y - ROW / 2 + 2)

    def matched_pixels(self):
        """How many of the graph's pixels in view have the colour of a match."""
        return self.script("""
            await frame();
            const canvas = $("#graph canvas"), { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
            let count = 0;
            for (let i = 0; i < data.length; i += 4)
                count += data[i + 3] === 255 && data[i + 2] > data[i] + 30 && data[i] > data[i + 1] + 20;
            return count""")

    def track_rows(self):
        """By the name in its tip, the top and bottom of each track in view."""
        return self.script("""
            await frame();
            const canvas = $("#timeline canvas"), { x, top, bottom } = canvas.getBoundingClientRect(), rows = {};
            for (let y = Math.ceil(top); y < bottom; y++) {
                canvas.dispatchEvent(new PointerEvent("pointermove", { clientX: x + 50, clientY: y }));
                if (!$("#tip").hidden)
                    (rows[$("#tip b").textContent] ??= [y])[1] = y;
            }
            return rows""")

    def track_point(self, name, across, down=0.4):
        """`across` is a fraction of the time in view."""
        box, (top, bottom) = self.box("#timeline canvas"), self.track_rows()[name]
        names = round(min(max(box["width"] * 0.17, 104), 230))
        return box["x"] + names + across * (box["width"] - names - 4), top + down * (bottom - top)

    def drag(self, name, start, end, pointer="mouse"):
        (x0, y), (x1, _) = self.track_point(name, start), self.track_point(name, end)
        self.browser.point((x0, y), ((x0 + x1) / 2, y), (x1, y), press=True, pointer=pointer)
