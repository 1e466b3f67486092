"""Outputs that need hardware this machine may lack.

A generated sysfs tree gives the hardware's event names to software events, so
the kernel really counts, and the true values are known.
"""

import os
import platform
import unittest

from counts import FAULTS, CountingCase, lines, need_system

SOFTWARE = {"type": "1", "format/event": "config:0-63"}
CPU_CLOCK, ALL_FAULTS, MINOR_FAULTS, NOTHING = (f"event={n}" for n in (0, 2, 5, 9))


class Borrowed(CountingCase):
    def machine(self, pmu, files):
        for name, text in {**SOFTWARE, **files}.items():
            path = self.dir / "sys/bus/event_source/devices" / pmu / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text + "\n")
        return {**os.environ, "LIBPMC_SYSROOT": str(self.dir), "LIBPMC_CPUID": "AuthenticAMD-25-21-0"}

    def test_topdown(self):
        if platform.machine() != "x86_64":
            raise unittest.SkipTest("--topdown is for x86")
        env = self.machine("cpu", {
            "events/slots": ALL_FAULTS, "events/topdown-retiring": NOTHING,
            "events/topdown-bad-spec": NOTHING, "events/topdown-fe-bound": MINOR_FAULTS,
            "events/topdown-be-bound": NOTHING})
        args = ["--topdown", "-o", "-", FAULTS, 5000]
        self.assertRegex(self.pmcstat(*args, env=env).stdout,
                         r"Pipeline slots:\n +0\.0% +retiring\n.*\n +(100\.0|99\.\d)% +frontend bound\n")
        out = self.pmcstat("--json", *args, env=env).stdout
        self.assertEqual([(line["event"], round(line["share"])) for line in lines(out, "topdown")],
                         [("retiring", 0), ("bad speculation", 0), ("frontend bound", 1),
                          ("backend bound", 0)])
        self.assertEqual([line["group"] for line in lines(out)], [1, 2, 2, 2, 2, 2])

    def test_energy_is_counted_once_and_in_its_unit(self):
        need_system()
        env = self.machine("power", {"cpumask": "0", "events/energy-pkg": CPU_CLOCK,
                                     "events/energy-pkg.scale": "2e-9",
                                     "events/energy-pkg.unit": "Joules"})
        args = ["-s", "power/energy-pkg/", "-l", "0.01"]
        [line] = self.totals(*args, env=env)
        self.assertEqual((line["cpu"], line["scale"], line["unit"]), (0, 2e-9, "Joules"))
        self.assertRegex(self.pmcstat("--summary", *args, env=env).stderr,
                         r"\d\.\d{3} Joules +power/energy-pkg/ +[\d.]+ Joules/s")
        self.refused(71, "-s", "-p", "power/energy-pkg/", "true", env=env)
