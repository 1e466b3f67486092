"""What pmcstat asks of the PMU drivers, and says of their refusals, on the model."""

from counting import Counting
from support import model, need_root

BUSY = ("sh", "-c", "i=0; while [ $i -lt 20000 ]; do i=$((i+1)); done")
FRAME_POINTERS = ("--unwind", "fp", "-O", "log")


def sampled(env):
    """The hardware events that were opened for the target."""
    return [call for call in model.log(env) if call.pmu and call.cpu >= 0 and not call.errno]


class Precision(Counting):
    def levels(self, machine, *args):
        env = model.environment(machine)
        self.said = self.pmcstat(*args, *BUSY, env=env).stderr
        self.assertEqual(model.log(env, "evict"), [])
        return {call.precise_ip for call in sampled(env)}

    def test_two_sampled_events_each_get_a_counter(self):
        for machine in ("sapphirerapids", "alderlake", "tremont"):
            for events in (["-P", "cycles", "-P", "branch-misses"],
                           ["-b", "-P", "{cycles,branch-misses}"]):
                with self.subTest(machine=machine, events=events):
                    self.assertEqual(self.levels(machine, *events, *FRAME_POINTERS), {2})

    def test_a_group_with_too_few_precise_counters_is_less_precise(self):
        # Skylake has PEBS on its four general counters, and not on the fixed ones.
        group = "{branches,branch-misses,cache-misses,cache-references,instructions}"
        self.assertEqual(self.levels("skylake", "-b", "-P", group, *FRAME_POINTERS), {0, 2})

    def test_stack_copies_are_not_precise_unless_asked(self):
        self.assertEqual(self.levels("sapphirerapids", "-P", "cycles", "-O", "log"), {0})
        self.assertNotIn("false callers", self.said)
        self.assertEqual(self.levels("sapphirerapids", "-P", "cycles:pp", "-O", "log"), {2})
        self.assertIn("false callers", self.said)

    def test_amd_is_not_given_ibs_unasked(self):
        self.assertEqual(self.levels("zen4", "-P", "cycles", *FRAME_POINTERS), {0})


class Refusals(Counting):
    def test_each_names_its_cause(self):
        for machine, args, text in [
            ("sapphirerapids", ["-p", "topdown-retiring"], "starts with slots"),
            ("sapphirerapids", ["-b", "-p", "{cycles,slots,topdown-retiring}"],
             "starts with slots"),
            ("sapphirerapids", ["-n", "100", "-P", "cycles:ppp", "-O", "log"], "100 is too short"),
            ("zen4", ["-P", "instructions:p", "-O", "log"], "leave out the :p"),
            ("zen4", ["-P", "cycles:up", "-O", "log"], "on AMD it means IBS"),
            ("rk3399", ["-p", "branches"], "every type of core"),
            ("rk3399", ["-p", "stalled-cycles-backend"], "not an event that this CPU has"),
            ("alderlake-p", ["-p", "topdown_be_bound.all"], "type of core that this machine"),
        ]:
            with self.subTest(machine=machine, args=args):
                self.assertIn(text, self.refused(*args, env=model.environment(machine)))


class Counts(Counting):
    def test_cycles_and_instructions_are_those_events_on_arm(self):
        for machine in model.ARM:
            with self.subTest(machine=machine):
                env = model.environment(machine, faults=True)
                faults, cycles, instructions = self.values(
                    "-p", "page-faults", "-p", "cycles", "-p", "instructions", "true", env=env)
                self.assertGreater(faults, 0)
                self.assertEqual((cycles, instructions), (faults * model.RATES["cycles"],
                                                          faults * model.RATES["instructions"]))

    def test_alder_lake_without_small_cores_has_one_pmu(self):
        env = model.environment("alderlake-p")
        said = self.pmcstat("-p", "ocr.demand_data_rd.any_response", "-p",
                            "ld_blocks.store_forward", "true", env=env).stderr
        self.assertNotIn("only while", said)
        self.assertEqual({call.pmu for call in model.log(env) if call.pmu}, {"golden_cove"})

    def test_topdown_fits_tremont_beside_the_watchdog(self):
        said = self.pmcstat("--topdown", *BUSY, env=model.environment("tremont")).stderr
        for share, name in zip(model.TOPDOWN, ("retiring", "bad spec", "frontend", "backend")):
            self.assertRegex(said, rf"{share * 100:.1f}%\s+{name}")


class Ibs(Counting):
    def test_both_units_are_sampled_together(self):
        need_root("IBS cannot leave out the kernel")
        env = model.environment("zen4")
        self.pmcstat("-P", "ibs-op,opcount,l3miss", "-P", "ibs-fetch,randomize",
                     *FRAME_POINTERS, *BUSY, env=env)
        self.assertEqual({(call.pmu, call.config) for call in sampled(env)},
                         {("ibs_op_zen4", 1 << 19 | 1 << 16), ("ibs_fetch_zen4", 1 << 57)})
        report = self.pmcstat("-R", "log", "-G", "-").stdout
        self.assertRegex(report, r"@ ibs-op \[[1-9]")
        self.assertRegex(report, r"@ ibs-fetch \[[1-9]")

    def test_the_period_is_the_one_that_the_driver_uses(self):
        need_root("IBS cannot leave out the kernel")
        for event in ("ibs-op", "cycles:p"):
            with self.subTest(event=event):
                env = model.environment("zen4")
                said = self.pmcstat("-n", "100007", "-P", event, *FRAME_POINTERS, *BUSY,
                                    env=env).stderr
                self.assertIn("every 100000 events", said)
                self.assertEqual({call.sample_period for call in sampled(env)}, {100000})


class Packages(Counting):
    def test_energy_is_in_microjoules_and_l3_events_are_not_converted(self):
        need_root("these count on whole CPUs")
        energy, misses = self.totals("-c", "0", "-s", "rapl-energy-pkg", "-s", "LLC-MISSES",
                                     "sleep", "0.3", env=model.environment("zen3", flat=True))
        self.assertEqual(energy["unit"], "uJ")
        # The model counts one for each nanosecond, which for RAPL is 2^-32 J.
        self.assertAlmostEqual(energy["value"] / energy["enabled_ns"] * 2**32 / 1e6, 1, delta=0.1)
        self.assertAlmostEqual(misses["value"] / misses["enabled_ns"], 1, delta=0.1)
