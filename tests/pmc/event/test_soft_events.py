"""The SOFT class and tracepoints, against the real kernel."""

import os
import platform
from pathlib import Path

import machine
from counting import Counting
from support import PMCSTAT, need, need_root, workload

FAULTS, PROBED = workload("faults"), workload("probed")
CLOSE = "syscalls:sys_enter_close"


class Soft(Counting):
    def need_tracepoints(self):
        need_root("tracefs")
        if CLOSE not in self.pmcstat("-L").stdout:
            self.skipTest("tracefs, or its system calls, are out of reach")

    def test_clock_ticks_follow_cpu_time(self):
        ns, hard, stat = self.values(
            "-b", "-p", "{task-clock,SOFT-CLOCK.HARD,clock.stat}", FAULTS, "20000", user=True)
        self.assertAlmostEqual(hard, ns * 1000 / 1e9, delta=1.5 + hard / 100)
        self.assertAlmostEqual(stat, ns * 127 / 1e9, delta=1.5 + stat / 100)

    def test_faults_split_into_reads_and_writes(self):
        self.need_tracepoints()
        if platform.machine() != "x86_64":
            self.skipTest("only x86 has the fault tracepoints")
        group = ("-b", "-p", "{PAGE_FAULT.ALL,PAGE_FAULT.READ,soft-page_fault.write}",
                 "-p", "{PAGE_FAULT.ALL,usr,PAGE_FAULT.READ,usr,PAGE_FAULT.WRITE,usr}")
        for flags, reads, writes in (((), 0, 6000), (("-r",), 6000, 0)):
            both, read, write, *user = self.values("-d", *group, FAULTS, *flags, "-t2", "-c1", "2000")
            self.assertEqual(user[1] + user[2], user[0])
            self.assertIn(read + write - both, range(10))
            self.assertIn(read - reads, range(300))
            self.assertIn(write - writes, range(300))

    def test_every_soft_event_counts_and_samples(self):
        self.need_tracepoints()
        names = [name for name in self.pmcstat("-L").stdout.split() if name[:4] in ("CLOC", "INTR")]
        if tuple(map(int, platform.release().split(".")[:2])) >= (5, 19):
            names.append("LOCK.FAILED")
        self.assertGreater(len(names), 7)
        events = [word for name in names for word in ("-p", name)]
        self.assertEqual([total["event"] for total in self.totals(*events, "true")], names)
        self.pmcstat(*[word for name in names for word in ("-P", name)], "-O", "log", "true")

    def test_written_faults_are_sampled_where_they_happen(self):
        self.need_tracepoints()
        if platform.machine() != "x86_64":
            self.skipTest("only x86 has the fault tracepoints")
        self.pmcstat("-n", "1", "-P", "PAGE_FAULT.WRITE,usr", "--unwind", "fp", "--folded", "out",
                     FAULTS, "500")
        lines = [line.rsplit(" ", 1) for line in (self.dir / "out").read_text().splitlines()]
        self.assertEqual(max(int(count) for _, count in lines), 500)

    def test_a_filtered_tracepoint_counts_only_matching_calls(self):
        self.need_tracepoints()
        self.assertEqual(
            self.values("-d", "--filter", "fd >= 1000", "-p", CLOSE,
                        "--filter", "fd == 1001", "-p", CLOSE.upper(), PROBED, "-t1", "-c1", "400"),
            [1600, 400])

    def test_mistakes_about_tracepoints_are_named(self):
        self.need_tracepoints()
        self.assertIn('"fdd == 1"', self.refused("--filter", "fdd == 1", "-p", CLOSE))
        self.assertIn("mean sched:sched_switch", self.refused("-p", "sched:sched_swich"))
        self.assertIn("mean sched:sched_switch", self.refused("-p", "sched_switch"))

    def test_tracefs_is_used_without_leaving_a_mount(self):
        self.need_tracepoints()
        need("unshare")
        script = ('umount /sys/kernel/tracing 2>/dev/null; cat /proc/self/mounts >before; '
                  f'"$0" -p {CLOSE} cat /proc/self/mounts >during && cat /proc/self/mounts >after')
        self.command("unshare", "-m", "sh", "-c", script, PMCSTAT)
        mounts = {(self.dir / name).read_text() for name in ("before", "during", "after")}
        self.assertEqual(len(mounts), 1)

    def test_a_user_is_told_that_tracefs_needs_root(self):
        if CLOSE in self.pmcstat("-L", user=True).stdout:
            self.skipTest("anyone may read tracefs here")
        self.assertIn("sudo", self.refused("-p", CLOSE, user=True))

    def test_instructions_without_a_pmu_are_named_as_ticks(self):
        done = self.pmcstat("--summary", "-p", "instructions", "true",
                            env={**os.environ, **machine.environment("no-pmu")})
        self.assertEqual(done.stderr.count("has no PMU"), 1)
        self.assertRegex(done.stderr, r"(?m)^ .*CLOCK\.HARD")

    def test_the_tsc_counts(self):
        need_root("the TSC")
        if not Path("/sys/bus/event_source/devices/msr").exists():
            self.skipTest("there is no msr PMU")
        ticks, ns = self.values("-p", "tsc", "-p", "task-clock", FAULTS, "20000")
        self.assertTrue(0.3 < ticks / ns < 8, (ticks, ns))

    def test_a_package_is_counted_once_in_its_unit(self):
        """Page faults stand in for energy, behind a cpumask, a scale and a unit."""
        need_root("counting whole CPUs")
        pmu, cpu = "/sys/bus/event_source/devices/power/", min(os.sched_getaffinity(0))
        env = machine.environment("zen3", files={
            pmu + "type": "1", pmu + "cpumask": str(cpu), pmu + "events/energy-pkg.scale": "0.5"})
        totals = self.totals("-s", "power/energy-pkg/", "taskset", "-c", cpu, FAULTS, "3000",
                             env={**os.environ, **env})
        counted = [total for total in totals if total["raw"]]
        self.assertEqual(len(counted), 1, totals)
        self.assertGreaterEqual(counted[0]["raw"], 3000)
        self.assertEqual(counted[0]["unit"], "Joules")
