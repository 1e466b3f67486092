"""pmcstat on 16 CPUs and Debian's kernel, in one boot of the emulated x86-64 guest.

scripts/stress gives it 64. test-tag: stress
"""

import json
import os
import re
from collections import Counter

from support import Case, guest

CPUS = 64 if os.environ.get("PMC_STRESS") == "1" else 16
LAST = CPUS - 1
PAGES, OUTSIDE_PAGES, LATE_PAGES = 100, 600, 1200
# More faults than a process takes to start, which a shell's fork and taskset's exec are part of.
START_UP = 250
JSON = "pmcstat --json -o -"
# A sample for each fault, so that a profile's true counts are known too. The
# events are of user mode, since reading the kernel's symbols takes the emulator seconds.
SAMPLE = "pmcstat -q --folded - -n 1 --unwind fp"
PARANOID = "/proc/sys/kernel/perf_event_paranoid"


def online(cpu):
    return f"/sys/devices/system/cpu/cpu{cpu}/online"


SET_UP = f"""
echo +pids >/sys/fs/cgroup/cgroup.subtree_control; mkdir /sys/fs/cgroup/job
cat >/bin/on <<'END'
#!/bin/sh
mask=$(printf %x $((1 << $1))); shift; exec taskset $mask "$@"
END
cat >/bin/everywhere <<'END'
#!/bin/sh
for cpu in $(seq 0 {LAST}); do taskset $(printf %x $((1 << cpu))) faults {PAGES} & done; wait
END
cat >/bin/in_job <<'END'
#!/bin/sh
faults {OUTSIDE_PAGES}; echo $$ >/sys/fs/cgroup/job/cgroup.procs; exec "$@"
END
cat >/bin/late <<'END'
#!/bin/sh
echo 0 >{online(LAST - 1)}; echo 1 >{online(LAST - 1)}; echo 1 >{online(LAST)}
sleep 3 # ten times as long as the tools take to look
on {LAST - 1} faults {LATE_PAGES}; on {LAST} faults {LATE_PAGES}
END
chmod 755 /bin/on /bin/everywhere /bin/in_job /bin/late; nproc
"""


def attached(tool):
    """Attaches to a thread for each CPU, which all wait until the tool has begun."""
    return f"""rm -f go ready; mkfifo go ready; faults -w -t {CPUS} {PAGES} <go >ready & pid=$!
        exec 3>go; read line <ready
        {tool} -t $pid sh -c "echo >go; while grep -qs '^State:.[^Z]' /proc/$pid/status; do sleep 0.1; done" """


COMMANDS = {
    "set-up": SET_UP,
    "count threads": f"{JSON} --per-thread -p page-faults faults -t {CPUS} {PAGES}",
    "count children": f"{JSON} -d -p page-faults everywhere",
    "count system": f"{JSON} -s page-faults everywhere",
    "count cgroup": f"{JSON} --cgroup job -p page-faults in_job faults -t {CPUS} {PAGES}",
    "count attached": attached(f"{JSON} -p page-faults"),
    "sample children": "pmcstat -q -n 1 --unwind fp -d -P page-faults:u -O log everywhere && pmcstat -q -R log --folded -",
    "sample one CPU": f"pmcstat -q -R log -c {LAST} --folded -",
    "sample system": f"{SAMPLE} -o - -S page-faults:u everywhere",
    "sample cgroup": f"{SAMPLE} -o - --cgroup job -P page-faults:u in_job faults -t {CPUS} {PAGES}",
    "sample attached": attached(f"{SAMPLE} -o - -P page-faults:u"),
    "user at 3": f"as_user '{JSON} -p page-faults true'",
    "user counts": f"echo 2 >{PARANOID}; as_user '{JSON} -p page-faults faults -t {CPUS} {PAGES}'",
    "user samples": f"as_user '{SAMPLE} -o - -P page-faults:u faults -t {CPUS} {PAGES}'",
    "user system": f"as_user '{JSON} -s page-faults true'",
    # The last CPU is new to each tool, and the one before it goes and returns.
    "hotplug": f"""echo 0 >{online(LAST)}
        pmcstat --json -o count-system -s page-faults \\
        pmcstat --json -o count-cgroup --cgroup job -p page-faults \\
        {SAMPLE} -o sample-cgroup --cgroup job -P page-faults:u \\
        {SAMPLE} -o sample-children -d -P page-faults:u in_job late""",
    **{f"hotplug {name}": f"cat {name}" for name in (
        "count-system", "count-cgroup", "sample-cgroup", "sample-children")},
}


class ManyCpus(Case):
    @classmethod
    def setUpClass(cls):
        cls.results = guest.run(COMMANDS, arch="amd64", cpus=CPUS)

    def done(self, name):
        done = self.results[name]
        self.assertEqual(done.returncode, 0, done.stderr)
        return done

    def lines(self, name, kind="total"):
        objects = [json.loads(line) for line in self.done(name).stdout.splitlines()]
        return [line for line in objects if line["type"] == kind]

    def assertCounts(self, name, truth, processes=1):
        total, = self.lines(name)
        # An emulated context switch takes milliseconds, which the scheduler charges and no
        # counter sees. The check of CPU time may therefore call a whole count incomplete.
        escaped = any(gap["cause"] == "escaped" for gap in self.lines(name, "gap"))
        self.assertEqual(total["status"], "incomplete" if escaped else "exact", total)
        self.assertIn(total["value"] - truth, range(START_UP * processes), total)

    def assertSamples(self, name, truth):
        done, leaves = self.done(name), Counter()
        for leaf, count in re.findall(r"([^;\n]+) (\d+)$", done.stdout, re.M):
            leaves[leaf] += int(count)
        self.assertEqual(leaves["touch_pages"], truth, f"{name}: {leaves.most_common(5)}\n{done.stderr}")

    def test_the_guest_has_its_cpus(self):
        self.assertEqual(int(self.done("set-up").stdout), CPUS)

    def test_counts_of_threads_and_children(self):
        self.assertCounts("count threads", CPUS * PAGES, processes=1 + CPUS // 64)
        self.assertCounts("count children", CPUS * PAGES, processes=CPUS + 1)
        workers = [line for line in self.lines("count threads", "thread") if line["tid"] != line["pid"]]
        self.assertEqual(len(workers), CPUS)
        for line in workers:
            if line["status"] == "not-counted":
                self.assertIn("this kernel counts it only with the thread", line["reason"])
            else:
                self.assertIn(line["value"] - PAGES, range(10))

    def test_each_cpu_counts_its_own_work(self):
        by_cpu = {line["cpu"]: line["value"] for line in self.lines("count system") if "cpu" in line}
        self.assertEqual(sorted(by_cpu), list(range(CPUS)))
        self.assertGreaterEqual(min(by_cpu.values()), PAGES)
        self.assertLess(sum(by_cpu.values()), CPUS * (PAGES + 2 * START_UP))

    def test_a_cgroup_counts_its_members_alone(self):
        self.assertCounts("count cgroup", CPUS * PAGES, processes=1 + CPUS // 64)

    def test_counts_of_running_threads(self):
        self.assertCounts("count attached", CPUS * PAGES)

    def test_every_fault_is_sampled(self):
        for target in "children", "system", "cgroup", "attached":
            with self.subTest(target):
                self.assertSamples(f"sample {target}", CPUS * PAGES)
        self.assertSamples("sample one CPU", PAGES)

    def test_an_ordinary_user_gets_what_the_kernel_allows(self):
        for name in "user at 3", "user system":
            self.assertEqual(self.results[name].returncode, 71, self.results[name].stderr)
            self.assertIn("perf_event_paranoid", self.results[name].stderr)
        self.assertCounts("user counts", CPUS * PAGES, processes=1 + CPUS // 64)
        self.assertSamples("user samples", CPUS * PAGES)

    def test_a_cpu_that_comes_online_is_counted(self):
        self.done("hotplug")
        by_cpu = {line["cpu"]: line for line in self.lines("hotplug count-system")}
        for cpu in LAST - 1, LAST:
            self.assertGreaterEqual(by_cpu[cpu]["raw"], LATE_PAGES, by_cpu[cpu])
            self.assertNotEqual(by_cpu[cpu]["status"], "exact")
        total, = self.lines("hotplug count-cgroup")
        self.assertIn(total["raw"] - 2 * LATE_PAGES, range(4 * START_UP), total)
        self.assertNotEqual(total["status"], "exact")

    def test_a_cpu_that_comes_online_is_sampled(self):
        for target, before_joining in ("cgroup", 0), ("children", OUTSIDE_PAGES):
            with self.subTest(target):
                self.assertSamples(f"hotplug sample-{target}", 2 * LATE_PAGES + before_joining)
