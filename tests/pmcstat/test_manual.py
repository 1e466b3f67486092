"""The help, the manual and the shells' completions."""
# test-tag: plain

import os
import re
import subprocess
import unittest
from pathlib import Path

from counts import CountingCase, read_terminal
from support import PMCSTAT, SOURCE, need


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


class Shells(CountingCase):
    def check(self, shell, set_up):
        """The set-up makes Ctrl-T print the line and clear it."""
        (self.dir / "some.pmc").touch()
        (self.dir / "set-up").write_text(f"PATH={PMCSTAT.parent}:$PATH\n{set_up}\necho '<ready>'\n")
        _, master = self.terminal(*shell[1:], program=shell[0], HOME=str(self.dir))
        os.write(master, b". ./set-up\n")
        read_terminal(master, lambda text: "<ready>" in text and "PROMPT" in text)
        for typed, completed in COMPLETIONS.items():
            os.write(master, f"pmcstat {typed}\t\x14".encode())
            text = read_terminal(master, lambda text: re.search("<<.*>>", text))
            self.assertEqual(re.search("<<pmcstat (.*)>>", text)[1].rstrip(" ='"), completed)

    def test_bash(self):
        library = Path("/usr/share/bash-completion/bash_completion")
        if not library.exists():
            raise unittest.SkipTest("bash-completion is not installed")
        self.check(["bash", "--norc"], f"""PS1=PROMPT; stty -icanon
            . {library}; . {SOURCE}/completions/pmcstat.bash
            bind -x '"\\C-t": echo "<<$READLINE_LINE>>"; READLINE_LINE='""")

    def test_zsh(self):
        need("zsh")
        self.check(["zsh", "-f"], f"""PS1=PROMPT; stty -icanon; bindkey -e
            fpath=({SOURCE}/completions $fpath); autoload compinit; compinit -u -D
            show() {{ print -r "<<$BUFFER>>"; BUFFER= }}; zle -N show; bindkey '^T' show""")
