"""How a run starts, pauses and ends, and what the command inherits."""

import os
import resource
import shutil
import signal
import unittest
from pathlib import Path

from counts import (BETWEEN_STEPS, FAULTS, STEPS, CountingCase, children_of, lines, need_user,
                    process_state, values, wait_until)
from support import PMCSTAT, need_root
from support.processes import read_terminal

JSON = ["--json", "-o", "out", "-p", "faults"]


class Case(CountingCase):
    def total(self):
        [value] = values((self.dir / "out").read_text())
        return value


class Status(Case):
    def test_the_commands_status_is_passed_on_after_the_results(self):
        self.pmcstat(*JSON, STEPS, "touch=1000", "exit=3", status=3)
        self.assertNear(self.total(), 1000)
        self.pmcstat(*JSON, "sh", "-c", "kill -KILL $$", status=137)
        self.assertGreater(self.total(), 0)

    def test_a_command_that_cannot_be_run(self):
        (self.dir / "out").write_text("older")
        self.refused(127, "No such file", *JSON, "./absent")
        self.refused(126, "Permission denied", *JSON, "./out")
        self.refused(127, "without quotes", *JSON, "ls -l")
        self.assertEqual((self.dir / "out").read_text(), "older")

    def test_a_program_that_sheds_its_counters_is_refused(self):
        need_root("a set-user-ID program")
        need_user()
        if (os.statvfs(self.dir).f_flag & os.ST_NOSUID or
                "NoNewPrivs:\t1" in Path("/proc/self/status").read_text() or
                Path("/proc/sys/fs/suid_dumpable").read_text() == "1\n"):
            raise unittest.SkipTest("set-user-ID programs keep their counters here")
        self.command("cp", shutil.which("true"), "program")
        for mode, why in ((0o4755, "set-user-ID"), (0o2755, "set-group-ID"), (0o711, "unreadable")):
            (self.dir / "program").chmod(mode)
            self.refused(71, why, "./program", user=True)
            self.assertGreater(self.counts("-p", "faults", "./program")[0], 10)

    def test_a_failed_set_up_starts_nothing_and_replaces_nothing(self):
        for name in ("out", "log", "m.prom"):
            (self.dir / name).write_text("older")
        outputs = ["--summary", "-o", "out", "-O", "log", "--prometheus", "m.prom"]
        good = ["-p", "faults", "-P", "cpu-clock"]
        for status, args in ((71, [*outputs, *good, "-p", "nonsense"]),
                             (71, [*outputs, *good, "-P", "nonsense"]),
                             (65, [*outputs, *good, "-t", 2**31 - 2]),
                             (71, ["-o", "new", "-p", "nonsense"]),
                             (71, ["--summary", "-o", "absent/out", "-O", "log", *good]),
                             (71, ["--prometheus", "absent/m.prom", "-O", "log", *good])):
            self.refused(status, "", *args, "touch", "ran")
        self.assertEqual({path.name: path.read_text() for path in self.dir.iterdir()},
                         dict.fromkeys(("out", "log", "m.prom"), "older"))

    def test_results_that_cannot_be_written_are_a_failure(self):
        self.refused(71, "No space", "-q", "-o", "/dev/full", "true")
        pmcstat = self.ready(self.start(PMCSTAT, "-q", "-o", "-", STEPS))
        pmcstat.stdout.close()
        pmcstat.stdin.close()
        self.assertIn("Broken pipe", pmcstat.stderr.read())
        self.assertEqual(pmcstat.wait(), 71)


class Ending(Case):
    def test_signals_reach_the_command_and_the_results_are_written(self):
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            pmcstat = self.ready(self.start(
                PMCSTAT, *JSON, STEPS, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)))
            self.step(pmcstat, "touch=1000")
            pmcstat.send_signal(number)
            self.assertEqual(pmcstat.wait(), 128 + number)
            self.assertNear(self.total(), 1000)

    def test_ctrl_c_on_a_terminal(self):
        pmcstat, master = self.terminal("-q", "-w", 600, "-p", "faults", STEPS)
        os.write(master, b"touch=1000\n")
        read_terminal(master, lambda text: text.count("ok") == 2)
        os.write(master, b"\x03")
        self.assertNear(int(read_terminal(master).split()[-1]), 1000)
        self.assertEqual(pmcstat.wait(), 130)

    def test_a_second_ctrl_c_still_gives_the_results(self):
        pmcstat, master = self.terminal(*JSON, "sh", "-c",
                                        "trap 'echo caught' INT; echo ok; while read x; [ -t 0 ]; do :; done")
        for answer in ("ok", "caught"):
            read_terminal(master, lambda text: answer in text)
            os.write(master, b"\x03")
        self.assertEqual(pmcstat.wait(), 130)
        self.assertGreater(self.total(), 0)

    def test_ctrl_c_leaves_a_target_running(self):
        target = self.ready(self.start(STEPS))
        pmcstat = self.watch("-p", "faults", "-t", target.pid)
        self.step(target, "touch=1000")
        pmcstat.send_signal(signal.SIGINT)
        self.assertNear(values(self.finish(pmcstat).stdout)[0], 1000, BETWEEN_STEPS)
        self.step(target, "touch=1")

    def test_a_command_that_ignores_ctrl_c_is_left_with_a_warning(self):
        pmcstat = self.ready(self.start(PMCSTAT, *JSON, "sh", "-c", f"trap '' INT; exec {STEPS}"))
        pmcstat.send_signal(signal.SIGINT)
        self.assertEqual(pmcstat.wait(), 130)
        self.step(pmcstat, "touch=1")
        self.assertIn("still running", self.finish(pmcstat, 130).stderr)
        self.assertGreater(self.total(), 0)

    def test_a_time_limit_prints_the_results_and_ends_the_command(self):
        done = self.pmcstat("-q", "-l", "0.05", "-p", "task-clock", "sleep", 600)
        self.assertRegex(done.stderr, r"^# +p/task-clock \n +\d+ \n$")

    def test_a_stopped_command_is_waited_for(self):
        pmcstat = self.start(PMCSTAT, *JSON, "sh", "-c", f"kill -STOP $$; exec {FAULTS} 2000")
        [child] = wait_until(lambda: children_of(pmcstat.pid))
        wait_until(lambda: process_state(child) == "T")
        os.kill(child, signal.SIGCONT)
        self.finish(pmcstat)
        self.assertNear(self.total(), 2000, 400)

    def test_a_killed_pmcstat_leaves_the_command_running(self):
        pmcstat = self.ready(self.start(PMCSTAT, *JSON, STEPS))
        pmcstat.kill()
        pmcstat.wait()
        self.step(pmcstat, "touch=1000")


class Pausing(Case):
    def turn(self, pmcstat, on):
        pmcstat.send_signal(signal.SIGUSR2 if on else signal.SIGUSR1)
        # Where the state does not change, only a later refresh shows that the signal
        # was taken. Else the next could overtake it.
        for _ in range(2):
            (self.dir / "m.prom").unlink(missing_ok=True)
            self.wait_for_state(on)

    def wait_for_state(self, on):
        metrics = self.dir / "m.prom"
        wait_until(lambda: metrics.exists() and
                   f'pmc_counting{{file="m.prom"}} {on:d}' in metrics.read_text())

    def begin(self, *args):
        return self.ready(self.start(PMCSTAT, "--prometheus", "m.prom", "-w", "5ms", *JSON, *args,
                                     STEPS))

    def test_signals_pause_and_resume(self):
        pmcstat = self.begin()
        self.wait_for_state(True)
        for on, pages in ((True, 1000), (False, 2000), (False, 4000), (True, 8000)):
            self.turn(pmcstat, on)
            self.step(pmcstat, f"thread={pages}")
        self.finish(pmcstat)
        self.assertNear(self.total(), 9000)

    def test_starting_paused_holds_back_samples_too(self):
        pmcstat = self.begin("--paused", "-N", "-n", 100, "-P", "faults", "-O", "log")
        self.step(pmcstat, "touch=4000")
        self.turn(pmcstat, True)
        self.step(pmcstat, "touch=2000")
        self.turn(pmcstat, False)
        self.step(pmcstat, "touch=4000")
        self.finish(pmcstat)
        self.assertNear(self.total(), 2000, BETWEEN_STEPS)
        self.assertAlmostEqual(self.pmcstat("-R", "log").stdout.count("callchain "), 20,
                               delta=os.cpu_count())

    def test_a_delay_ends_by_itself(self):
        pmcstat = self.begin("--delay", "20ms")
        self.wait_for_state(True)
        self.step(pmcstat, "touch=2000")
        self.finish(pmcstat)
        self.assertNear(self.total(), 2000)

    def test_a_run_that_ends_within_the_delay_is_not_a_zero(self):
        done = self.pmcstat("--delay", "10m", *JSON, FAULTS, 1000)
        self.assertIn("before measuring began", done.stderr)
        [line] = lines((self.dir / "out").read_text())
        self.assertEqual((line["status"], line["value"]), ("not-counted", None))


def limit_descriptors(soft, hard):
    return lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))


class Inheritance(Case):
    def test_the_command_gets_what_it_would_without_pmcstat(self):
        def unusual():
            signal.signal(signal.SIGUSR1, signal.SIG_IGN)
            signal.signal(signal.SIGCHLD, signal.SIG_IGN)
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
            os.close(0)

        measured = [*JSON, "-P", "cpu-clock", "-O", "log"]
        for command in (["ls", "/proc/self/fd"], ["grep", "^Sig[BIC]", "/proc/self/status"], ["env"]):
            self.assertEqual(self.pmcstat(*measured, *command, preexec_fn=unusual).stdout,
                             self.command(*command, preexec_fn=unusual).stdout)

    def test_pmcstat_raises_its_own_descriptor_limit_alone(self):
        done = self.pmcstat(*JSON, "-p", ",".join(["faults"] * 100), "sh", "-c", "ulimit -Sn",
                            preexec_fn=limit_descriptors(20, 1000))
        self.assertEqual(done.stdout, "20\n")

    def test_a_hard_descriptor_limit_is_named(self):
        self.refused(71, "descriptor.*ulimit", "-p", ",".join(["faults"] * 100), "touch", "ran",
                     preexec_fn=limit_descriptors(20, 20))
        self.assertFalse((self.dir / "ran").exists())

    def test_a_closed_standard_error_spoils_no_file(self):
        self.pmcstat("-p", "instructions", "-d", *JSON, "true", preexec_fn=lambda: os.close(2))
        self.assertEqual(len(lines((self.dir / "out").read_text())), 2)
