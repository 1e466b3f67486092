"""Built-in and imported metrics, on the model of each machine's drivers."""
# test-tag: plain

import json
import os

from pmc.event import machine as trees
from support import Case, model, workload

LEVEL_1 = ("retiring", "bad_speculation", "frontend_bound", "backend_bound")
WITH_TOPDOWN = ("zen4", "zen5", "skylake", "sapphirerapids", "alderlake", "tremont")


def on_fast_core():
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])


class Metrics(Case):
    def stat(self, env, *args):
        return self.pmc("stat", *args, workload("spin"), 30, env=env,
                        preexec_fn=on_fast_core).stderr

    def metrics(self, env, *args):
        lines = list(map(json.loads, self.stat(env, "--json", *args).splitlines()))
        self.totals = [line for line in lines if line["type"] == "total"]
        return {line["spec"]: line for line in lines if line["type"] == "metric"}

    def test_the_same_names_on_every_cpu(self):
        for machine in model.MACHINES:
            with self.subTest(machine):
                found = self.metrics(model.environment(machine), "-M", "ipc,branches,cache,tlb")
                self.assertAlmostEqual(found["ipc"]["value"], 1.5, 2)
                for line in found.values():
                    self.assertTrue(line["value"] or line["reason"], line)

    def test_the_tree_adds_up_and_names_an_event_that_can_be_sampled(self):
        for machine in WITH_TOPDOWN:
            with self.subTest(machine):
                env = model.environment(machine)
                found = self.metrics(env, "--topdown")
                self.assertEqual([round(found[name]["value"]) / 100 for name in LEVEL_1],
                                 list(model.TOPDOWN))
                for line in found.values():
                    self.assertIsNotNone(line["value"], line)
                    self.assertTrue("sample" in line or line["name"] == "smt_contention", line)
                for name in LEVEL_1 if machine != "tremont" else ():
                    self.assertAlmostEqual(sum(line["value"] for line in found.values()
                                               if line.get("parent") == name),
                                           found[name]["value"], delta=0.5)
                [worst] = [line for line in found.values() if line["bottleneck"]]
                self.assertEqual(worst.get("parent", worst["name"]), "backend_bound")
                self.pmc("record", "--no-call-graph", "-e", worst["sample"], "true", env=env)

    def test_the_bottleneck_follows_the_counts(self):
        env = model.environment("sapphirerapids", rates={0x8200: 6, 0x8300: 0.6, 0x8600: 4.8})
        self.assertRegex(self.stat(env, "-M", "topdown"),
                         r"(?s)%  frontend_bound +high\n +(39|40)\.\d\d%    fetch_latency +<- bottleneck"
                         r".*pmc record -e frontend_retired.latency_ge_16:pp")
        self.metrics(env, "-M", "topdown")
        self.assertEqual({(line["group"], line["status"]) for line in self.totals}, {(1, "exact")})

    def test_the_events_of_cores_with_no_model_exist(self):
        for machine, cpuid, nodes in (("sapphirerapids", "GenuineIntel-6-6A-6", 10),
                                      ("gracemont", "GenuineIntel-6-BE-0", 10),
                                      ("graviton3", "0x00000000410fd490", 4)):
            with self.subTest(cpuid):
                # Ice Lake is told from later cores by its lack of this event.
                files = {path: text for path, text in trees.describe(machine)[1].items()
                         if "topdown-mem-bound" not in path}
                env = {**os.environ, "LIBPMC_SYSROOT": str(trees.write(files)),
                       "LIBPMC_EVENTS": str(self.dir), "LIBPMC_CPUID": cpuid}
                lines = map(json.loads, self.pmc("list", "--json", "topdown", env=env).stdout.splitlines())
                self.assertEqual([line.get("reason") for line in lines if line["type"] == "metric"],
                                 [None] * nodes)

    def imported(self, machine, entries):
        env = model.environment(machine)
        (self.dir / "all.json").write_text(json.dumps(
            [{"EventName": "WORK", "EventCode": "0xc0"}, {"EventName": "TICKS", "EventCode": "0x76"},
             *entries]))
        self.assertIn(f"{len(entries)} metrics", self.pmc("list", "--import", ".", env=env).stdout)
        return env

    def test_an_imported_tree_goes_deeper(self):
        def node(name, formula, level, parent="", **more):
            return {"MetricName": name, "MetricExpr": formula, "ScaleUnit": "100%",
                    "MetricGroup": f"TopdownL{level};{parent}_group",
                    "MetricThreshold": f"{name} > 0.1", **more}

        env = self.imported("zen3", [
            node("deep", "mid / 2", 3, "mid", PublicDescription="Why. Sample with: WORK;TICKS."),
            node("top", "TICKS / WORK", 1), node("rest", "1 - top", 1),
            node("mid", "top / 2", 2, "top"), {"MetricName": "broken", "MetricExpr": "WORK +"},
            {"MetricName": "absent", "MetricExpr": "WORK / NO.SUCH"}])
        found = self.metrics(env, "-M", "topdown3,broken,absent")
        self.assertEqual(list(found)[:4], ["top", "mid", "deep", "rest"])
        self.assertAlmostEqual(found["deep"]["value"], 100 / 6, 1)
        self.assertEqual((found["deep"]["bottleneck"], found["deep"]["sample"]), (True, "WORK"))
        self.assertIn("column 7", found["broken"]["reason"])
        self.assertIn("NO.SUCH", found["absent"]["reason"])

    def test_uncore_events_take_terms_and_are_counted_by_instance(self):
        root = trees.write(trees.describe("skylakex")[1])
        env = {**os.environ, "LIBPMC_SYSROOT": str(root), "LIBPMC_EVENTS": str(self.dir),
               "LIBPMC_CPUID": "GenuineIntel-6-55-4"}
        (self.dir / "all.json").write_text(json.dumps([
            {"EventName": "UNC_M_READS", "EventCode": "0x4", "Unit": "iMC"},
            {"MetricName": "m", "MetricExpr": r"UNC_M_READS@umask\=3@"}]))
        self.pmc("list", "--import", ".", env=env)
        [listed] = [line for line in map(json.loads, self.pmc(
            "list", "--json", "metric", env=env).stdout.splitlines()) if line["imported"]]
        self.assertEqual((listed["inputs"], listed.get("reason")),
                         (["imc/UNC_M_READS,umask=3/"], None))
        self.assertEqual(self.metrics(env, "-M", "n=source_count(UNC_M_READS)")
                         ["n=source_count(UNC_M_READS)"]["value"], 2)

    def test_a_damaged_import_says_what_to_do(self):
        env = self.imported("zen3", [{"MetricName": "m", "MetricExpr": "WORK"}])
        with open(f"{env['LIBPMC_EVENTS']}/{env['LIBPMC_CPUID']}.metrics.json", "a") as file:
            file.write("]")
        self.assertIn("pmc list --import again",
                      self.pmc("stat", "-M", "m", "true", env=env, status=65).stderr)

    def test_linux_s_own_tables_agree_with_the_built_in_tree(self):
        if "PMC_PMU_EVENTS" not in os.environ:
            self.skipTest("Linux's pmu-events tables are absent (PMC_PMU_EVENTS)")
        for machine, group, prefix in (("zen4", "PipelineL1", ""), ("zen5", "PipelineL1", ""),
                                       ("skylake", "TopdownL1", "tma_"),
                                       ("sapphirerapids", "TopdownL1", "tma_"),
                                       ("graviton3", "TopdownL1", "")):
            with self.subTest(machine):
                # No micro-operation is dropped (0x10ad), and one thread has the core (0x23c).
                env = model.environment(machine, rates={0x10ad: 1e-9, 0x23c: 1}, files={
                    "/sys/devices/system/cpu/smt/active": "0",
                    **({f"{model.DEVICES}/armv8_pmuv3_0/caps/slots": "0x00000008"}
                       if machine == "graviton3" else {})})
                ours = self.metrics(env, "-M", "topdown1")
                self.pmc("list", "--import", os.environ["PMC_PMU_EVENTS"], env=env)
                theirs = self.metrics(env, "-M", group)
                for name in LEVEL_1:
                    self.assertAlmostEqual(ours[name]["value"],
                                           max(0, theirs[prefix + name]["value"]), delta=0.5)
