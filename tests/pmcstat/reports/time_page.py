"""usage: time_page.py BROWSER PAGE
For the benchmark: prints, as JSON, the seconds that a page takes to open and to answer selections."""

import json
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))
from support.browser import Browser, program_of

OPENINGS = 5
# From the pointer's release until the frame after the one that shows the result.
DRAG = """
    const canvas = $("#timeline canvas"), { x, y, width } = canvas.getBoundingClientRect(), before = $("#pointed").textContent;
    const send = (type, across) => canvas.dispatchEvent(
        new PointerEvent(type, { clientX: x + width * across, clientY: y + 30, isPrimary: true }));
    canvas.setPointerCapture = () => {};
    send("pointerdown", args[0]);
    const began = performance.now();
    send("pointermove", args[1]);
    send("pointerup", args[1]);
    await frame();
    await frame();
    if ($("#pointed").textContent === before)
        throw new Error("the drag selected nothing");
    return (performance.now() - began) / 1000"""


def main(name, page):
    if not program_of(name):
        return None
    browser, opened = Browser(name), []
    try:
        browser.resize(1400, 900)
        for _ in range(OPENINGS):
            browser.open("about:blank")
            browser.open(Path(page).resolve().as_uri())
            opened.append(browser.run("return performance.now() / 1000"))
        selected = [browser.run(DRAG, 0.18 + 0.02 * i, 0.98 - 0.06 * i) for i in range(9)]
        return {"open": opened, "select": selected, "left_out": browser.run("return $('.left-out')?.textContent ?? ''")}
    finally:
        browser.close()


print(json.dumps(main(*sys.argv[1:])))
