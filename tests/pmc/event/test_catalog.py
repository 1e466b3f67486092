"""-L, -u, --import-events, --doctor and pmccontrol."""

import json
import os
import re
import sys

import machine
from counting import Counting
from support import PMCCONTROL, PMCSTAT, SOURCE, need

X86_EVENTS = [
    {"EventName": "NEW.THING", "EventCode": "0x1c5", "UMask": "0x3", "CounterMask": "10",
     "Invert": "1", "SampleAfterValue": "2000003", "BriefDescription": "A\tnew\n\x1b[31mthing"},
    {"EventName": "OCR.ANY", "EventCode": "0xB7, 0xBB", "UMask": "0x01",
     "MSRIndex": "0x1a6,0x1a7", "MSRValue": "0x10001"},
    {"EventName": "INST_RETIRED.ANY", "UMask": "0x1"},
    {"EventName": "l3_new", "EventCode": "0x04", "Unit": "L3PMC", "EnAllCores": "0x1"},
    {"MetricName": "ipc", "MetricExpr": "a / b"},
]


class Catalog(Counting):
    def on(self, name, **changes):
        self.env = {**os.environ, **machine.environment(name, **changes)}

    def ask(self, *args, **options):
        return self.pmcstat(*args, env=self.env, **options)

    def write(self, files):
        for name, content in files.items():
            (self.dir / name).parent.mkdir(parents=True, exist_ok=True)
            (self.dir / name).write_text(content if isinstance(content, str) else json.dumps(content))

    def write_folder(self):
        self.write({
            "events/arch/x86/mapfile.csv": "Family-model,Version,Filename,EventType\n"
            "AuthenticAMD-25-[[:xdigit:]],v1,amdzen2,core\nAuthenticAMD-25-2[0-9],v1,amdzen3,core\n",
            "events/arch/x86/amdzen2/a.json": [{"EventName": "old", "EventCode": "1"}],
            "events/arch/x86/amdzen3/core.json": X86_EVENTS,
            "events/arch/x86/amdzen3/metricgroups.json": {"group": "not events"},
            "events/arch/arm64/mapfile.csv": "# id\n0x00000000410fd050,v1,arm/a55,core\n",
            "events/arch/arm64/common.json": [
                {"EventName": "STANDARD", "EventCode": "0x77", "BriefDescription": "Common"}],
            "events/arch/arm64/arm/a55/own.json": [{"ArchStdEvent": "STANDARD"}],
        })

    def test_list(self):
        self.on("zen3")
        listed = self.ask("-L").stdout
        lines = listed.splitlines()
        self.assertEqual(len(lines), len(set(lines)))
        for name in ("PAGE_FAULT.ALL", "instructions", "ls_smi_rx", "ic-misses", "power/energy-pkg/"):
            self.assertIn("\t" + name, lines)
        self.assertEqual(self.command(PMCCONTROL, "-L", env=self.env).stdout, listed)

    def test_without_a_pmu_hardware_is_described_but_not_offered(self):
        self.on("no-pmu")
        self.assertNotIn("ls_smi_rx", self.ask("-L").stdout)
        self.assertEqual(self.ask("-u", "LS_SMI").stdout, "ls_smi_rx:\tevent=0x2b\n")
        self.assertIn("no event has", self.ask("-u", "zzzz").stderr)
        self.assertRegex(self.command(PMCCONTROL, "-L", env=self.env).stdout, r"SOFT\n\tCLOCK.HARD\n")

    def test_zen3_encodings_agree_with_perf(self):
        need("perf")
        self.on("zen3")
        env = {**os.environ, "SYSFS_PATH": self.env["LIBPMC_SYSROOT"] + "/sys",
               "PERF_CPUID": self.env["LIBPMC_CPUID"]}
        listing = self.command("perf", "list", "--details", env=env, status=None).stdout
        theirs = dict(re.findall(r"(?m)^  (\S+) *\n(?: +[^ /].*\n)*? +(?:cpu|default_core)/(.*)/ *$", listing))
        ours = dict(line.split(":\t") for line in self.ask("-u", "_").stdout.splitlines())
        if len(theirs) < 100:
            self.skipTest("this perf has no table for Zen 3")

        def terms(text):
            pairs = [term.split("=") for term in text.split(",")]
            return {key: int(value, 0) for key, value in pairs if int(value, 0)}

        both = [name for name in theirs if ours.get(name, "").startswith("event=")]
        differing = [name for name in both if terms(ours[name]) != terms(theirs[name])]
        self.assertGreater(len(both), 200)
        # Another release of Linux may have corrected a few.
        self.assertLess(len(differing), 5, differing)

    def test_import_gives_new_names_and_descriptions(self):
        self.on("zen3")
        self.write_folder()
        for folder in ("events", "events/arch/", "events/arch/x86", "events/arch/x86/amdzen3/"):
            self.assertRegex(self.ask("--import-events", folder).stdout, "Imported 4 events.*/amdzen3 ")
        self.assertEqual(self.ask("-u", "new.th").stdout, "new.thing:\tA new  [31mthing\n")
        self.assertIn("amdzen3 (imported)", self.ask("--doctor").stdout)
        self.assertIn("mean new.thing", self.refused("-p", "new.thign", env=self.env))

    def test_the_generator_writes_the_chosen_events(self):
        self.write_folder()
        self.write({"events/arch/x86/amdzen3/more.json": [
            {"EventName": "doubtful", "EventCode": "1", "Unit": "L3PMC", "Experimental": "1"}]})
        self.command(sys.executable, SOURCE / "scripts/generate-event-tables.py", PMCSTAT, "events", "out")
        for family, rows in (
                ("amd", [("inst_retired.any", "", "event=0xc0"),
                         ("l3_new", "amd_l3", "event=0x4,enallcores=0x1"),
                         ("new.thing", "", "event=0x1c5,umask=0x3,cmask=0xa,inv=0x1,period=2000003"),
                         ("ocr.any", "", "event=0xb7,umask=0x1,offcore_rsp=0x10001"),
                         ("old", "", "event=0x1")]),
                ("arm", [("standard", "", "event=0x77")])):
            written = (self.dir / f"out/{family}.inc").read_text()
            self.assertEqual(re.findall(r'E\("(.*)", "(.*)", "(.*)", ', written), rows)

    def test_a_bad_import_keeps_the_last_good_one(self):
        self.on("zen3")
        self.write_folder()
        self.ask("--import-events", "events")
        self.write({"cut/a.json": '[{"EventName":\n"x"', "deep/a.json": "[" * 100000, "none/a.json": [1],
                    "other/mapfile.csv": "GenuineIntel-6-55,v1,x,core\n((a{99}){99}){999},v1,x,core\n",
                    "odd/a.json": [{"EventName": "x", "EventCode": "twelve"}]})
        (self.dir / "pipe").mkdir()
        os.mkfifo(self.dir / "pipe/a.json")
        for folder, status, text in (
                ("absent", 66, "No such file"), ("cut", 65, "a.json, line 2"), ("deep", 65, "depth"),
                ("none", 65, "holds no events"), ("other", 65, "does not list this CPU"),
                ("odd", 65, "value of EventCode"), ("pipe", 65, "is not a file"),
                ("cut/a.json", 66, "Not a directory")):
            self.assertIn(text, self.ask("--import-events", folder, status=status).stderr)
        self.assertIn("new.thing", self.ask("-L").stdout)

    def test_the_doctor_agrees_with_pmcstat(self):
        for user in (False, True):
            report = self.pmcstat("--doctor", user=user).stdout
            for feature, args in (
                    ("Count your programs", ["-p", "task-clock"]),
                    ("Profiles with stacks", ["--folded", os.devnull]),
                    ("Hardware counters", ["-p", "unhalted-cycles"]),
                    ("Kernel mode", ["-p", "page-faults:k"]),
                    ("Whole CPUs", ["-s", "cpu-clock"]),
                    ("Tracepoints", ["-p", "sched:sched_switch"])):
                works = self.pmcstat(*args, "true", user=user, status=None).returncode == 0
                self.assertRegex(report, f"(?m)^{'yes' if works else 'no '}  {feature}")
            if "no   Kernel mode" in report:
                self.assertRegex(report, r"Kernel mode.*:\n.*perf_event_paranoid=1")

    def test_no_tracer_and_no_topdown_are_explained(self):
        self.on("no-pmu")
        self.assertRegex(self.refused("--trace", "intel_pt", "-O", "log", env=self.env),
                         "no intel_pt tracer.*Broadwell")
        self.assertIn("no PMU", self.refused("--topdown", env=self.env))
        self.on("zen3")
        self.assertIn("Zen 4", self.refused("--topdown", env=self.env))

    def test_pmccontrol_lists_counters(self):
        for watchdog, rows in (("0", 6), ("1", 5)):
            self.on("zen3", files={"/proc/sys/kernel/nmi_watchdog": watchdog,
                                   "/sys/devices/system/cpu/possible": "0-2",
                                   "/sys/devices/system/cpu/online": "0,2"})
            out = self.command(PMCCONTROL, "-l", env=self.env).stdout
            self.assertRegex(out, r"^3 AMD_K8 CPUs present, with \d+ PMCs per CPU\n#CPU 0:\n#N  NAME")
            self.assertEqual(re.findall(r"#CPU (\d)", out), ["0", "2"])
            self.assertEqual(len(re.findall(r" K8 +ENABLED  FREE", out)), 2 * rows)

    def test_pmccontrol_statistics_and_usage(self):
        lines = self.command(PMCCONTROL, "-s", user=True).stdout.splitlines()
        self.assertEqual(len(lines), 8)
        self.assertEqual(lines[0], f"{'interrupts processed:':40} 0")
        for args in ((), ("-l", "-s"), ("-x",), ("--what",), ("-l", "extra")):
            self.assertIn("usage:", self.command(PMCCONTROL, *args, status=64).stderr)
        self.assertIn("--counters", self.command(PMCCONTROL, "-d", "0", status=69).stderr)
