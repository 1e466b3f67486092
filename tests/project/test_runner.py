"""What tests/run.py gives the tests."""
# test-tag: plain

import os
import re
import signal
import sys

from support import BUILD, SOURCE, Case

SIGNALS = (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTSTP)


def as_under_nohup():
    for number in SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    signal.pthread_sigmask(signal.SIG_BLOCK, SIGNALS)


class Runner(Case):
    def test_no_signal_is_ignored_or_blocked_whatever_the_runner_inherited(self):
        status = self.command("cat", "/proc/self/status").stdout
        masks = [int(mask, 16) for mask in re.findall(r"Sig(?:Ign|Blk):\t(\w+)", status)]
        self.assertEqual([[n for n in SIGNALS if mask >> n - 1 & 1] for mask in masks], [[], []])
        if "PMC_INNER_RUN" not in os.environ:
            self.command(sys.executable, SOURCE / "tests/run.py", "-b", BUILD, "project/test_runner",
                         env={**os.environ, "PMC_INNER_RUN": "1"}, preexec_fn=as_under_nohup)
