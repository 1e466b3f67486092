"""Tools that run beside a test, on pipes or on a terminal."""

import fcntl
import os
import signal
import subprocess
import termios

from support import PMCSTAT, Case


class ProcessCase(Case):
    def start(self, *args, **options):
        """A process in a group of its own, which ends with the test."""
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        process = subprocess.Popen([str(arg) for arg in args], cwd=self.dir, text=True,
                                   start_new_session=True, **{**pipes, **options})
        self.addCleanup(self._end, process)
        return process

    @staticmethod
    def _end(process):
        with process:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)

    def finish(self, process, status=0):
        out, err = process.communicate(timeout=120)
        self.assertEqual(process.returncode, status, err)
        return subprocess.CompletedProcess(process.args, status, out, err)

    def terminal(self, *args, program=PMCSTAT, rows=24, **environment):
        """Starts a program on a terminal of its own. Gives it and the master."""
        def take_terminal():
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            fcntl.ioctl(0, termios.TIOCSCTTY, 0)

        master, slave = os.openpty()
        self.addCleanup(os.close, master)
        termios.tcsetwinsize(slave, (rows, 200))
        inherited = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
        process = self.start(program, *args, stdin=slave, stdout=slave, stderr=slave,
                             env={**inherited, "TERM": "xterm", **environment},
                             preexec_fn=take_terminal)
        os.close(slave)
        return process, master


def read_terminal(master, until=None):
    text = b""
    while until is None or not until(text.decode(errors="replace")):
        try:
            text += os.read(master, 65536)
        except OSError:
            break
    return text.decode()
