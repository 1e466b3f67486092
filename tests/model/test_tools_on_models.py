"""pmcstat and the library on each model: right values, or the right refusal."""

import os

from pmcstat.counts import FAULTS, CountingCase
from support import BUILD, model, workload

SPIN = workload("spin")
STACK_USER = 1 << 13
ZEN3_GROUPS = ["{ls_alloc_mab_count,ls_not_halted_cyc}",
               "{ls_dispatch.all,ls_smi_rx,ls_int_taken}",
               "{ls_alloc_mab_count,ls_dispatch.all,ls_int_taken}"]
# General counters of the fastest core, where they are not six.
COUNTERS = {"skylake": 4, "tremont": 4, "sapphirerapids": 8, "alderlake-p": 8, "alderlake": 8,
            "apple-m1": 8}


class OnModel:
    """With faults=True, a count is the page faults times the event's rate."""

    machine = None

    def assertRate(self, line, rate, faults, status="exact"):
        self.assertEqual(line["status"], status, line)
        # The stand-in and page-faults start and stop together; an estimate also rounds.
        self.assertAlmostEqual(line["value"], rate * faults, msg=line,
                               delta=2 if status == "exact" else rate * faults / 100)

    def test_default_count(self):
        env = model.environment(self.machine, faults=True)
        found = {line["event"]: line for line in self.totals(FAULTS, 3000, env=env)}
        # The M1's driver names no branch events, and a Cortex-A72 counts no retired branches.
        lacking = {"apple-m1": ("branches", "branch-misses"), "rk3399": ("branches",)}
        for name in ("cycles", "instructions", "branches", "branch-misses"):
            if name in lacking.get(self.machine, ()):
                self.assertEqual((found[name]["status"], found[name]["value"]),
                                 ("unavailable", None))
            else:
                self.assertRate(found[name], model.RATES[name], found["page-faults"]["value"])

    def folded(self, *args, **options):
        self.pmcstat("--folded", "out", *args, **options)
        rows = (line.rsplit(" ", 1) for line in (self.dir / "out").read_text().splitlines())
        return {stack: int(weight) for stack, weight in rows}

    def test_flame_graph_on_cycles(self):
        env = model.environment(self.machine)
        stacks = self.folded("-P", "cycles", "--flamegraph", "out.svg", SPIN, 150, env=env)
        heavy, light = (sum(n for stack, n in stacks.items() if f"main;spin_run;{name}" in stack)
                        for name in ("spin_heavy", "spin_light"))
        self.assertGreater(heavy + light, 0.8 * sum(stacks.values()))
        self.assertGreater(heavy, light)
        self.assertIn("spin_heavy", (self.dir / "out.svg").read_text())
        # A precise sample's registers do not belong with its copy of the stack.
        copying = [line for line in model.log(env) if line.pmu and line.sample_type & STACK_USER]
        self.assertEqual({line.precise_ip for line in copying}, {0})

    def test_two_sampled_events(self):
        second = "instructions" if self.machine == "apple-m1" else "branch-misses"
        env = model.environment(self.machine, faults=True)
        self.pmcstat("--unwind", "fp", "-n", 100, "-P", "cycles", "-P", second, "-O", "log",
                     FAULTS, 3000, env=env, preexec_fn=self.on_fast_core)
        self.assertEqual(model.log(env, "evict"), [])
        for event in ("cycles", second):
            stacks = self.folded("-R", "log", "--event", event)
            # The start of the program takes some faults too.
            self.assertIn(sum(stacks.values()), range(30, 33), event)

    def test_topdown(self):
        env = model.environment(self.machine)
        if self.machine == "zen3" or self.machine in model.ARM:
            self.refused(69, "no events for --topdown", "--topdown", "true", env=env)
            return
        shares = self.totals("--topdown", SPIN, 60, kind="topdown", env=env,
                             preexec_fn=self.on_fast_core)
        self.assertEqual([round(line["share"], 2) for line in shares], list(model.TOPDOWN))

    @staticmethod
    def on_fast_core():
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])

    def regions(self, events, env):
        rows = [line.split() for line in
                self.command(BUILD / "tests/model/regions", events, env=env).stdout.splitlines()]
        self.assertEqual({status for _, status, _ in rows}, {"exact"})
        return {region: [int(value) for name, _, value in rows if name == region]
                for region in ("outer", "inner")}

    def test_regions(self):
        env = model.environment(self.machine, faults=True)
        found = self.regions("cycles,instructions", env)
        for region, pages in (("outer", 600), ("inner", 200)):
            for value, rate in zip(found[region], (2, 3), strict=True):
                self.assertNear(value, rate * pages, above=rate * 100)
        in_user_space = self.machine in model.X86 and self.machine != "alderlake"
        self.assertEqual(bool(model.log(env, "rdpmc")), in_user_space)
        if self.machine in ("sapphirerapids", "alderlake-p"):
            slots, retiring = self.regions("slots,topdown-retiring", env)["outer"]
            self.assertNear(slots, 12 * 600, above=12 * 100)
            self.assertAlmostEqual(retiring / slots, model.TOPDOWN[0], delta=0.01)

    def test_groups_of_2_3_and_3_on_six_counters(self):
        counters = COUNTERS.get(self.machine, 6)
        # A code that may have any general counter, and no fixed one.
        raw, rate = "r03" if self.machine in model.ARM else "re6", model.OTHER_RATE
        env = model.environment(self.machine, watchdog=False, faults=True, rates={0x03: rate})
        # The limit includes page-faults.
        limit = ["--counters", 7] if counters > 6 else []
        groups = ZEN3_GROUPS if self.machine == "zen3" else [
            "{" + ",".join([raw] * size) + "}" for size in (2, 3, 3)]
        faults, *lines = self.totals(*limit, "-b", "-p", "page-faults",
                                     *(word for group in groups for word in ("-p", group)),
                                     FAULTS, "-n", 10, "-t", 1, 3000, env=env,
                                     preexec_fn=self.on_fast_core)
        # With four counters, the second group does not fit beside the first.
        kept = 5 if counters >= 6 else 2
        self.assertEqual([line["status"] for line in lines],
                         ["exact"] * kept + ["scaled"] * (8 - kept))
        for line in lines[:kept]:
            self.assertRate(line, 2 if line["event"] == "ls_not_halted_cyc" else rate,
                            faults["value"])
        for line in lines[kept:]:
            self.assertTrue(0 < line["running_ns"] < line["enabled_ns"], line)
            self.assertTrue(0 < line["raw"] < rate * faults["value"], line)


for _machine in model.MACHINES:
    _name = _machine.replace("-", "_").title()
    globals()[_name] = type(_name, (OnModel, CountingCase), {"machine": _machine})
