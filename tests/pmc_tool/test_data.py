"""Data addresses: live from page faults and watchpoints, and from perf.data and IBS."""

import re
import struct
import subprocess
import time

from analysis.input import perfgen
from listing import ListingCase
from pmcstat.reports.scripted import simple
from support import PMC, model, workload

TOUCH = workload("touch_data")
EVERY_FAULT = ("record", "-q", "-e", "page-faults:u", "-c", 1, "--unwind", "fp")
ACCESS = perfgen.ADDR | perfgen.WEIGHT | perfgen.DATA_SRC
MEMORY = perfgen.USUAL | ACCESS
LOAD, STORE, HIT, MISS = 2, 4, 2 << 5, 4 << 5
L1, LOCAL_RAM = 8 << 5, 0x80 << 5


class DataCase(ListingCase):
    def rows(self, by, log="pmc.data", *args):
        return self.lines("report", log, "--by", by, *args)[0]

    def named(self, *args):
        return {row["name"]: row for row in self.rows(*args)}


class Live(DataCase):
    def assertTables(self, *args):
        rows = self.named("data", *args)
        big, small = rows["big_table"], rows["small_table"]
        self.assertEqual([big[key] for key in ("kind", "weight", "pages", "size", "function", "function_weight")],
                         ["variable", 300, 300, 300 * 4096, "fill_tables", 200])
        self.assertEqual((big["low"], big["high"]), (big["share"],) * 2)
        self.assertEqual((small["weight"], small["object"].rsplit("/")[-1]), (20, "touch_data"))
        buffer, = (row for row in self.rows("mapping", *args) if row["size"] == 500 * 4096)
        self.assertEqual(buffer["weight"], 400)
        return rows, buffer

    def test_faults_are_charged_to_variables_mappings_and_pages(self):
        self.pmc(*EVERY_FAULT, TOUCH, user=True)
        rows, buffer = self.assertTables()
        # Recent kernels report the first of the 15 pieces as anonymous memory.
        self.assertIn((rows["[heap]"]["function"], rows["[heap]"]["weight"]), [("grow_heap", 140), ("grow_heap", 150)])
        self.assertEqual(rows["[stack]"]["function"], "grow_stack")
        self.assertIn(rows["[stack]"]["function_weight"], range(97, 102))
        self.assertNotIn("[unknown]", rows)
        start = int(buffer["start"], 16)
        pages = {int(row["name"], 16): row["weight"] for row in self.rows("page") if row["object"] == "[anon]"}
        self.assertEqual([pages.get(start + 4096 * i) for i in range(401)], [1] * 400 + [None])
        addresses = {int(s["data_address"], 16) for s in self.samples("pmc.data") if s["stack"][-1] == "fill_tables"}
        self.assertEqual((len(addresses), {a % 4096 for a in addresses}), (220, {0}))

        tree = self.rows("data", "pmc.data", "--callers", "big_table")
        self.assertEqual({row["name"]: row["total"] for row in tree if row["depth"] == 1},
                         {"fill_tables": 200, "finish_table": 100})
        self.assertRegex(self.pmc("report", "--by", "data").stdout,
                         r"% +300 +1\.2 MiB +big_table +touch_data +fill_tables 66%\n")
        self.assertNotIn("big_table", self.pmc("report", "--tree").stdout)

    def test_the_c_library_touches_memory_for_its_caller(self):
        self.pmc("record", "-q", "-e", "page-faults:u", "-c", 50, TOUCH)
        row = self.named("data")["[anon]"]
        self.assertEqual(row["function"], "clear_buffer")
        self.assertLess(row["low"], row["share"])
        self.assertTrue(any("libc" in s["object"] for s in self.samples("pmc.data") if "clear_buffer" in s["stack"]))

    def test_a_filtered_child_keeps_what_it_inherited(self):
        self.pmc(*EVERY_FAULT, TOUCH, "fork")
        self.pmc("filter", "--process", "child", "-o", "child.data")
        self.assertTables("child.data")
        for by in "data", "mapping":
            self.assertEqual(self.rows(by, "child.data"), self.rows(by, "pmc.data", "--process", "child"))

    def test_a_running_process_in_a_rotated_recording(self):
        with subprocess.Popen([TOUCH, "wait"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as target:
            target.stdout.readline()
            argv = [PMC, *EVERY_FAULT, "-p", target.pid, "--rotate-time", 1, "-o", "part"]
            with subprocess.Popen(list(map(str, argv)), cwd=self.dir) as recorder:
                while len(list(self.dir.glob("part*"))) < 2 and recorder.poll() is None:
                    time.sleep(0.05)
                target.stdin.close()
                target.wait()
        self.assertEqual(recorder.returncode, 0)
        first, *later = sorted(self.dir.glob("part*"))
        self.assertTables(*later)

    def test_a_watchpoint(self):
        self.command("cc", "-O1", "-no-pie", "-o", "fixed", __file__.replace("pmc_tool/test_data.py",
                                                                             "workloads/touch_data.c"))
        address = re.search(r"(\w+) B counter", self.command("nm", "fixed").stdout)[1]
        done = self.pmc("record", "-q", "-e", f"mem:0x{address}/8:w:u", "-c", 1, "--no-call-graph", "./fixed",
                        status=None)
        if done.returncode != 0 and "cannot watch" in done.stderr:
            self.skipTest("this machine has no watchpoints")
        row, = self.rows("data")
        self.assertEqual((row["name"], row["weight"], row["function"]), ("counter", 50, "count"))

    def test_a_stripped_or_missing_program(self):
        self.command("strip", "-o", "bare", TOUCH)
        self.pmc("record", "-q", "-d", "-c", 1, "--no-call-graph", "./bare")
        self.assertIn(self.named("data")["[.bss]"]["weight"], range(320, 326))
        (self.dir / "bare").unlink()
        done = self.pmc("report", "--by", "data")
        self.assertIn("bare may lack names", done.stderr)
        self.assertNotRegex(done.stdout, r"\[\.bss\] +bare")

    def test_perf_record_d(self):
        self.perf_record("-d", "-e", "page-faults:u", "-c", 1, TOUCH)
        self.assertTables("perf.data")
        theirs = self.perf("script", "-F", "addr").stdout.split()
        self.assertEqual([s["data_address"][2:] for s in self.samples("perf.data")], theirs)

    def test_what_cannot_be_had_is_said(self):
        self.assertIn("it has no data addresses", self.pmc("record", "-d", "-e", "cpu-clock", "true").stderr)
        log = self.log(simple())
        self.assertIn("record with -d", self.pmc("report", "--by", "page", log, status=65).stderr)
        self.assertIn("record with -d", self.pmc("report", "--by", "data", "--tree", log, status=65).stderr)
        self.assertIn("--sort", self.pmc("report", "--by", "data", "--sort", "total", log, status=64).stderr)

    def test_hardware_is_asked_for_precise_accesses(self):
        for machine, event in ("skylake", "mem_inst_retired.all_loads"), ("zen4", "ibs-op"):
            env = model.environment(machine)
            done = self.pmc("record", "-d", "-e", event, "true", env=env, status=None)
            if machine == "zen4" and "CAP_PERFMON" in done.stderr:
                continue
            opened = [line for line in model.log(env) if line.sample_type & ACCESS == ACCESS]
            self.assertTrue(opened, done.stderr)
            self.assertTrue(all(line.fd >= 0 and (line.precise_ip > 0 or machine == "zen4") for line in opened))


class Recorded(DataCase):
    def test_latency_and_source_from_perf_data_and_through_a_log(self):
        for order in "<>":
            r = perfgen.Recording(perfgen.Event("mem-loads", type=4, sample_type=MEMORY), order=order)
            r.name(1, 100, "app")
            r.data_map(2, 100, 0x10000, 0x4000, "[heap]")
            r.data_map(2, 100, 0x20000, 0x1000, "/db/" + "\x1b[31mred")
            accesses = [(0x10008, 4, LOAD | HIT | L1), (0x11000, 200, LOAD | HIT | LOCAL_RAM),
                        (0x11008, 300, LOAD | HIT | 13 << 33), (0x11010, 0, STORE | MISS | L1),
                        (0x20010, 500, LOAD | HIT | 13 << 33 | 1 << 37), (0x90000, 0, 0x21), (0, 0, 0x21)]
            for i, (address, latency, source) in enumerate(accesses):
                r.sample(10 + i, 100, [0x400010], address=address, latency=latency, source=source)
            (self.dir / "in").write_bytes(r.file())
            self.pmc("filter", "in", "-o", "out")
            for log in "in", "out":
                self.assertEqual(
                    [(row["name"], row["samples"], row["pages"], row["latency"], row["sources"])
                     for row in self.rows("mapping", log)],
                    [("[heap]", 4, 2, 168, {"L1": 1, "RAM": 2, "L1-miss": 1}),
                     ("/db/\x1b[31mred", 1, 1, 500, {"remote-RAM": 1}), ("[unknown]", 1, 1, None, {})])
                self.assertEqual([(s.get("operation"), s.get("source"), s.get("latency")) for s in self.samples(log)][3:],
                                 [("store", "L1-miss", None), ("load", "remote-RAM", 500), *[(None,) * 3] * 2])
        text = self.pmc("report", "--by", "data", "in").stdout
        self.assertInert(text)
        self.assertRegex(text, r"168 +RAM 50% +\[heap\]")
        self.assertIn("samples with no data address: 1", text)
        self.assertIn("data_address=0x10008 operation=load source=L1 latency=4", self.pmc("samples", "in").stdout)

    def test_a_new_mapping_and_an_exec_replace_the_old(self):
        r = perfgen.Recording(perfgen.Event(sample_type=MEMORY))
        r.data_map(1, 100, 0x10000, 0x4000, "/a")
        r.fork(2, 101, 100)
        r.data_map(3, 100, 0x11000, 0x1000, "/b")
        for at, (pid, address) in enumerate([(100, 0x11000), (100, 0x12000), (101, 0x11000)]):
            r.sample(4 + at, pid, [0x400010], address=address)
        r.name(8, 101, "next", exec=True)
        r.sample(9, 101, [0x400010], address=0x11000)
        (self.dir / "in").write_bytes(r.file())
        self.assertEqual({name: row["samples"] for name, row in self.named("mapping", "in").items()},
                         {"/a": 2, "/b": 1, "[unknown]": 1})

    def test_freebsd_multipart_samples(self):
        def record(kind, body):
            return struct.pack("<IIQ", 0xEE << 24 | kind << 16 | 16 + len(body), 0, 1000) + body

        def sample(*parts, claimed=0):
            header = b"".join(bytes([kind, len(words) + claimed]) for kind, words in parts).ljust(8, b"\0")
            words = [word for _, words in parts for word in words] + [0x400010]
            return record(16, struct.pack("<4I", 100, 100, 1, 3) + header + struct.pack(f"<{len(words)}Q", *words))

        def op(data=0, data2=0, data3=0):
            return 3, [0, 0x400008, data, data2, data3, 0x5000, 0, 0x400100, 0]

        valid, l1_miss = 1 << 17, 1 << 7
        (self.dir / "ibs").write_bytes(b"".join([
            record(3, struct.pack("<II3Q64s", 0x0A000000, 1, 10**9, 0, 0, b"AuthenticAMD")),
            record(17, struct.pack("<4I64s", 1, 0x2001, 0, 0, b"ibs-op")),
            sample(op(data3=1 | valid)),
            sample((2, [1, 2, 3]), op(data2=3 | 16, data3=1 | valid | l1_miss | 1 << 20 | 321 << 32)),
            sample(op(data3=2 | l1_miss)),
            sample(op(data=7 << 35)),
            sample((4, [1 << 63 | 0x3FFFFFF80001000, 1 << 63 | 0x2000, 0x3000, 1 << 62 | 0x4000, 0x10, 3 << 62 | 0x20])),
            sample(op(data3=1 | valid), claimed=50)]))
        keys = "data_address", "operation", "source", "latency", "branches"
        found = self.samples("ibs")
        self.assertEqual([s["address"] for s in found[:5]], ["0x400010"] * 5)
        self.assertEqual([[s[key] for key in keys if key in s] for s in found], [
            ["0x5000", "load", "L1"], ["0x5000", "load", "remote-RAM", 321], ["store", "L1-miss"],
            [[{"from": "0x400008", "to": "0x400100", "mispredicted": True, "cycles": None}]],
            [[{"from": "0xffffffff80001000", "to": "0x2000", "mispredicted": True, "cycles": None},
              {"from": "0x10", "to": "0x20", "mispredicted": False, "cycles": None}]], []])
        self.assertEqual(self.named("page", "ibs")["0x5000"]["latency"], 321)
