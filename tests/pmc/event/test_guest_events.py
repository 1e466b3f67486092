"""Names, paranoid levels and advice on a real PMU driver."""

import shlex
import unittest

import machine
from counting import parse_totals
from support import guest

ZEN3 = ("-b -p '{instructions,unhalted-cycles}' "
        "-p '{ls_alloc_mab_count,ls_not_halted_cyc,ls_dispatch.all}' "
        "-p '{ls_smi_rx,ls_int_taken,instructions}'")
BUSY = "sh -c 'i=0; while [ $i -lt 4000 ]; do i=$((i+1)); done'"
ATTEMPTS = {"plain": "-p instructions", "kernel": "-p instructions,os", "system": "-s instructions",
            "switches": "-p context-switches", "root's": "-p instructions -t 1"}


def as_zen3():
    """Arm's driver takes Zen 3's raw codes, counts nothing by them, and rotates them."""
    cpuid, files = machine.describe("zen3")
    lines = [f"mkdir -p /tmp/zen3{path.rsplit('/', 1)[0]}; echo {shlex.quote(text)} >/tmp/zen3{path}"
             for path, text in files.items() if "/cpu/" in path]
    return "\n".join([*lines, f"export LIBPMC_SYSROOT=/tmp/zen3 LIBPMC_CPUID={cpuid}\n"])


class Guest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        commands = {
            "names": "pmcstat --json -b -p '{instructions,INST_RETIRED,r8,cpu/event=0x8/,"
                     "armv8_pmuv3/inst_retired/}' true",
            "lacking": "pmcstat -p l1d_cache_refill true",
            "generic": "pmcstat -p LLC-loads true",
            "list": "pmcstat -L",
            "rows": "pmccontrol -l",
            "probe": "pmcstat --json -d -p uprobe:probed:counted -p uretprobe:probed:counted "
                     "sh -c 'probed -c4 -t1 50 & probed -c2 100; wait'",
            "user reads": "pmcstat --doctor; echo 1 >/proc/sys/kernel/perf_user_access; pmcstat --doctor",
            "cgroup": "mkdir v1; mount -t cgroup -o none,name=bare none v1; mkdir v1/child; "
                      "pmcstat --cgroup $PWD/v1/child -s page-faults true",
            "zen3 busy": as_zen3() + f"pmcstat --json {ZEN3} {BUSY}",
            "zen3 idle": as_zen3() + f"pmcstat --json {ZEN3} sleep 1",
        }
        for level in (3, 2, -1):
            commands[level, "doctor"] = (
                f"echo {level} >/proc/sys/kernel/perf_event_paranoid; as_user 'pmcstat --doctor'")
            for name, options in ATTEMPTS.items():
                command = "-l 0.01" if "-t" in options else "sleep 0.01"
                commands[level, name] = f"as_user 'pmcstat --json {options} {command}'"
        cls.done = guest.run(commands)

    def totals(self, key):
        self.assertEqual(self.done[key].returncode, 0, self.done[key].stderr)
        return parse_totals(self.done[key].stderr)

    def check_refused(self, key, text):
        self.assertNotEqual(self.done[key].returncode, 0, self.done[key].stderr)
        self.assertRegex(self.done[key].stderr, text)

    def check_counted(self, key, scope):
        total = self.totals(key)[0]
        self.assertEqual((total["status"], total["scope"]), ("exact", scope))
        self.assertGreater(total["value"], 0)

    def test_five_names_for_one_event_count_alike(self):
        values = [total["value"] for total in self.totals("names")]
        self.assertEqual(values, [values[0]] * 5)
        self.assertGreater(values[0], 1000)

    def test_an_event_that_would_read_zero_is_refused(self):
        self.check_refused("lacking", "not implemented|unknown event")
        self.check_refused("generic", "not an event that this CPU has")
        self.assertIn("inst_retired", self.done["list"].stdout)
        self.assertNotIn("LLC-loads", self.done["list"].stdout)

    def test_the_counters_are_found_by_trying(self):
        self.assertIn("ARMV8_CORTEX_A53", self.done["rows"].stdout)
        self.assertIn("6 general and 1 fixed", self.done[2, "doctor"].stdout)

    def test_the_zen3_command_line(self):
        busy, idle = self.totals("zen3 busy"), self.totals("zen3 idle")
        self.assertEqual([total["status"] for total in busy], ["exact"] * 5 + ["scaled"] * 3)
        self.assertAlmostEqual(busy[0]["value"] / busy[7]["value"], 1, delta=0.2)
        self.assertEqual([total["spec"] for total in idle], [total["spec"] for total in busy])
        for total in idle:
            self.assertEqual(total["status"] == "not-counted", total["running_ns"] == 0, total)
            self.assertEqual(total["status"] == "not-counted", total["value"] is None, total)

    def test_probes_are_exact_on_an_older_kernel(self):
        self.assertEqual([total["value"] for total in self.totals("probe")], [800, 800])

    def test_the_doctors_advice_on_user_reads_works(self):
        self.assertRegex(self.done["user reads"].stdout,
                         "(?s)no   Reads in user.*perf_user_access=1.*yes  Reads in user")

    def test_a_cgroup_without_the_controller_is_named(self):
        self.check_refused("cgroup", "no perf_event controller")

    def test_level_3(self):
        for name, level in (("plain", 2), ("switches", 2), ("kernel", 1), ("system", 0)):
            self.check_refused((3, name), f"paranoid is 3.*paranoid={level}.*as root")
        self.assertIn("no   Count your programs", self.done[3, "doctor"].stdout)
        self.assertRegex(self.done[3, "doctor"].stdout, r"To get more:\n.*\n.*paranoid=2")

    def test_level_2(self):
        self.check_counted((2, "plain"), "user")
        self.check_counted((2, "switches"), "all")
        self.check_refused((2, "kernel"), "paranoid is 2.*paranoid=1")
        self.check_refused((2, "system"), "paranoid is 2.*paranoid=0")
        self.check_refused((2, "root's"), "another user's")

    def test_level_minus_1(self):
        for name, scope in (("plain", "all"), ("switches", "all"), ("kernel", "kernel"), ("system", "all")):
            self.check_counted((-1, name), scope)
        self.check_refused((-1, "root's"), "another user's")
        self.assertIn("yes  Whole CPUs", self.done[-1, "doctor"].stdout)
