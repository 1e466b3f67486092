"""What the tests of the exports that keep time share: recordings, and our own totals of them."""

import json
from collections import Counter

from pmc_tool.listing import ListingCase
from pmcstat.reports.scripted import LOST, MS, OFF_CPU, REGION, SWITCH, WAKEUP, MEMCPY, USER, begun
from support import workload

SUFFIXES = {"firefox": "firefox.json", "perfetto": "pftrace", "speedscope": "speedscope.json", "perf": "perf.data"}
SWITCH_IN, SWITCH_OUT, REGION_END = 0, 1, 1
STATES = ("running", "runnable", "blocked")
SECRET = "hunter2"


def story():
    """Thread 11 waits for 30 ms until 10 wakes it. Then come faults of unequal weights, and a loss."""
    log = begun()
    waits = log.event("off-cpu", flags=OFF_CPU, period=0)
    faults = log.event("page-faults", unit="", period=0)
    log.task("waiter", tid=11)
    for tid in 10, 11:
        log.record(SWITCH, SWITCH_IN, 0, pid=10, tid=tid, cpu=tid - 10)
    log.samples(4, "main", tid=11, cpu=1)
    log.record(SWITCH, SWITCH_OUT, 0x7000, pid=10, tid=11, cpu=1)
    log.record(REGION, "outer", 0, pid=10, tid=10)
    log.samples(10, ["main", "load", MEMCPY])
    log.record(REGION, "inner", 0, pid=10, tid=10)
    log.samples(20, ["main", "fill", MEMCPY])
    for name in "inner", "outer":
        log.record(REGION, name, REGION_END, pid=10, tid=10)
    log.record(WAKEUP, 11, USER, log.address("unlock") + 16, log.address("main") + 16, pid=10, tid=10, cpu=0)
    log.samples(1, "main lock", event=waits, tid=11, cpu=1, weight=31 * MS)
    log.record(SWITCH, SWITCH_IN, 0, pid=10, tid=11, cpu=1)
    log.samples(6, "main fill")
    log.samples(2, "main fill", event=faults, weight=100)
    log.samples(1, "main load", event=faults, weight=7)
    log.time += 5 * MS
    log.record(LOST, 0, 7, cpu=0)
    return log


class ExportCase(ListingCase):
    def record(self):
        """Processes, threads, regions and a contended mutex."""
        self.pmc("record", "-q", "-o", "real", "--off-cpu", "sh", "-c", '"$0" 1; "$1" 20 2 1; sleep 0.2; true',
                 workload("marked"), workload("contend"), SECRET)
        return self.dir / "real"

    def export(self, form, log, *args):
        """The file. What was said is in self.said."""
        path = self.dir / f"{log.name}.{SUFFIXES[form]}"
        self.said = self.pmc("export", "-o", path, log, *args).stderr
        return path

    def leaves(self, log, event, weigh=False):
        """Our own count, or weight, of each innermost function."""
        found = Counter()
        for sample in self.samples(log, "--event", event):
            found[sample["stack"][-1]] += sample["weight"] if weigh else 1
        return found

    def state_times(self, log):
        lines = map(json.loads, self.pmc("waits", "--json", "--idle", log).stdout.splitlines())
        threads = [line for line in lines if line["type"] == "thread"]
        return {state: sum(thread[f"{state}_ns"] for thread in threads) for state in STATES}
