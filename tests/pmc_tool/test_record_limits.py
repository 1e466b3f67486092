"""pmc record within the limits of a busy or large machine."""

import re
import resource
import subprocess
import sys

from support.processes import ProcessCase

THREADS = """
import sys, threading
for _ in range(39):
    threading.Thread(target=threading.Event().wait, daemon=True).start()
print(flush=True)
sys.stdin.read()
"""


def descriptors(limit):
    return lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit))


class Limits(ProcessCase):
    def test_a_refusal_gives_the_descriptors_that_are_enough(self):
        with subprocess.Popen([sys.executable, "-c", THREADS], stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE) as target:
            target.stdout.readline()
            record = ["record", "-p", str(target.pid), "--duration", "0.05"]
            done = self.pmc(*record, status=71, preexec_fn=descriptors(50))
            needed = int(re.search(r"needs (\d+) file descriptors.*threads: 40,.*limit is 50",
                                   done.stderr)[1])
            self.pmc(*record, status=71, preexec_fn=descriptors(needed))
            self.pmc(*record, preexec_fn=descriptors(needed + 40))

    def test_the_command_keeps_its_own_timer_slack(self):
        show = ["cat", "/proc/self/timerslack_ns"]
        self.assertEqual(self.pmc("record", *show).stdout, subprocess.check_output(show, text=True))
