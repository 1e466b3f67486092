"""Uprobes and USDT on the tests' own programs, against the real kernel."""

import contextlib
import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

from counting import Counting, parse_totals
from support import PMCSTAT, need, need_root, workload

SOURCE = r"""
namespace app {
__attribute__((noinline)) int step(int n) { return n + 1; }
__attribute__((noinline)) int step(int n, int m) { return n + m; }
}
extern "C" int shared(int);
volatile int sink;
int main() {
    for (int i = 0; i < 30; i++) sink = app::step(sink) + shared(i);
    for (int i = 0; i < 12; i++) sink = app::step(sink, i);
}
"""

GUARDED = """
#define _SDT_HAS_SEMAPHORES 1
#include <sys/sdt.h>
__attribute__((section(".probes"))) volatile unsigned short app_guarded_semaphore;
int main(void) { if (app_guarded_semaphore) DTRACE_PROBE(app, guarded); }
"""


def keeper_of(pid):
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            if re.search(rb"^libpmc-keeper\0.*-:libpmc_\d+_%d/" % pid, path.read_bytes()):
                return int(path.parent.name)


class Probes(Counting):
    def setUp(self):
        super().setUp()
        # A copy of its own, so that no other test meets these breakpoints.
        self.program = shutil.copy(workload("probed"), self.dir / "my probed")
        self.entry = f"uprobe:{self.program}:counted"

    def need_probes(self):
        need_root("a uprobe")
        need("unshare")
        if self.tracefs("test -w uprobe_events", status=None).returncode != 0:
            self.skipTest("tracefs or its uprobes are out of reach")

    def tracefs(self, command, **options):
        script = f"mkdir -p t && mount -t tracefs none t && cd t && {command}"
        return self.command("unshare", "-m", "sh", "-c", script, **options)

    def registered(self, pid):
        return f"_{pid}/" in self.tracefs("cat uprobe_events").stdout

    def test_a_function_called_n_times_counts_n(self):
        self.need_probes()
        specs = [self.entry, f"uretprobe:{self.program}:counted",
                 "usdt:my probed:probed:call", "USDT:./my probed:probed:guarded"]
        totals = self.totals(*[word for spec in specs for word in ("-p", spec)],
                             self.program, "1000")
        self.assertEqual([total["value"] for total in totals], [1000, 1000, 2000, 1000])
        self.assertEqual([total["event"] for total in totals], specs)

    def test_a_semaphore_that_the_kernel_cannot_raise_draws_a_warning(self):
        self.need_probes()
        need("ld.lld")
        for layout, warned in [("noseparate-code", True), ("separate-loadable-segments", False)]:
            self.command("cc", "-fuse-ld=lld", f"-Wl,-z,{layout}", "-o", layout, "-xc", "-",
                         input=GUARDED)
            said = self.pmcstat("--json", "-p", f"usdt:./{layout}:app:guarded",
                                f"./{layout}").stderr
            self.assertEqual("its semaphore" in said, warned, said)
            if not warned:
                self.assertEqual(parse_totals(said)[0]["value"], 1)

    def test_threads_and_children_are_counted_exactly(self):
        self.need_probes()
        group = ("-b", "-p", f"{{{self.entry},task-clock}}")
        self.assertEqual(self.values(*group, self.program, "-t3", "-c2", "500")[0], 2000)
        self.assertEqual(self.values("-d", *group, self.program, "-t1", "-c2", "500")[0], 3000)
        self.assertEqual(self.values("-d", *group, self.program, "-c5", "500")[0], 3000)

    def test_programs_that_a_shell_starts_are_counted_exactly(self):
        self.need_probes()
        script = 'for n in 100 200 300 400; do "$0" -c2 $n & done; wait'
        self.assertEqual(self.values("-d", "-p", self.entry, "sh", "-c", script, self.program), [3000])

    def test_a_probe_is_sampled_and_logged_by_name(self):
        self.need_probes()
        self.pmcstat("-n", "1", "-P", self.entry, "-O", "log", self.program, "200")
        self.assertIn(f"@ {self.entry[:40]}", self.pmcstat("-R", "log", "-G", "-").stdout)
        self.assertRegex(self.pmcstat("-R", "log", "--folded", "-").stdout, r";counted 200\n")

    def test_cpp_names_and_shared_libraries(self):
        self.need_probes()
        need("g++")
        self.command("gcc", "-shared", "-s", "-o", "libown.so.1", "-xc", "-",
                     input="int shared(int n) { return n; }")
        self.command("g++", "-no-pie", "-o", "app", "-xc++", "-", "-xnone", "./libown.so.1", input=SOURCE)
        self.assertEqual(
            self.values("-p", "uprobe:./app:app::step", "-p", "uprobe:./app:app::step(int, int)",
                        "-p", "uprobe:./app:_ZN3app4stepEi", "-p", "uprobe:libown:shared", "./app",
                        env={**os.environ, "LD_LIBRARY_PATH": str(self.dir)}),
            [42, 12, 30, 30])

    def start(self):
        process = subprocess.Popen(
            [PMCSTAT, "-p", self.entry, self.program, "-w", "10"], start_new_session=True,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        self.addCleanup(process.wait)
        self.addCleanup(process.stdin.close)
        self.assertEqual(process.stdout.readline(), b"ready\n")
        self.assertTrue(self.registered(process.pid))
        return process

    def test_nothing_stays_registered_after_exit(self):
        self.need_probes()
        process = self.start()
        process.stdin.write(b"\n")
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        process.wait()
        self.assertFalse(self.registered(process.pid))

    def test_nothing_stays_registered_after_sigkill(self):
        self.need_probes()
        for kill in (os.kill, os.killpg):
            process = self.start()
            kill(process.pid, signal.SIGKILL)
            for _ in range(600):
                if not self.registered(process.pid):
                    break
                time.sleep(0.1)
            self.assertFalse(self.registered(process.pid))

    def test_the_next_probe_sweeps_up_after_a_killed_keeper(self):
        self.need_probes()
        process = self.start()
        for _ in range(600):
            if keeper := keeper_of(process.pid):
                break
            time.sleep(0.1)
        os.kill(keeper, signal.SIGKILL)
        process.kill()
        process.wait()
        self.assertEqual(self.values("-p", self.entry, self.program, "5"), [5])
        self.assertFalse(self.registered(process.pid))

    def test_a_user_is_told_to_be_root(self):
        self.assertIn("sudo", self.refused("-p", self.entry, user=True))

    def test_a_bad_symbol_is_named(self):
        self.assertIn('no function "count"', self.refused("-p", self.entry[:-2]))
