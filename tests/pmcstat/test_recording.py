"""Whatever befalls a recording, what was written is not lost."""
# test-tag: stress

import os
import random
import re
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

from counts import FAULTS, START_UP
from support import PMCSTAT, Case, need, need_root, workload

STRESS = os.environ.get("PMC_STRESS") == "1"
SPIN = workload("spin")
SAMPLE = ("-d", "-P", "cpu-clock")
# Spins until the file `stop' appears, then makes the file `done'.
UNTIL_TOLD = ("sh", "-c", f"while [ -d $PWD -a ! -e stop ]; do {SPIN} 50 || exit; done; : >done")


def weight_of(folded, name=""):
    return sum(int(line.rsplit(" ", 1)[1]) for line in folded.splitlines() if name in line)


def times_of(notes):
    """The wall and CPU time, in seconds."""
    found = re.search(r"wall time ([\d.]+) (m?s), CPU time ([\d.]+) (m?s)", notes)
    return [float(found[i]) / (1000 if found[i + 1] == "ms" else 1) for i in (1, 3)]


class RecordingCase(Case):
    def wait_for(self, condition, what):
        deadline = time.monotonic() + 60
        while not condition():
            self.assertLess(time.monotonic(), deadline, f"still waiting for {what}")
            time.sleep(0.02)

    def start(self, *args, **options):
        child = subprocess.Popen([PMCSTAT, *map(str, args)], cwd=self.dir, stdin=subprocess.DEVNULL,
                                 **{"stderr": subprocess.DEVNULL, **options})
        self.addCleanup(child.wait)
        self.addCleanup(child.kill)
        self.addCleanup((self.dir / "stop").touch)
        return child

    def stop_target(self):
        (self.dir / "stop").touch()
        self.wait_for((self.dir / "done").exists, "the target to finish")
        for name in ("stop", "done"):
            (self.dir / name).unlink()

    def folded(self, *logs, **options):
        inputs = [word for log in logs for word in ("-R", log)]
        return self.pmcstat(*inputs, "--folded", "-", **options).stdout

    def holds_named_samples(self, log):
        return (self.dir / log).exists() and "spin_heavy" in self.folded(log)


class Logs(RecordingCase):
    def test_log_is_private_even_over_a_public_file(self):
        (self.dir / "run.pmc").write_text("old")
        self.pmcstat(*SAMPLE, "-O", "run.pmc", SPIN, 100)
        self.assertEqual((self.dir / "run.pmc").stat().st_mode & 0o777, 0o600)
        self.assertEqual(os.listdir(self.dir), ["run.pmc"])
        self.assertIn("main;spin_run;spin_heavy", self.folded("run.pmc"))

    def test_failed_set_up_leaves_the_older_log(self):
        (self.dir / "run.pmc").write_text("old")
        self.pmcstat("-P", "no-such-event", "-O", "run.pmc", "touch", "ran", status=71)
        self.pmcstat(*SAMPLE, "-O", "run.pmc", "./no-such-command", status=127)
        self.assertEqual(os.listdir(self.dir), ["run.pmc"])
        self.assertEqual((self.dir / "run.pmc").read_text(), "old")

    def test_unwritable_log_does_not_start_the_command(self):
        done = self.pmcstat(*SAMPLE, "-O", "absent/run.pmc", "touch", "ran", status=71)
        self.assertIn("absent/run.pmc", done.stderr)
        self.assertEqual(os.listdir(self.dir), [])

    def test_zstd_gives_the_plain_log(self):
        need("zstd")
        self.pmcstat(*SAMPLE, "-O", "run.pmc.zst", SPIN, 200, user=True)
        self.command("zstd", "-d", "run.pmc.zst")
        self.assertEqual((self.dir / "run.pmc").read_bytes()[3], 0xEE)
        self.assertIn("spin_heavy", self.folded("run.pmc"))
        self.assertEqual(self.folded("run.pmc"), self.folded("run.pmc.zst"))

    def test_live_report_equals_the_logs(self):
        self.pmcstat(*SAMPLE, "-O", "run.pmc", "--folded", "live", SPIN, 200)
        self.assertIn("spin_heavy", self.folded("run.pmc"))
        self.assertEqual((self.dir / "live").read_text(), self.folded("run.pmc"))


class Faults(RecordingCase):
    def test_killed_recorder_leaves_names_and_a_running_target(self):
        for log in ("run.pmc", "run.pmc.zst"):
            recorder = self.start(*SAMPLE, "-O", log, *UNTIL_TOLD)
            self.wait_for(lambda: self.holds_named_samples(log), "a flush")
            seen = weight_of(self.folded(log))
            recorder.kill()
            self.assertEqual(recorder.wait(), -signal.SIGKILL)
            self.assertGreaterEqual(weight_of(self.folded(log)), seen)
            self.stop_target()

    def test_zstd_recovers_a_killed_recorders_log_to_a_pipe(self):
        need("zstd")
        recorder = self.start(*SAMPLE, "-O", "run.pmc.zst", *UNTIL_TOLD)
        self.wait_for(lambda: self.holds_named_samples("run.pmc.zst"), "a flush")
        recorder.kill()
        recorder.wait()
        self.stop_target()
        self.command("sh", "-c", "zstd -dc run.pmc.zst > run.pmc", status=None)
        self.assertEqual(self.folded("run.pmc"), self.folded("run.pmc.zst"))

    def test_a_pause_is_no_part_of_a_cut_logs_wall_time(self):
        began = time.monotonic()
        recorder = self.start(*SAMPLE, "-O", "run.pmc", *UNTIL_TOLD)
        self.wait_for(lambda: self.holds_named_samples("run.pmc"), "a flush")
        recorder.send_signal(signal.SIGUSR1)
        time.sleep(2)
        seen = weight_of(self.folded("run.pmc"))
        recorder.send_signal(signal.SIGUSR2)
        self.wait_for(lambda: weight_of(self.folded("run.pmc")) > seen, "another flush")
        recorder.kill()
        recorder.wait()
        took = time.monotonic() - began
        self.assertLess(times_of(self.pmcstat("-R", "run.pmc", "--folded", "-").stderr)[0], took - 1)
        self.stop_target()

    def test_every_log_opens_after_a_kill_at_any_moment(self):
        chance = random.Random(1)
        for turn in range(200 if STRESS else 6):
            log = f"{turn}.pmc{'.zst' * (turn % 2)}"
            recorder = self.start("--frequency", 10000, *SAMPLE, "-O", log, *UNTIL_TOLD)
            self.wait_for((self.dir / log).exists, "the log")
            time.sleep(chance.uniform(0, 0.8))
            recorder.kill()
            recorder.wait()
            self.stop_target()
            self.assertIn("initlog", self.pmcstat("-R", log).stdout)
            (self.dir / log).unlink()

    def test_full_disk(self):
        need_root("a small file system of our own")
        done = self.command(
            "unshare", "-m", "sh", "-c",
            'mkdir small; mount -t tmpfs -o size=64k tmpfs small; "$@"; s=$?; cp small/* .; exit $s',
            "-", PMCSTAT, *SAMPLE, "-O", "small/run.pmc", SPIN, 1500, status=71)
        self.assertRegex(done.stderr, "small/run.pmc.*No space left on device; make room")
        self.assertIn("spin_heavy", self.folded("run.pmc"))

    def test_file_size_limit(self):
        done = self.pmcstat(
            *SAMPLE, "-O", "run.pmc", SPIN, 800, status=71,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (40000, 40000)))
        self.assertRegex(done.stderr, r"File too large.*naming it \*.zst")
        self.assertIn("spin_heavy", self.folded("run.pmc"))

    def test_a_compressed_log_is_not_told_to_be_compressed(self):
        done = self.pmcstat(
            *SAMPLE, "-O", "run.pmc.zst", SPIN, 100, status=71,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500)))
        self.assertIn("File too large; make room, or sample less often", done.stderr)

    def test_closed_pipe(self):
        with open(self.dir / "errors", "w") as errors:
            recorder = self.start(*SAMPLE, "-O", "-", *UNTIL_TOLD, stdout=subprocess.PIPE,
                                  stderr=errors)
        (self.dir / "head.pmc").write_bytes(recorder.stdout.read(30000))
        recorder.stdout.close()
        self.wait_for(lambda: "Broken pipe" in (self.dir / "errors").read_text(), "the error")
        (self.dir / "stop").touch()
        self.assertEqual(recorder.wait(), 71)
        self.assertIn("spin_heavy", self.folded("head.pmc"))

    def test_stalled_reader_loses_samples_and_never_blocks_the_target(self):
        recorder = self.start("-d", "-n", 1, "-P", "page-faults", "-O", "-", "sh", "-c",
                              f"{FAULTS} 50000; : >done", stdout=subprocess.PIPE)
        self.wait_for((self.dir / "done").exists, "the target to finish")
        (self.dir / "run.pmc").write_bytes(recorder.communicate()[0])
        self.assertEqual(recorder.returncode, 0)
        done = self.pmcstat("-R", "run.pmc", "--folded", "-")
        lost = int(re.search(r"at least (\d+)", done.stderr)[1])
        self.assertGreater(lost, 0)
        self.assertIn(weight_of(done.stdout) + lost, range(50000, 50000 + 2 * START_UP))


class Rotation(RecordingCase):
    def logs(self):
        return sorted(path.name for path in self.dir.glob("run-*Z.pmc.zst"))

    def test_each_log_reads_alone_and_together_they_are_the_whole(self):
        recorder = self.start(*SAMPLE, "-O", "run.pmc.zst", "--rotate-time", 1, "--folded", "live",
                              SPIN, 600000)
        self.wait_for(lambda: len(self.logs()) >= 3, "three logs")
        recorder.send_signal(signal.SIGINT)
        recorder.wait()
        for log in self.logs()[:2]:
            done = self.pmcstat("-R", log, "--folded", "-")
            self.assertRegex(done.stdout, r"(?m)^spin;.*main;spin_run;spin_heavy \d+$")
            self.assertNotIn("WARNING", done.stderr)
        self.assertEqual(sorted(self.folded(*self.logs()).splitlines()),
                         sorted((self.dir / "live").read_text().splitlines()))

    def test_only_the_series_own_oldest_logs_are_removed(self):
        others = ["run-20200101T000000.000Z.pmc", "run-old.pmc.zst", "run.pmc.zst"]
        oldest = self.dir / "run-20200101T000000.000Z.pmc.zst"
        for name in (*others, oldest):
            (self.dir / name).touch()
        recorder = self.start(*SAMPLE, "-O", "run.pmc.zst", "--rotate-size", 1, "--rotate-keep", 2,
                              *UNTIL_TOLD)
        self.wait_for(lambda: not oldest.exists(), "a rotation")
        self.stop_target()
        self.assertEqual(recorder.wait(), 0)
        self.assertEqual(len(self.logs()), 2)
        self.assertTrue(all((self.dir / name).exists() for name in others))


class OffCpu(RecordingCase):
    def waits(self, **options):
        """The workload's own figures and the report, in microseconds."""
        done = self.pmcstat("--off-cpu", "-O", "run.pmc", workload("naps"), **options)
        report = self.pmcstat("-R", "run.pmc", "--event", "off-cpu", "--folded", "-")
        return [int(word) / 1000 for word in done.stdout.split()], report

    def assert_whole(self, report, waited, took):
        """What of the naps is not waiting is CPU time, which is stated to a microsecond or 1%."""
        self.assertGreater(waited + times_of(report.stderr)[1] * 1.01e6 + 20, took)

    def test_by_stack(self):
        need_root("a stack at each context switch")
        took, report = self.waits()
        for name, length in zip(("nap_long", "nap_short"), took):
            asleep = "\n".join(line for line in report.stdout.splitlines() if "nanosleep" in line)
            self.assertLessEqual(weight_of(asleep, f"main;{name}"), length + 20)
        self.assert_whole(report, weight_of(report.stdout, "main;nap_"), sum(took))

    def test_by_thread_without_privilege(self):
        took, report = self.waits(user=True)
        waited = weight_of(report.stdout, "naps;")
        self.assert_whole(report, waited, sum(took))
        wall, cpu = times_of(report.stderr)
        self.assertLess(waited / 1e6 + cpu, wall * 1.02)
        if "nap_long" not in report.stdout:
            self.assertIn("off-cpu time is by thread", report.stderr)

    def attached(self, *command, state):
        """Two seconds of a process that is in that state: its shares off and on the CPU, and the report."""
        target = subprocess.Popen(command, cwd=self.dir)
        self.addCleanup(target.wait)
        self.addCleanup(target.kill)
        stat = Path(f"/proc/{target.pid}/stat")
        self.wait_for(lambda: f") {state} " in stat.read_text(), "the target")
        self.pmcstat("--off-cpu", "-t", target.pid, "-l", 2, "-O", "run.pmc")
        report = self.pmcstat("-R", "run.pmc", "--event", "off-cpu", "--folded", "-")
        wall, cpu = times_of(report.stderr)
        return weight_of(report.stdout) / 1e6 / wall, cpu / wall, report.stdout

    def test_a_thread_that_waits_throughout(self):
        waiting, _, folded = self.attached("sleep", "600", state="S")
        self.assertAlmostEqual(waiting, 1, delta=0.02)
        self.assertRegex(folded, r"(?m)^sleep;\[off-cpu\] \d+$")

    def test_the_first_wait_of_a_thread_that_wakes(self):
        waiting, running, _ = self.attached(
            sys.executable, "-Sc", "import time\nwhile True: time.sleep(1.5)", state="S")
        self.assertAlmostEqual(waiting + running, 1, delta=0.02)

    def test_no_time_counts_twice_in_a_thread_that_switches_often(self):
        waiting, running, _ = self.attached(
            sys.executable, "-Sc", "import time\nwhile True: time.sleep(1e-5)", state="S")
        self.assertAlmostEqual(waiting + running, 1, delta=0.02)

    def test_a_running_thread_is_not_taken_to_wait(self):
        waiting, running, _ = self.attached("sh", "-c", "while :; do :; done", state="R")
        self.assertAlmostEqual(waiting + running, 1, delta=0.02)
