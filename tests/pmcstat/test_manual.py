"""The help, the manual and the shells' completions."""
# test-tag: plain

import os
import re
import unittest
from pathlib import Path

from counts import CountingCase, read_terminal
from support import PMCSTAT, SOURCE, need

NAMES = (SOURCE / "tools/pmcstat/options/names.c").read_text()
# Each option, and whether it takes an argument.
OPTIONS = {
    **{f"-{letter}": bool(colon)
       for letter, colon in re.findall(r"(\w)(:?)", re.search(r'"\+:([^"]+)"', NAMES)[1])},
    **{f"--{name}": kind == "required" for name, kind in re.findall(r'{ "([\w-]+)", (\w+)_arg', NAMES)},
}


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
        specs = re.findall(r"""^  ['"](?:\(.*?\))?\*?(-[\w-]+)([+=]?)\[""",
                           (SOURCE / "completions/_pmcstat").read_text(), re.M)
        self.assertEqual({name: bool(mark) for name, mark in specs}, OPTIONS)

    def test_is_known_to_bash(self):
        done = self.command(
            "bash", "-c", '. "$0"; for o; do _pmcstat_takes_argument "$o" && echo " $o"; done; :',
            SOURCE / "completions/pmcstat.bash", *OPTIONS)
        self.assertEqual(done.stdout.split(), [name for name in OPTIONS if OPTIONS[name]])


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
