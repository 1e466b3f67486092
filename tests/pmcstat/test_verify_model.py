"""--doctor --verify catches the counters that the model of the x86 drivers makes wrong."""
# test-tag: plain

import os

from counts import lines
from support import PMCSTAT, ROOT, model
from verification import HARDWARE, VERIFY, VerificationCase

INSTRUCTIONS = 0xC0
COUNT, GROUP, MULTIPLEXED, USER_READ = (
    (check, "instructions:u") for check in ("count", "group", "kernel multiplex", "user-space read"))


class Model(VerificationCase):
    def verify(self, status, machine="zen4", **knobs):
        env = model.environment(machine, loops=True, **knobs)
        return self.verdicts(self.pmcstat(*VERIFY, env=env, status=None), status)

    def test_right_counters_pass(self):
        found = self.verify(0, "sapphirerapids")
        self.assertLessEqual({*HARDWARE, MULTIPLEXED, USER_READ, ("count", "branches:u"),
                              ("dwarf stacks", "cpu-cycles:ppp")}, found["ok"])

    def test_one_event_that_is_half_a_percent_low(self):
        found = self.verify(1, wrong="all", wrong_code=INSTRUCTIONS, factor=0.995)
        self.assertEqual(found["mismatch"], {COUNT, GROUP})

    def test_each_fault_shows_in_its_own_row(self):
        for wrong, row in (("group", GROUP), ("multiplexed", MULTIPLEXED), ("user-read", USER_READ)):
            with self.subTest(wrong):
                found = self.verify(1, wrong=wrong, wrong_code=INSTRUCTIONS, factor=1.5)
                self.assertEqual(found["mismatch"], {row})

    def test_a_wrong_sampling_period_and_a_read_that_falls_back_on_the_kernel(self):
        found = self.verify(1, wrong="sampling", factor=1.5, rdpmc=False)
        self.assertIn(("samples", "cpu-cycles:u"), found["mismatch"])
        self.assertIn(USER_READ, found["not-checked"])

    def test_rdpmc_is_advised_only_where_it_would_help(self):
        for machine, helps in (("skylake", True), ("alderlake", False)):
            done = self.pmcstat("--doctor", "--json", env=model.environment(machine, rdpmc=False))
            [line] = [line for line in lines(done.stdout, "feature") if line["feature"] == "Reads in user space"]
            self.assertEqual((line["works"], "rdpmc" in line.get("remedy", "")), (False, helps))

    def test_energy_is_found_from_a_cpu_outside_the_cpumask(self):
        cpus = sorted(os.sched_getaffinity(0))
        if not ROOT or len(cpus) < 2:
            self.skipTest("it needs root and two CPUs")
        for counts, runs in ((cpus[0], cpus[1]), (cpus[1], cpus[0])):
            env = model.environment("skylake", files={"/sys/bus/event_source/devices/power/cpumask": str(counts)})
            done = self.command("taskset", "-c", str(runs), PMCSTAT, "--doctor", env=env)
            self.assertRegex(done.stdout, "(?m)^yes  Energy$")
