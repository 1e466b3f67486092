"""Traces as a user meets them, and the examples of the sampler."""

import os
import re
import unittest

from support import BUILD, Case, data, workload

EXAMPLES = BUILD / "examples"


def need_intel_pt():
    if not os.path.exists("/sys/bus/event_source/devices/intel_pt"):
        raise unittest.SkipTest("this machine has no Intel PT")


class Traces(Case):
    def packets(self, log):
        done = self.pmcstat("-R", log, "--packets", status=None)
        if "this build cannot" in done.stderr:
            self.skipTest("this build has no libipt")
        self.assertEqual(done.returncode, 0, done.stderr)
        body, totals = done.stdout.split("# totals\n")
        return body, {name: int(count) for count, name in map(str.split, totals.splitlines())}

    def test_real_trace_has_the_packets_that_perf_finds(self):
        body, totals = self.packets(data("perf/perf.data.intel_pt-4.14"))
        for name, count in dict(PSB=10, TNT=69516, TIP=12039, FUP=149, MTC=2802).items():
            self.assertEqual(totals[name], count, name)
            self.assertEqual(len(re.findall(rf"^\w+  {name}(?: |$)", body, re.M)), count, name)
        self.assertEqual(totals["gaps"], 0)

    def test_real_trace_without_its_binaries_invents_nothing(self):
        done = self.pmcstat("-R", data("perf/perf.data.intel_pt-4.14"), "-G", "-")
        self.assertIn("cycles: 15 samples", done.stdout)
        self.assertNotIn("traced-", done.stdout)
        self.assertRegex(done.stdout + done.stderr, "code that cannot be read|has no libipt")

    def test_a_log_with_no_trace_says_so(self):
        self.pmcstat("-P", "cpu-clock", "-O", "plain.pmc", workload("spin"), "1")
        done = self.pmcstat("-R", "plain.pmc", "--packets", status=65)
        self.assertIn("no trace", done.stderr)

    def test_tracer_example_says_what_it_needs(self):
        (self.dir / "sys/bus/event_source/devices").mkdir(parents=True)
        done = self.command(EXAMPLES / "tracer", "intel_pt//u", "trace.pmc", status=1,
                            env={**os.environ, "LIBPMC_SYSROOT": str(self.dir)})
        self.assertIn("no intel_pt tracer", done.stderr)
        self.assertIn("Intel CPUs", done.stderr)
        self.assertFalse((self.dir / "trace.pmc").exists())

    def test_tracer_example_on_hardware(self):
        need_intel_pt()
        self.command(EXAMPLES / "tracer", "intel_pt//u", "trace.pmc")
        self.assertGreater(self.packets("trace.pmc")[1]["TNT"], 0)
        folded = self.pmcstat("-R", "trace.pmc", "--event", "traced-calls", "--folded", "-")
        self.assertIn("fibonacci", folded.stdout + folded.stderr)

    def test_a_trace_buffer_that_the_kernel_refuses_is_named(self):
        # This "tracer" is the software PMU's clock, which opens but has no AUX area.
        pmu = self.dir / "sys/bus/event_source/devices/intel_pt"
        (pmu / "format").mkdir(parents=True)
        (pmu / "type").write_text("1\n")
        (self.dir / "old.pmc").write_text("kept")
        done = self.pmcstat("--trace", "intel_pt//u", "--trace-size", "65536", "-O", "old.pmc",
                            "touch", "ran", status=71,
                            env={**os.environ, "LIBPMC_SYSROOT": str(self.dir)})
        self.assertIn("cannot map a trace buffer of 64 KiB", done.stderr)
        self.assertEqual((self.dir / "old.pmc").read_text(), "kept")
        self.assertFalse((self.dir / "ran").exists())

    def test_capture_on_hardware(self):
        need_intel_pt()
        self.pmcstat("--trace", "intel_pt//u", "-O", "trace.pmc", workload("spin"), "1")
        self.packets("trace.pmc")
        folded = self.pmcstat("-R", "trace.pmc", "--event", "traced-calls", "--folded", "-")
        self.assertIn("spin_run;spin_heavy", folded.stdout + folded.stderr)


class Examples(Case):
    def test_hot_loop_finds_itself(self):
        lines = self.command(EXAMPLES / "hot_loop", user=True).stdout.splitlines()
        shares = {name: float(share.rstrip("%")) for share, name in map(str.split, lines)}
        self.assertGreater(shares["walk_collatz"], 5 * shares["sum_squares"])
        self.assertGreater(shares["walk_collatz"], 5)
