"""Headless Chromium and Firefox, both driven by WebDriver BiDi."""

import base64
import contextlib
import json
import os
import re
import shutil
import subprocess
import tempfile
import threading
import urllib.request
from pathlib import Path

import websocket

PATIENCE = 120

CHROMIUM_FLAGS = ["--headless=new", "--disable-gpu", "--disable-dev-shm-usage", "--disable-background-networking",
                  "--disable-component-update", "--no-proxy-server", "--disable-smooth-scrolling",
                  "--disable-site-isolation-trials",
                  "--disable-features=BackForwardCache,RenderDocument,SpareRendererForSitePerProcess",
                  "--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE 127.0.0.1"]
FIREFOX_PREFERENCES = {"network.dns.disabled": True, "network.proxy.type": 0, "general.smoothScroll": False,
                       "dom.ipc.processPrelaunch.enabled": False, "browser.newtabpage.enabled": False,
                       "browser.newtab.preload": False, "fission.autostart": False, "places.history.enabled": False,
                       "browser.sessionhistory.max_total_viewers": 0, "ui.prefersReducedMotion": 1,
                       "layout.frame_rate": 30}


def program_of(name):
    """The program that starts a browser, or None if that is not installed."""
    if name == "chromium":
        return shutil.which("chromium") and shutil.which("chromedriver")
    return shutil.which("firefox-esr") or shutil.which("firefox")


def drain(pipe):
    with pipe:
        pipe.read()


class Browser:
    def __init__(self, name):
        self.name, self.sent, self.size = name, 0, None
        self.problems = []
        self.cleanup = contextlib.ExitStack()
        try:
            self.home = Path(self.cleanup.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
            self.start_chromium() if name == "chromium" else self.start_firefox()
            self.call("session.subscribe", events=["log.entryAdded"])
            # Firefox's first tab leaves the focus in the address bar.
            self.context = self.call("browsingContext.create", type="tab")["context"]
        except BaseException:
            self.close()
            raise

    def close(self):
        self.cleanup.close()

    def start(self, arguments, announcement):
        """Starts the browser's program, and gives the port that it announces."""
        process = subprocess.Popen(
            [program_of(self.name), *arguments], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT, text=True, errors="replace",
            env={**os.environ, "HOME": str(self.home), "TMPDIR": str(self.home)})
        self.cleanup.callback(process.wait)
        self.cleanup.callback(process.terminate)
        for line in process.stdout:
            if found := re.search(announcement, line):
                # What it says later must not fill the pipe.
                threading.Thread(target=drain, args=[process.stdout], daemon=True).start()
                return int(found[1])
        raise RuntimeError(f"{self.name} did not start")

    def connect(self, url):
        self.socket = websocket.create_connection(url, PATIENCE, suppress_origin=True, http_no_proxy=["*"],
                                                  skip_utf8_validation=True)
        self.cleanup.callback(self.socket.shutdown)

    def start_chromium(self):
        port = self.start(["--port=0"], r"successfully on port (\d+)")
        options = {"binary": shutil.which("chromium"), "args": CHROMIUM_FLAGS + ["--no-sandbox"] * (os.geteuid() == 0)}
        wanted = {"capabilities": {"alwaysMatch": {"webSocketUrl": True, "goog:chromeOptions": options}}}
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"http://127.0.0.1:{port}/session", json.dumps(wanted).encode(), PATIENCE) as answer:
            session = json.load(answer)["value"]
        self.cleanup.callback(direct.open, urllib.request.Request(
            f"http://127.0.0.1:{port}/session/{session['sessionId']}", method="DELETE"), timeout=PATIENCE)
        self.connect(session["capabilities"]["webSocketUrl"])

    def start_firefox(self):
        (self.home / "user.js").write_text("".join(
            f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in FIREFOX_PREFERENCES.items()))
        port = self.start(["--headless", "--no-remote", "--profile", self.home, "--remote-debugging-port=0", "about:blank"],
                          r"BiDi listening on ws://127.0.0.1:(\d+)")
        self.connect(f"ws://127.0.0.1:{port}/session")
        self.call("session.new", capabilities={})

    def call(self, method, **parameters):
        self.sent += 1
        self.socket.send(json.dumps({"id": self.sent, "method": method, "params": parameters}))
        while (message := json.loads(self.socket.recv())).get("id") != self.sent:
            if message.get("method") == "log.entryAdded":
                self.problems.append(message["params"])
        if message["type"] == "error":
            raise RuntimeError(f"{method}: {message['message']}")
        return message["result"]

    def run(self, body, *arguments):
        """Runs the body of an async function of `args`, in which $ and $$ find elements."""
        done = self.call("script.evaluate", target={"context": self.context}, awaitPromise=True, expression=f"""
            (async (args, $, $$, frame) => {{ {body} }})({json.dumps(arguments)}, query => document.querySelector(query),
                query => [...document.querySelectorAll(query)], () => new Promise(requestAnimationFrame))
                .then(value => JSON.stringify(value ?? null))""")
        if done["type"] == "exception":
            raise RuntimeError(done["exceptionDetails"]["text"])
        return json.loads(done["result"]["value"])

    def wait_until_drawn(self):
        self.run("do await frame(); while (document.body?.hasAttribute('aria-busy')); await frame()")

    def open(self, url):
        self.call("browsingContext.navigate", context=self.context, url=url, wait="complete")
        self.wait_until_drawn()

    def reload(self):
        self.call("browsingContext.reload", context=self.context, wait="complete")
        self.wait_until_drawn()

    def traverse(self, steps):
        """Back or Forward, within the page."""
        self.run("await new Promise(done => { addEventListener('popstate', done, { once: true }); history.go(args[0]) })", steps)

    def resize(self, width, height):
        if self.size != (width, height):
            self.call("browsingContext.setViewport", context=self.context, viewport={"width": width, "height": height})
        self.size = width, height

    def act(self, source):
        self.call("input.performActions", context=self.context, actions=[source])

    def point(self, *points, press=False, pointer="mouse"):
        """Moves through the points; pressing from the first to the last, it clicks or drags."""
        moves = [{"type": "pointerMove", "x": round(x), "y": round(y)} for x, y in points]
        if press:
            moves = [moves[0], {"type": "pointerDown", "button": 0}, *moves[1:], {"type": "pointerUp", "button": 0}]
        self.act({"type": "pointer", "id": pointer, "parameters": {"pointerType": pointer}, "actions": moves})

    def press(self, keys, holding=""):
        strokes = [("keyDown", key) for key in holding] + [(kind, key) for key in keys for kind in ("keyDown", "keyUp")]
        self.act({"type": "key", "id": "keys", "actions": [
            {"type": kind, "value": key} for kind, key in strokes + [("keyUp", key) for key in holding]]})

    def screenshot(self, path):
        Path(path).write_bytes(base64.b64decode(self.call("browsingContext.captureScreenshot", context=self.context)["data"]))
