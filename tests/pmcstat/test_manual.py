"""The help, the manual and the shells' completions."""
# test-tag: plain

import os
import re
import subprocess

from counts import CountingCase
from support import PMCSTAT, SOURCE
from support.shells import ShellCase


def described_for(shell):
    return subprocess.run([PMCSTAT], env={**os.environ, "PMC_COMPLETE": shell}, check=True,
                          capture_output=True, text=True).stdout.splitlines()


# Each option, and whether it takes an argument.
OPTIONS = {line.split()[0]: " " in line for line in described_for("bash")}


class EveryOption(CountingCase):
    def test_is_in_the_help(self):
        text = self.pmcstat("--help").stdout
        self.assertEqual(set(re.findall(r"[ \[](-[A-Za-z]\b|--[a-z][a-z-]+)", text)), set(OPTIONS))
        self.assertLessEqual(max(map(len, text.splitlines())), 80)

    def test_is_in_the_manual(self):
        items = re.findall(r"^\.It Fl .*", (SOURCE / "man/pmcstat.8").read_text(), re.M)
        found = {f"-{name}": bool(argument) for item in items
                 for name, argument in re.findall(r"Fl (\S+)( (?:Ar|Oo|Cm))?", item)}
        self.assertEqual(found, OPTIONS)

    def test_is_known_to_zsh(self):
        specs = re.findall(r"^(?:\(.*?\))?\*?(-[\w-]+)([+=]?)\[", "\n".join(described_for("zsh")), re.M)
        self.assertEqual({name: bool(mark) for name, mark in specs}, OPTIONS)

    def test_is_parsed_as_the_shells_are_told(self):
        for name, takes_argument in OPTIONS.items():
            done = subprocess.run([PMCSTAT, name, *([] if takes_argument else ["--help"])],
                                  capture_output=True, text=True)
            self.assertEqual(f"{name} needs an argument" in done.stderr, takes_argument, name)
            self.assertEqual(done.returncode, 64 if takes_argument else 0, name)


# What is typed before a tab, and the line after it.
COMPLETIONS = {
    "--flameg": "--flamegraph",
    "-p minor-f": "-p minor-faults",
    "-dP page_fault.a": "-dP PAGE_FAULT.ALL",
    "-p task-clock,major-f": "-p task-clock,major-faults",
    "-p '{task-clock,major-f": "-p '{task-clock,major-faults",
    "--unwind dw": "--unwind dwarf",
    "--unwind=dw": "--unwind=dwarf",
    "-R some": "-R some.pmc",
    "-p faults:u -d pmccont": "-p faults:u -d pmccontrol",
    "-p faults:u -- cat some": "-p faults:u -- cat some.pmc",
}


class Shells(ShellCase):
    def test_bash(self):
        self.check_bash("pmcstat", COMPLETIONS)

    def test_zsh(self):
        self.check_zsh("pmcstat", COMPLETIONS)
