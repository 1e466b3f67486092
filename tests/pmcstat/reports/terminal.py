"""A tool in a pseudo-terminal, and the screen that a user would see."""

import fcntl
import os
import select
import struct
import subprocess
import termios
import time

from support import PMCSTAT

try:
    import pyte
except ImportError:
    pyte = None


class Terminal:
    def __init__(self, case, *args, rows=24, columns=100, stdin=None, program=PMCSTAT, **environment):
        if pyte is None:
            case.skipTest("python3-pyte is not installed")
        self.case, self.raw = case, b""
        self.master, self.slave = os.openpty()
        self.screen = pyte.Screen(columns, rows)
        self.stream = pyte.ByteStream(self.screen)
        self.resize(rows, columns)
        self.modes = termios.tcgetattr(self.slave)
        inherited = {name: value for name, value in os.environ.items()
                     if name not in ("NO_COLOR", "LINES", "COLUMNS")}
        self.child = subprocess.Popen(
            [program, *map(str, args)], cwd=case.dir, stdin=self.slave if stdin is None else stdin,
            stdout=self.slave, stderr=self.slave, start_new_session=True,
            env={**inherited, "TERM": "linux", "LC_ALL": "C.UTF-8", **environment},
            preexec_fn=lambda: fcntl.ioctl(1, termios.TIOCSCTTY, 0))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        try:
            os.killpg(self.child.pid, 9)
        except ProcessLookupError:
            pass
        self.child.wait()
        os.close(self.master)
        os.close(self.slave)

    @property
    def text(self):
        return "\n".join(line.rstrip() for line in self.screen.display)

    def resize(self, rows, columns):
        self.screen.resize(rows, columns)
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def type(self, keys):
        os.write(self.master, keys.encode())

    def read(self, pause):
        while select.select([self.master], [], [], pause)[0]:
            data = os.read(self.master, 1 << 16)
            self.raw += data
            self.stream.feed(data)
            pause = 0.01

    def wait_until(self, condition, pause=0.02):
        deadline = time.monotonic() + 60
        while not condition():
            self.case.assertLess(time.monotonic(), deadline, f"the screen is still:\n{self.text}")
            self.read(pause)

    def wait_for(self, *texts):
        self.wait_until(lambda: all(text in self.text for text in texts))

    def finish(self):
        """Waits for the exit, checks that the terminal is as it was, and gives the status."""
        self.wait_until(lambda: self.child.poll() is not None)
        self.read(0.01)
        self.case.assertEqual(termios.tcgetattr(self.slave), self.modes)
        self.case.assertFalse(self.screen.cursor.hidden)
        return self.child.returncode
