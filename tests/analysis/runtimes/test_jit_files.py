"""Jitdumps and perf maps of a small compiler whose every function is known."""

import re
import unittest
from pathlib import Path

from runtimes import PERF, X86, RuntimeCase, while_it_uses
from support import need, workload


class Jitdump(RuntimeCase):
    def setUp(self):
        if not X86:
            raise unittest.SkipTest("the subject generates x86-64 code")
        super().setUp()

    def calls(self, *args):
        """Each (generated function, its callee) of the whole stacks."""
        stacks = [stack for stack in self.folded(*args) if ";from_" in stack]
        self.assertFalse([stack for stack in stacks if not re.search(";_start;.*;main", stack)])
        return {re.search(r";([^;]*);(from_[a-z]+)", stack).groups() for stack in stacks}

    def assert_right(self, *args):
        self.assertEqual(self.calls(*args), {("first", "from_first"), ("second", "from_second")})
        for function, callee in self.calls("--lines", *args):
            self.assertRegex(function, "made.up:11" if callee == "from_first" else "made.up:12")

    def remove_dump(self):
        dump, = self.dir.glob("jit-*.dump")
        dump.unlink()

    def perf(self, *options):
        need("perf")
        self.command(*PERF, "-F", "1000",
                     "--call-graph", "dwarf", *options, workload("reuse"))

    def test_a_recording_holds_names_by_time_and_lines(self):
        self.record(workload("reuse"), user=True)
        self.remove_dump()
        self.assert_right()
        self.pmc("filter", "--process", "reuse", "-o", "part.data")
        self.assert_right("-i", "part.data")

    def test_a_perf_data_on_the_same_clock(self):
        self.perf("-k", "mono")
        self.assert_right("-i", "perf.data")
        self.pmc("filter", "-i", "perf.data", "-o", "part.data")
        self.remove_dump()
        self.folded("-i", "perf.data")
        self.assertRegex(self.notes, r"jit-\d+\.dump is missing")
        self.assertIn(";second;from_second", "".join(self.folded("-i", "part.data")))

    def test_on_another_clock_a_reused_address_has_no_name(self):
        self.perf()
        stacks = "\n".join(self.folded("-i", "perf.data"))
        self.assertRegex(stacks, ";0x[0-9a-f]+;from_first")
        self.assertNotRegex(stacks, ";(first|second);")

    def test_a_late_dump_gives_right_names_or_says_not(self):
        self.record(workload("reuse"), "late")
        stacks = "\n".join(self.folded())
        self.assertIn(";first;from_first", stacks)
        if ";first;from_second" in stacks:
            self.assertIn("reused addresses of generated code", self.notes)
        else:
            self.assertIn(";second;from_second", stacks)


class LateMap(RuntimeCase):
    def test_it_names_a_process_that_outlasted_the_recording(self):
        if not X86:
            self.skipTest("the subject generates x86-64 code")
        loop = ("import ctypes, mmap; m = mmap.mmap(-1, 4096, prot=7); m.write(b'\\xeb\\xfe');"
                "at = ctypes.addressof(ctypes.c_char.from_buffer(m)); print(hex(at), flush=True);"
                "ctypes.CFUNCTYPE(None)(at)()")
        process = self.start("/usr/bin/python3", "-c", loop)
        address = process.stdout.readline().strip()
        self.record("-p", process.pid, *while_it_uses(process.pid, 0.1))
        process.kill()
        self.assertIn(address, "".join(self.folded()))
        listing = Path(f"/tmp/perf-{process.pid}.map")
        self.addCleanup(listing.unlink)
        listing.write_text(f"{address} 2 endless\n")
        self.assertRegex(self.folded().most_common(1)[0][0], ";endless$")
