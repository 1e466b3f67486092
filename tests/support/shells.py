"""Completion in real shells. `completions' maps what is typed before a tab to the line after it."""

import os
import re
import unittest
from pathlib import Path

from support import PMCSTAT, SOURCE, need
from support.processes import ProcessCase, read_terminal


class ShellCase(ProcessCase):
    def check(self, program, completions, shell, set_up):
        """The set-up makes Ctrl-T print the line and clear it."""
        (self.dir / "some.pmc").touch()
        (self.dir / "set-up").write_text(f"PATH={PMCSTAT.parent}:$PATH\n{set_up}\necho '<ready>'\n")
        _, master = self.terminal(*shell[1:], program=shell[0], HOME=str(self.dir))
        os.write(master, b". ./set-up\n")
        read_terminal(master, lambda text: "<ready>" in text and "PROMPT" in text)
        for typed, completed in completions.items():
            os.write(master, f"{program} {typed}\t\x14".encode())
            text = read_terminal(master, lambda text: re.search("<<.*>>", text))
            self.assertEqual(re.search(f"<<{program} (.*)>>", text)[1].rstrip(" ='"), completed)

    def check_bash(self, program, completions):
        library = Path("/usr/share/bash-completion/bash_completion")
        if not library.exists():
            raise unittest.SkipTest("bash-completion is not installed")
        self.check(program, completions, ["bash", "--norc"], f"""PS1=PROMPT; stty -icanon
            . {library}; . {SOURCE}/completions/pmc.bash
            bind -x '"\\C-t": echo "<<$READLINE_LINE>>"; READLINE_LINE='""")

    def check_zsh(self, program, completions):
        need("zsh")
        self.check(program, completions, ["zsh", "-f"], f"""PS1=PROMPT; stty -icanon; bindkey -e
            fpath=({SOURCE}/completions $fpath); autoload compinit; compinit -u -D
            show() {{ print -r "<<$BUFFER>>"; BUFFER= }}; zle -N show; bindkey '^T' show""")
