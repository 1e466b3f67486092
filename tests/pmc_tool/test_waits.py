"""pmc waits, on a program whose waits are known."""

import datetime
import json
import os
import re
import signal
import subprocess
import unittest

from support import PMC, Case, need, need_root, workload

MS = 10**6
HOLD = 60 * MS
CONTEND = [workload("contend"), HOLD // MS, 2, 20]
STATES = ("running_ns", "runnable_ns", "blocked_ns")


def need_tracepoints():
    need_root("recording wakeups")
    if not os.path.exists("/sys/kernel/tracing/events/syscalls/sys_enter_futex"):
        raise unittest.SkipTest("tracefs is not mounted, or has no system calls")


class Waits(Case):
    def learn(self, output):
        """What the workload says of itself."""
        told = dict(line.split() for line in output.splitlines() if not line.startswith("wait "))
        self.mutex, self.holder, self.waiter = told["mutex"], int(told["holder"]), int(told["waiter"])
        self.waited = [int(ns) for ns in re.findall(r"^wait (\d+)", output, re.M)]

    def record(self, *options, **how):
        self.learn(self.pmc("record", "-q", *options, *CONTEND, **how).stdout)

    def lines(self, kind, *options, **how):
        lines = [json.loads(line) for line in self.pmc("waits", "--json", *options, **how).stdout.splitlines()]
        self.assertEqual(lines[-1]["type"], "quality")
        return [line for line in lines if line["type"] == kind]

    def assertStatesAddUp(self, *options):
        threads = {thread["tid"]: thread for thread in self.lines("thread", *options)}
        for tid in self.holder, self.waiter:
            life = threads[tid]["end_ns"] - threads[tid]["start_ns"]
            self.assertAlmostEqual(sum(threads[tid][state] for state in STATES), life, delta=life / 50)
        self.assertGreater(threads[self.holder]["blocked_ns"], 2 * HOLD * 0.98)

    def assertNamesTheHolder(self, *options):
        waits = [wait for wait in self.lines("wait", *options) if wait["lock"] == self.mutex]
        self.assertTrue(waits)
        self.assertLess(sum(wait["duration_ns"] for wait in waits), sum(self.waited))
        for wait in waits:
            self.assertEqual((wait["tid"], wait["state"], wait["waker_tid"]), (self.waiter, "blocked", self.holder))
            self.assertIn("take_turns", wait["stack"])
            self.assertIn("take_turns", wait["waker_stack"])
        return waits


class WithoutPrivilege(Waits):
    def test_states_add_up_and_idle_threads_come_last(self):
        self.record(user=True)
        self.assertStatesAddUp()
        waits = self.lines("wait")
        self.assertTrue(all(wait["stack"] is None and wait["waker_tid"] is None for wait in waits))
        self.assertEqual(waits, sorted(waits, key=lambda wait: (wait["idle"], -wait["duration_ns"])))
        self.assertFalse(any(wait["idle"] for wait in self.lines("wait", "--idle")))
        text = self.pmc("waits").stdout
        self.assertRegex(text, rf"ms  blocked +holder {self.holder}\n")
        self.assertLessEqual(len(re.findall("blocked +idler", text)), 4)
        self.assertIn("a woken thread counts as blocked until it runs", text)
        self.assertIn("left none of the threads", self.pmc("waits", "--process", "absent").stderr)

    def test_running_time_is_the_kernels(self):
        # Two spinners on one CPU preempt each other. Each reports its own clock.
        spin = "import os,time\nos.fork()\nwhile time.process_time()<.3: sum(range(9999))\n" \
               "print(os.getpid(),time.process_time_ns(),flush=True)\n" \
               "try: os.wait()\nfinally: os._exit(0)"
        cpu = min(os.sched_getaffinity(0))
        told = self.pmc("record", "-q", "-F", 10, "taskset", "-c", cpu, "/usr/bin/python3", "-c", spin, user=True)
        threads = {thread["tid"]: thread for thread in self.lines("thread")}
        self.assertEqual(len(told.stdout.splitlines()), 2)
        for tid, used in (map(int, line.split()) for line in told.stdout.splitlines()):
            # The kernel's clock leaves out time that a hypervisor took.
            self.assertGreater(threads[tid]["running_ns"], used * 0.9)
            self.assertGreater(threads[tid]["runnable_ns"], used / 3)

    def test_a_thread_that_was_already_blocked(self):
        with subprocess.Popen(["sh", "-c", "echo; read line"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as shell:
            shell.stdout.readline()
            shell.send_signal(signal.SIGSTOP)
            os.waitid(os.P_PID, shell.pid, os.WSTOPPED)
            self.pmc("record", "-q", "-p", shell.pid, "--duration", 0.1)
            shell.kill()
        [wait] = self.lines("wait")
        self.assertEqual((wait["state"], wait["cut"]), ("blocked", True))
        self.assertGreaterEqual(wait["duration_ns"], 100 * MS)

    def test_what_was_not_recorded_is_refused(self):
        self.record()
        for key in "stack", "waker", "lock":
            self.assertIn("record with --off-cpu", self.pmc("waits", "--by", key, status=65).stderr)
        for options in ("--by", "cpu"), ("--state", "running"), ("-C", 0), ("--by", "thread", "--min", 1):
            self.assertIn(str(options[-2]), self.pmc("waits", *options, status=64).stderr)
        self.pmc("record", "-q", "--no-states", "true")
        self.assertIn("no context switches", self.pmc("waits", status=65).stderr)


class WithPrivilege(Waits):
    def setUp(self):
        super().setUp()
        need_tracepoints()

    def test_the_holder_of_a_mutex(self):
        self.record("--off-cpu")
        self.assertStatesAddUp()
        waits = self.assertNamesTheHolder()
        self.assertIn("want_the_mutex", waits[0]["stack"])
        self.assertIn("hold_the_mutex", waits[0]["waker_stack"])
        naps = [wait for wait in self.lines("wait", "--state", "blocked") if "usleep" in (wait["stack"] or [])]
        self.assertEqual([(nap["woken_by"], nap["waker_tid"]) for nap in naps], [("interrupt", None)] * 2)
        [lock] = [lock for lock in self.lines("lock", "--by", "lock") if lock["lock"] == self.mutex]
        self.assertEqual(lock["total_ns"], sum(wait["duration_ns"] for wait in waits))
        self.assertEqual([waker["waker_tid"] for waker in lock["wakers"]], [self.holder])
        self.assertRegex(self.pmc("waits", "--by", "lock").stdout,
                         rf"{self.mutex}.*\n.*want_the_mutex.*\n *100.0% ended by holder {self.holder}\n")
        for key in "stack", "waker":
            self.assertIn("hold_the_mutex", self.pmc("waits", "--by", key, "-g").stdout)
        # Every CPU was watched for wakeups, but no other process is in the recording.
        self.assertEqual(self.pmc("processes", "--json").stdout.count('"type":"process"'), 1)

    def test_a_thread_that_waits_all_its_life_for_a_lock_is_not_idle(self):
        self.learn(self.pmc("record", "-q", "--off-cpu", workload("contend"), 400, 1, 0).stdout)
        self.assertEqual([wait["idle"] for wait in self.assertNamesTheHolder()], [False])

    def test_in_a_pid_namespace(self):
        self.learn(self.command("unshare", "--pid", "--fork", "--mount-proc",
                                PMC, "record", "-q", "--off-cpu", *CONTEND).stdout)
        self.assertNamesTheHolder()

    def test_a_waker_outside_the_recording(self):
        # The waker lives on until the end, so that its name can be read.
        waker = self.command("bash", "-c", f"""mkfifo a b c
            (read x < a; sleep .2; echo > b; read x < c) & echo $!
            {PMC} record -q --off-cpu sh -c 'echo > a; read x < b'; echo > c""").stdout
        self.assertIn((int(waker), "bash"), [(wait["waker_tid"], wait["waker_thread"]) for wait in self.lines("wait")])

    def test_an_exit_is_no_wait(self):
        self.pmc("record", "-q", "-a", "--off-cpu", "--no-wakers", "--unwind", "fp", "sh", "-c", "/bin/true; sleep .1")
        self.assertNotIn("do_task_dead", self.pmc("export", "-f", "folded", "-e", "off-cpu", "--process", "^true$").stdout)


class FromPerf(Waits):
    def perf(self, *options):
        need("perf")
        self.learn(self.command("perf", "record", "-q", "-B", "-N", "--no-bpf-event", "-o", "perf.data",
                                *options, "--", *CONTEND).stdout)

    def test_switch_records(self):
        self.perf("--switch-events", "-e", "cpu-clock:u")
        self.assertStatesAddUp("perf.data")

    def test_sched_events(self):
        need_tracepoints()
        events = "sched:sched_switch,sched:sched_waking,syscalls:sys_enter_futex,syscalls:sys_exit_futex"
        for options in ("--switch-events",), ("-a", "-m", "8M"):
            with self.subTest(options):
                self.perf(*options, "-g", "-e", events)
                self.assertStatesAddUp("perf.data")
                self.assertNamesTheHolder("perf.data")


class Ranges(Waits):
    def test_a_start_and_a_length_or_a_time_of_day(self):
        self.record()
        zone = {"env": {**os.environ, "TZ": "XYZ-5:30"}}
        start = re.search("times count from (.*)", self.pmc("waits", **zone).stdout)[1]
        nap = next(wait for wait in self.lines("wait", "--state", "blocked") if wait["tid"] == self.holder)
        within = nap["start_ns"] // MS + 20
        moment = datetime.datetime.fromisoformat(start) + datetime.timedelta(milliseconds=within)
        for span in (f"{within}ms:{within + 10}ms", f"{within / 1000}+10ms", f"{moment:%T.%f}+10ms",
                     f"{moment:%FT%T.%f}+0.01", f"{moment:%F %T.%f}+10ms"):
            [wait] = self.lines("wait", "--thread", "holder", "--time", span, **zone)
            self.assertEqual((wait["duration_ns"], wait["cut"]), (10 * MS, True), span)
        self.assertEqual(self.lines("wait", "--time", "2001-02-03T04:05+1h"), [])
        for span in "14:03:20", "25:00+1", "14:61+1", "1:2:60+1", "2026-02-30T1:00+1", "1+", "+1", "1+0", "14:03":
            self.assertIn("time range", self.pmc("waits", "--time", span, status=64).stderr)

    def test_a_range_has_its_own_quality(self):
        self.record()
        quality = json.loads(self.pmc("report", "--json", "--time", "20ms+50ms").stdout.splitlines()[-1])
        threads = self.lines("thread", "--time", "20ms+50ms")
        self.assertEqual(quality["wall_ns"], 50 * MS)
        self.assertEqual(quality["cpu_ns"], sum(thread["running_ns"] for thread in threads))

    def test_merged_recordings_line_up(self):
        self.record("-o", "first")
        first = self.holder
        self.record("-o", "second")
        threads = {thread["tid"]: thread for thread in self.lines("thread", "second", "first")}
        self.assertGreater(threads[self.holder]["start_ns"], threads[first]["end_ns"])
