"""What every subcommand has: help with examples that run, a manual page, and completion."""
# test-tag: plain

import os
import re
import shutil
import subprocess

from support import NOBODY, PMC, ROOT, SOURCE, scratch_directory, workload
from support.processes import ProcessCase
from support.shells import ShellCase


def described(*subcommand):
    return subprocess.run([PMC, *subcommand], env={**os.environ, "PMC_COMPLETE": "bash"}, check=True,
                          capture_output=True, text=True).stdout.splitlines()


# Each subcommand's options.
SUBCOMMANDS = {name: {line.split()[0] for line in described(name)}
               for name in (line.split(":")[0] for line in described())}
PAGES = {name: text for text in (path.read_text() for path in (SOURCE / "man").glob("*.1"))
         for name in re.findall(r"^\.Nm ([\w-]+)", text.partition(".Nd")[0], re.M)}


def flags_in(page):
    return {"-" + name.replace("\\&", "") for name in re.findall(r"\bFl (\S+)", page)}


class Help(ProcessCase):
    def test_the_overview_lists_each_subcommand(self):
        text = self.pmc("--help").stdout
        self.assertEqual(self.pmc(status=64).stderr, text)
        self.assertLessEqual({"stat", "record", "view", "export"}, set(SUBCOMMANDS))
        for name in SUBCOMMANDS:
            self.assertRegex(text, rf"\n  {name} +\w")
        self.assertLessEqual(max(map(len, text.splitlines())), 80)

    def test_each_lists_its_options_in_80_columns(self):
        for name, options in SUBCOMMANDS.items():
            with self.subTest(name):
                text = self.pmc(name, "--help").stdout
                self.assertEqual(self.pmc("help", name).stdout, text)
                self.assertEqual(options - set(re.findall(r"[ \[](--?\w[\w-]*)", text)), set())
                self.assertEqual([line for line in text.splitlines() if len(line) > 80], [])
                self.assertNotIn("pmcstat", text)

    def test_pmcstat_points_to_each(self):
        for name in SUBCOMMANDS:
            said = self.pmcstat(name, "./app", status=127, env={"PATH": "/nonexistent"}).stderr
            self.assertIn(f"type: pmc {name} ...", said)

    def test_no_option_is_in_a_table_twice(self):
        for name, options in SUBCOMMANDS.items():
            self.assertEqual(len(described(name)), len(options), name)

    def test_each_has_a_page_that_names_its_options(self):
        common = flags_in(PAGES["pmc"].partition(".Sh COMMON OPTIONS")[2].partition("\n.Sh ")[0])
        for name, options in SUBCOMMANDS.items():
            with self.subTest(name):
                self.assertIn(f"pmc-{name}", list(PAGES))
                self.assertEqual(options - common - flags_in(PAGES[f"pmc-{name}"]), set())
                self.assertTrue(f"Xr pmc-{name} 1" in PAGES["pmc"], "pmc(1) does not list it")

    def test_the_examples_run(self):
        programs = scratch_directory()
        shutil.copy(PMC, programs)
        start = scratch_directory()
        for name in ("app", "old", "new"):
            shutil.copy(workload("example"), start / name)
        environment = {"PATH": f"{programs}:/usr/bin:/bin", "HOME": str(self.dir)}
        for options in (["--off-cpu"], ["-o", "old.data"], ["-o", "new.data"]):
            self.pmc("record", *options, "./app", cwd=start, user=True)
        as_nobody = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if ROOT else {}
        running = self.start("sh", "-c", f"while :; do {start}/app; sleep 0.2; done", **as_nobody)

        for name in ("", *SUBCOMMANDS):
            text = self.pmc(*name.split(), "--help").stdout
            block = text.partition("\nExamples:\n")[2].partition("\n\n")[0]
            examples = re.findall(r"^  ([^#\s].*)", block, re.M)
            self.assertTrue(examples, name)
            folder = scratch_directory()
            self.command("cp", "-p", *start.iterdir(), folder, user=True)
            for example in examples:
                whole_cpus = re.search(r" (-a|--cgroup|stat-system) ", example) is not None
                if ROOT or not whole_cpus:
                    with self.subTest(example):
                        done = self.command("sh", "-c", example.replace("1234", str(running.pid)),
                                            cwd=folder, env=environment, user=not whole_cpus)
                        self.assertNotIn("pmcstat", done.stderr)
                        self.assertNotIn("no effect", done.stderr)


COMPLETIONS = {
    "reco": "record",
    "help doc": "help doctor",
    "record --off": "record --off-cpu",
    "stat -e task-clock,major-f": "stat -e task-clock,major-faults",
    "record --call-graph dw": "record --call-graph dwarf",
    "record -g -F 99 pmccont": "record -g -F 99 pmccontrol",
    "stat -e faults:u -- cat some": "stat -e faults:u -- cat some.pmc",
    "export --format fol": "export --format folded",
    "view -i some": "view -i some.pmc",
    "view some": "view some.pmc",
    "view some.pmc --basel": "view some.pmc --baseline",
}


class Shells(ShellCase):
    def test_bash(self):
        self.check_bash("pmc", COMPLETIONS)
        self.check_bash("pmcprof", {"reco": "record"})

    def test_zsh(self):
        self.check_zsh("pmc", COMPLETIONS)
        self.check_zsh("pmcprof", {"reco": "record"})
