"""Logs whose every sample is known, and readers of the reports."""

import os
import re
import subprocess
from collections import Counter

from support import Case, workload

START, EVENT, SAMPLE, MAP, NAME, LOST, SYMBOL, TIMES, NOTICE, END = 1, 2, 3, 4, 8, 10, 13, 14, 15, 21
FORK, SWITCH, WAKEUP, REGION = 6, 11, 22, 23
OFF_CPU, TRACE = 0x1, 0x8
USER, TRUNCATED = 0x1, 0x2
MS = 10**6
FUNCTION_BYTES = 0x100

# As they are in a log, and as every report spells them.
HOSTILE = {
    b"semi;colon": "semi;colon",
    b"</script><img src=x onerror=alert(1)>": "</script><img src=x onerror=alert(1)>",
    b"<!--<script>": "<!--<script>",
    b"a&amp;\"b\"'c'\\": "a&amp;\"b\"'c'\\",
    b"two\nfn=lines 7": "two\\x0afn=lines 7",
    b"\x1b[31mred\x1b]0;title\x07": "\\x1b[31mred\\x1b]0;title\\x07",
    b"bad\xff\xc3utf8": "bad\\xff\\xc3utf8",
    "caf\u00e9\u202eright".encode(): "caf\u00e9\\xe2\\x80\\xaeright",
    b"{{script}}%s%n": "{{script}}%s%n",
}


class Log:
    """A function is a name, or (name, object); one called None has no symbol."""

    def __init__(self, command="app --test"):
        self.lines, self.time = [], 1000 * MS
        self.objects, self.addresses, self.known = {}, {}, set()
        self.events = 0
        self.record(START, command)

    def record(self, kind, *fields, pid=-1, tid=-1, cpu=-1, event=-1):
        words = [field if isinstance(field, int) else "x" + os.fsencode(field).hex() for field in fields]
        self.lines.append(" ".join(map(str, [kind, self.time, pid, tid, cpu, event, *words])))

    def event(self, name="cpu-clock", unit="ns", period=MS, flags=0, precise=0):
        self.events += 1
        self.record(EVENT, name, unit, period, flags, precise, event=self.events)
        return self.events

    def task(self, name, pid=10, tid=None):
        self.record(NAME, name, pid=pid, tid=tid or pid)

    def address(self, function, pid=10):
        name, path = function if isinstance(function, tuple) else (function, "/no/such/app")
        number = self.objects.setdefault(path, len(self.objects) + 1)
        if (pid, path) not in self.known:
            self.known.add((pid, path))
            self.record(MAP, path, number, number << 32, 1 << 30, pid=pid, tid=pid)
        if (name, path) not in self.addresses:
            start = self.addresses[name, path] = (len(self.addresses) + 1) * FUNCTION_BYTES
            if name is not None:
                self.record(SYMBOL, name, number, start, FUNCTION_BYTES)
        return (number << 32) + self.addresses[name, path]

    def samples(self, count, stack, event=1, pid=10, tid=None, cpu=0, weight=MS, flags=0, offset=0x10):
        """The stack is outermost first: a list, or names split by blanks."""
        stack = stack.split() if isinstance(stack, str) else stack
        chain = [self.address(function, pid) + offset for function in reversed(stack)]
        for _ in range(count):
            self.time += MS
            self.record(SAMPLE, weight, USER | flags, *chain, pid=pid, tid=tid or pid, cpu=cpu, event=event)

    def write(self, path, wall=2000 * MS, cpu=1500 * MS):
        self.record(TIMES, wall, cpu)
        self.record(END)
        return self.write_cut(path)

    def write_cut(self, path):
        """With no closing totals."""
        with open(path, "wb") as out:
            subprocess.run([workload("script_log")], input="\n".join([*self.lines, ""]).encode(),
                           stdout=out, check=True)
        return path


def begun(process="app", **event):
    log = Log()
    log.event(**event)
    log.task(process)
    return log


MEMCPY = ("memcpy", "/no/such/libc.so.7")


def simple():
    """Forty samples."""
    log = begun()
    log.samples(20, ["main", "fill", MEMCPY])
    log.samples(10, ["main", "load", MEMCPY])
    log.samples(6, "main fill")
    log.samples(4, "main")
    return log


SIMPLE = {"app;main;fill;memcpy": 20, "app;main;load;memcpy": 10, "app;main;fill": 6, "app;main": 4}


def flawed():
    log = begun(precise=2)
    log.samples(15, "main work")
    log.samples(3, "deep", flags=TRUNCATED)
    log.samples(2, ["main", None])
    log.record(LOST, 0, 7)
    log.record(LOST, 1, 5)
    log.record(NOTICE, "the rings were made smaller")
    return log


FLAWS = ["20 samples: 7 lost, 5 throttled, 3 truncated (15.0%), 2 unnamed (10.0%)",
         "wall time 2.000 s, CPU time 1.500 s", "precise level 2", "the rings were made smaller"]


def hostile():
    """One sample for each name, which is also an event's, a process's and a file's."""
    log = Log(b" ".join(HOSTILE))
    log.event(b"../" + b"".join(HOSTILE))
    log.record(NOTICE, b" ".join(HOSTILE))
    for pid, name in enumerate(HOSTILE, 10):
        log.task(name, pid)
        log.samples(1, ["main", (name, b"/no/such/" + name)], pid=pid)
    return log


def read_folded(text):
    stacks = Counter()
    for line in text.splitlines():
        stack, count = line.rsplit(" ", 1)
        stacks[stack] += int(count)
    return stacks


def read_callgraph(text):
    """For each section: its heading, and the (depth, count, name) of its lines."""
    sections = []
    for line in text.splitlines():
        if line.startswith("@ "):
            sections.append((line, []))
        elif found := re.fullmatch(r"( *)[\d.]{5}%  \[(\d+)\] +(.*?)(?: @ .*)?", line):
            sections[-1][1].append((len(found[1]), int(found[2]), found[3]))
    return sections


class ReportCase(Case):
    def log(self, log, name="log"):
        return log.write(self.dir / name)

    def report(self, log, *args, **options):
        """The standard output of an analysis."""
        return self.pmcstat("-R", self.log(log) if isinstance(log, Log) else log, *args, **options).stdout

    def folded(self, log, *args):
        return read_folded(self.report(log, "--folded", "-", *args))

    def text(self, name):
        return (self.dir / name).read_text(encoding="utf-8")

    def assertInert(self, text):
        self.assertNotRegex(text, "[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e\ud800-\udfff]")
