"""Counts against known truth, as root and as an ordinary user."""

import os
import platform
import re
import signal
import unittest

from counts import (BETWEEN_STEPS, FAULTS, PARANOID, START_UP, STEPS, CountingCase, lines,
                    need_system, need_user, values)
from support import need, need_root

STRESS = os.environ.get("PMC_STRESS") == "1"  # test-tag: stress


class Truth(CountingCase):
    def test_each_fresh_page_is_one_fault(self):
        need_user()
        for user in (False, True):
            counts = self.counts("-p", "page-faults", "-p", "{soft-page_fault.all, Minor-Faults}",
                                 "-p", "{faults,usr,faults:u}", FAULTS, 5000, user=user)
            self.assertEqual(len(counts), 5)
            for count in counts:
                self.assertNear(count, 5000)
            self.assertEqual(counts[3], counts[4])

    def test_threads_always_count_and_children_after_d(self):
        alone, family = self.counts("-p", "faults", "-d", "-p", "faults",
                                    FAULTS, "-t", 3, "-c", 2, 2000)
        self.assertNear(alone, 6000)
        self.assertNear(family, 10000, 2 * START_UP)

    def test_short_lived_threads_and_processes(self):
        rounds = 1000 if STRESS else 20
        # What each worker costs beyond its pages is the same with or without them.
        with_pages, without = (
            self.counts("-d", "-w", "0.002", "-p", "{faults:u,task-clock}",
                        FAULTS, "-t", 5, "-c", 5, "-n", rounds, pages)[0] for pages in (201, 1))
        self.assertAlmostEqual(with_pages - without, 2000 * rounds, delta=20 * rounds)

    def test_reads_and_writes(self):
        need_root("tracefs")
        if platform.machine() != "x86_64":
            raise unittest.SkipTest("only x86 tells read faults from write faults")
        reads, writes, every = self.counts(
            "-d", "-p", "{PAGE_FAULT.READ,PAGE_FAULT.WRITE,PAGE_FAULT.ALL}",
            "sh", "-c", f"{FAULTS} -r 3000; {FAULTS} 7000")
        self.assertNear(reads, 3000, 3 * START_UP)
        self.assertNear(writes, 7000, 3 * START_UP)
        self.assertAlmostEqual(reads + writes, every, delta=10)

    def test_counting_starts_at_the_exec(self):
        need_root("tracefs")
        self.assertEqual(self.counts("-p", "syscalls:sys_enter_execve,syscalls:sys_exit_execve",
                                     STEPS, "touch=1"), [0, 1])

    def test_a_filter_is_for_the_next_event(self):
        need_root("tracefs")
        write = "syscalls:sys_enter_write"
        self.assertEqual(self.counts("--filter", "count == 7", "-p", write, "-p", write, "sh", "-c",
                                     "exec >/dev/null; echo 123456; echo 1; echo 654321"), [2, 3])

    def test_agrees_with_perf_stat(self):
        need("perf")
        work = ["sh", "-c", f"{FAULTS} -t 2 -c 2 5000"]
        theirs = self.command("perf", "stat", "-x,", "-e", "page-faults:u", *work, status=None)
        if theirs.returncode != 0:
            raise unittest.SkipTest("perf stat does not work here")
        self.assertAlmostEqual(self.counts("-d", "-p", "page-faults:u", *work)[0],
                               int(theirs.stderr.split(",")[0]), delta=40)

    def test_context_switches_are_never_a_false_zero(self):
        need_user()
        for user in (False, True):
            [line] = self.totals("-p", "context-switches", FAULTS, "-s", 50, 0, user=user)
            self.assertGreaterEqual(line["value"], 45, line)

    def test_an_ordinary_user_is_told_the_scope(self):
        if PARANOID != 2:
            raise unittest.SkipTest("perf_event_paranoid is not 2")
        scopes = [line["scope"] for line in self.totals("-p", "faults,task-clock", "true", user=True)]
        self.assertEqual(scopes, ["user", "all"])
        self.assertRegex(self.pmcstat("true", user=True).stderr, "page-faults .* user only")
        self.refused(71, "perf_event_paranoid", "-p", "faults:k", "true", user=True)
        self.refused(71, "perf_event_paranoid", "-s", "faults", "true", user=True)

    def test_default_events_include_descendants(self):
        by_event = {line["event"]: line for line in self.totals(FAULTS, "-c", 2, 3000)}
        self.assertNear(by_event["page-faults"]["value"], 6000, 2 * START_UP)
        self.assertGreater(by_event["task-clock"]["value"], 0)

    def test_a_stand_in_is_named_everywhere_and_explained_once(self):
        [line] = self.totals("-p", "instructions", "true")
        if "CLOCK" not in line["event"]:
            raise unittest.SkipTest("this machine counts real instructions")
        self.assertEqual(line["spec"], "instructions")
        for form in ([], ["--summary"], ["--repeat", 2]):
            done = self.pmcstat(*form, "-o", "-", "-p", "instructions", "-p", "instructions", "true")
            self.assertIn("CLOCK.HARD", done.stdout)
            self.assertNotIn("instructions", done.stdout)
            self.assertEqual(done.stderr.count("NOTE"), 1, done.stderr)
        self.refused(71, "PMU|hardware", "-p", "cache-misses", "true")
        self.refused(69, "PMU|hardware", "--topdown", "true")

    def test_system_groups_run_on_every_chosen_cpu(self):
        need_system()
        cpus = sorted(os.sched_getaffinity(0))[:2]
        found = self.totals("-c", ",".join(map(str, cpus)), "-s", "{cpu-clock,faults}",
                            "taskset", "-c", cpus[-1], FAULTS, 5000)
        self.assertEqual([line["cpu"] for line in found], sorted(cpus * 2))
        self.assertTrue(all(line["value"] > 0 for line in found[::2]))
        self.assertGreaterEqual(found[-1]["value"], 5000)

    def test_a_real_compiler_run(self):
        need("gcc")
        need_user()
        (self.dir / "big.c").write_text("".join(f"int f{i}(int x) {{ return x / {i + 3}; }}\n"
                                                for i in range(100)))
        done = self.pmcstat("-b", "-d", "-w", 600, "-p", "{task-clock,PAGE_FAULT.ALL}",
                            "-p", "{SOFT-CLOCK.HARD,context-switches}",
                            "gcc", "-O2", "-c", "big.c", user=True)
        clock, faults, ticks, switches = map(int, done.stderr.splitlines()[-1].split())
        self.assertAlmostEqual(ticks, clock / 1e6, delta=2 + ticks / 20)
        self.assertGreater(faults, 1000)
        self.assertGreater(switches, 0)
        self.assertTrue((self.dir / "big.o").exists())
        self.pmcstat("-d", "-P", "cpu-clock", "-O", "run.pmc", "gcc", "-O2", "-c", "big.c", user=True)
        self.assertRegex(self.pmcstat("-R", "run.pmc", "-G", "-", user=True).stdout,
                         r"(?s)^@ cpu-clock \[\d+ samples\]\n.* @ \S+/cc1\n")

    def test_counts_and_a_profile_by_default_if_both_are_asked_for(self):
        found = self.totals("--folded", "stacks", STEPS, "touch=1000", "loop=100000000")
        self.assertNear(next(line["value"] for line in found if line["spec"] == "page-faults"), 1000)
        self.assertIn(";main;take_step", (self.dir / "stacks").read_text())

    def test_a_piped_report_has_neither_counts_nor_the_commands_output(self):
        done = self.pmcstat("--summary", "--folded", "-", "sh", "-c",
                            f"echo noise; {STEPS} loop=100000000")
        self.assertRegex(done.stdout, r"\A(.*;.* \d+\n)+\Z")
        self.assertRegex(done.stderr, r"(?s)^noise\n.*Totals for")


class Attached(CountingCase):
    def test_by_pid_until_it_exits_with_every_existing_thread(self):
        target = self.start(FAULTS, "-w", "-t", 8, 1000)
        target.stdout.readline()
        pmcstat = self.watch("-p", "faults", "-t", target.pid)
        self.finish(target)
        out = self.finish(pmcstat).stdout
        self.assertNear(values(out)[0], 8000)
        self.assertEqual(sum(line["value"] for line in lines(out, "interval")), values(out)[0])

    def test_patterns_and_pids_add_up_and_none_counts_twice(self):
        targets = [self.ready(self.start(STEPS)) for _ in range(3)]
        name = f"7z{targets[0].pid}"
        for target, letter in zip(targets, "abc"):
            self.step(target, f"name={name}{letter}")
        pmcstat = self.watch("-p", "faults", "-t", f"{name}a", "-t", f"^{name}[ab]$",
                             "-t", targets[0].pid)
        for target, pages in zip(targets, (1000, 2000, 4000)):
            self.step(target, f"touch={pages}")
        for target in targets[:2]:
            self.finish(target)
        self.assertNear(values(self.finish(pmcstat).stdout)[0], 3000, 2 * BETWEEN_STEPS)

    def test_a_target_that_is_stopped_then_execs_then_is_killed(self):
        target = self.ready(self.start(STEPS))
        target.send_signal(signal.SIGSTOP)
        pmcstat = self.watch("-p", "faults", "-t", target.pid)
        target.send_signal(signal.SIGCONT)
        self.step(target, "touch=1000", "exec", "touch=2000")
        target.kill()
        self.assertNear(values(self.finish(pmcstat).stdout)[0], 3000)

    def test_targets_that_cannot_be_measured(self):
        dead = self.start("true")
        os.waitid(os.P_PID, dead.pid, os.WEXITED | os.WNOWAIT)
        self.refused(65, f"{dead.pid}", "-p", "faults", "-t", dead.pid)
        self.refused(65, "no process", "-p", "faults", "-t", 2**31 - 2)
        self.refused(65, "no process", "-p", "faults", "-t", 0)
        self.refused(65, "bad pattern", "-p", "faults", "-t", "(")
        self.refused(65, "no process has a name", "-p", "faults", "-t", "^none such$")
        threaded = self.start(FAULTS, "-w", "-t", 1, 0)
        threaded.stdout.readline()
        [tid] = set(os.listdir(f"/proc/{threaded.pid}/task")) - {str(threaded.pid)}
        self.refused(65, "is a thread", "-p", "faults", "-t", tid)

    def test_another_users_process(self):
        need_root("a second user")
        target = self.ready(self.start(STEPS))
        self.refused(65, "user|own|paranoid", "-p", "faults", "-t", target.pid, user=True)


class Threads(CountingCase):
    def setUp(self):
        super().setUp()
        done = self.pmcstat("--per-thread", "--json", "-p", "faults", STEPS, "thread=1")
        if "this kernel counts it only" in done.stderr:
            self.skipTest("this kernel does not report the counts of threads that end")

    def test_each_thread_has_its_own_count_and_name(self):
        need_user()
        for user in (False, True):
            out = self.pmcstat("--per-thread", "--json", "-o", "-", "-p", "faults",
                               STEPS, "touch=1000", "thread=2000", "thread=4000", user=user).stdout
            threads = sorted(lines(out, "thread"), key=lambda line: line["value"])
            self.assertEqual([line["thread"] for line in threads], ["steps", "worker", "worker"])
            for line, pages in zip(threads, (1000, 2000, 4000)):
                self.assertNear(line["value"], pages)
            self.assertEqual(sum(line["value"] for line in threads), values(out)[0])

    def test_a_thread_that_calls_exec_stays_one_thread(self):
        for command in ([], ["sh", "-c", '"$@"; :', "sh"]):
            out = self.pmcstat("--per-thread", "--json", "-o", "-", "-d", "-p", "faults",
                               *command, STEPS, "touch=1000", "usurp=3000").stdout
            threads = sorted(lines(out, "thread"), key=lambda line: line["value"])[-2:]
            self.assertEqual([line["thread"] for line in threads], ["steps", "exe"])
            for line, pages in zip(threads, (1000, 3000)):
                self.assertNear(line["value"], pages)

    def test_a_count_that_includes_running_threads_says_so(self):
        args = ["--per-thread", "-o", "-", "-d", "-p", "faults", "sh", "-c", "sleep 1 >&- 2>&- &"]
        self.assertIn("NAME+N includes", self.pmcstat(*args).stdout)
        founder, heir = lines(self.pmcstat("--json", *args).stdout, "thread")
        self.assertEqual((founder["thread"], heir["status"]), ("sh+1", "not-counted"))
        self.assertIn("includes threads", founder["reason"])

    def test_a_child_has_only_the_events_that_follow_descendants(self):
        text = self.pmcstat("--per-thread", "-p", "minor-faults", "-d", "-p", "faults",
                            FAULTS, "-c", 1, 2000).stderr
        self.assertRegex(text, r"faults +\d+ +\d+\n")
        self.assertRegex(text, r"faults +- +2,0\d\d\n")

    def test_for_people(self):
        text = self.pmcstat("--per-thread", "-p", "faults", STEPS, "thread=2000").stderr
        self.assertRegex(text, r"pid +tid +thread +faults\n")
        self.assertRegex(text, r"\d+ +\d+ +worker +2,0\d\d\n")


class Logged(CountingCase):
    def logged(self, tag, dump):
        return [(int(pid), int(count))
                for pid, count in re.findall(rf"^{tag} +0x\w+ (\d+) (\d+)", dump, re.M)]

    def test_a_count_at_each_exit(self):
        need_user()
        for user in (False, True):
            self.pmcstat("-d", "-E", "-p", "faults", "-O", f"{user}.pmc",
                         "sh", "-c", f"{STEPS.name} touch=1000; {STEPS.name} thread=3000; :",
                         env=self.with_steps(), user=user)
            exits = self.logged("exitval", self.pmcstat("-R", f"{user}.pmc").stdout)
            self.assertEqual(len({pid for pid, _ in exits}), 3, exits)
            for count, pages in zip(sorted(count for _, count in exits), (0, 1000, 3000)):
                self.assertNear(count, pages)

    def with_steps(self):
        self.command("cp", STEPS, ".")
        return {**os.environ, "PATH": f"{self.dir}:{os.environ['PATH']}"}

    def test_a_count_at_each_switch(self):
        need_root("-W")
        dump = self.pmcstat("-W", "-p", "faults", FAULTS, "-s", 20, 2000).stderr
        switches = self.logged("cswval", dump)
        self.assertGreaterEqual(len(switches), 18)
        self.assertNear(sum(count for _, count in switches), 2000)

    def test_switch_counts_need_privilege(self):
        if PARANOID != 2:
            raise unittest.SkipTest("perf_event_paranoid is not 2")
        self.refused(71, "paranoid", "-W", "-p", "faults", "true", user=True)

    def test_counting_beside_sampling(self):
        [count] = self.counts("-p", "faults", "-N", "-n", 10, "-P", "faults", "-O", "log", FAULTS, 3000)
        self.assertNear(count, 3000)
        samples = self.pmcstat("-R", "log").stdout.count("callchain ")
        self.assertAlmostEqual(samples, count / 10, delta=os.cpu_count())
