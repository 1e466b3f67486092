"""Real logs, FreeBSD's and ours: whole, cut, damaged and merged."""

import random
import re
import struct
from collections import Counter

import perfgen
from reading import Reading
from support import data, need, workload

KERNEL = 0xFFFF_FFFF_8020_0000
FREEBSD = {"v3-amd64-forwarding": 18333, "v10-amd64-forwarding": 5118, "v10-amd64-pf": 3957}


class FreeBSD(Reading):
    def test_both_generations_give_their_samples(self):
        for name, samples in FREEBSD.items():
            path = data(f"pmclog/{name}.pmclog")
            with self.subTest(name):
                report = self.read(path)
                self.assertEqual((report.samples, report.figure("unnamed")), (samples, samples))
                self.assertNotIn("truncated", report.warnings)

    def test_a_root_gives_names(self):
        """The real kernels are not at hand. Ours has one function, over their hottest address."""
        need("cc")
        for name in "v3-amd64-forwarding", "v10-amd64-pf":
            log = data(f"pmclog/{name}.pmclog")
            leaves = Counter()
            for stack, count in self.read(log).stacks.items():
                leaves[int(stack.rsplit(";", 1)[1], 16)] += count
            start = max((pc for pc in leaves if KERNEL <= pc < KERNEL + (16 << 20)), key=leaves.get)
            self.store(f""".text
                .skip {start - KERNEL}
                .globl hot; .type hot, %function; .size hot, 64
                hot: .skip 64""".encode(), "kernel.s")
            (self.dir / "root/boot/kernel").mkdir(parents=True, exist_ok=True)
            self.command("cc", "-nostdlib", "-static", f"-Wl,-Ttext={KERNEL:#x},-e,hot,--build-id=none",
                         "kernel.s", "-o", "root/boot/kernel/kernel")
            named = self.read(log, "-r", "root").stacks
            with self.subTest(name):
                self.assertEqual(sum(count for stack, count in named.items() if stack.endswith(";hot")),
                                 sum(leaves[pc] for pc in range(start, start + 64)))

    def test_a_cut_log_loses_one_record(self):
        report = self.read(data("pmclog/v10-amd64-pf.pmclog").read_bytes()[:-1])
        self.assertEqual(report.samples, 3956)
        self.assertIn("truncated", report.warnings)
        self.assertIn("the log is truncated", report.notes)

    def test_merged_logs_add_up(self):
        paths = [data(f"pmclog/{name}.pmclog") for name in FREEBSD]
        merged = self.read(paths[0], "-R", paths[1], "-R", paths[2])
        self.assertEqual(merged.samples, sum(FREEBSD.values()))


class Ours(Reading):
    def record(self, name, *options):
        self.pmcstat("-P", "cpu-clock", *options, "-O", name, workload("spin"), "60")
        return self.dir / name

    def test_merged_logs_add_up(self):
        first, second = self.record("a.pmc"), self.record("b.zst")
        want = self.read(first).stacks + self.read(second).stacks
        self.assertIn("spin_heavy", "".join(want))
        merged = self.read(first, "-R", second)
        self.assertEqual(merged.stacks, want)
        self.assertNotIn("no end mark", merged.notes)
        self.assertRegex(merged.notes, r"wall time \d.*, CPU time \d")
        self.assertEqual(self.read(first.read_bytes() * 2).samples, 2 * self.read(first).samples)

        # At different rates, times are added up instead: here in microseconds.
        foreign = perfgen.Recording(perfgen.Event(period=5_000_000))
        foreign.name(1, 5, "p")
        foreign.sample(2, 5, [0x10], period=5_000_000)
        alone = self.read(first)
        mixed = self.read(first, "-R", self.store(foreign.file(), "perf.data"))
        self.assertEqual(mixed.stacks.pop("p;0x10"), 5000)
        self.assertEqual(mixed.stacks.keys(), alone.stacks.keys())
        for stack, samples in alone.stacks.items():
            self.assertAlmostEqual(mixed.stacks[stack], 1000 * samples, delta=10 * samples)
        self.assertIn("different rates", mixed.notes)

    def test_packed_by_zstd_itself(self):
        need("zstd")
        log = self.record("a.pmc")
        self.command("zstd", "-q", "--long=27", log, "-o", "packed")
        self.assertEqual(self.read(self.dir / "packed").stacks, self.read(log).stacks)

    def test_a_flipped_bit_changes_no_report(self):
        log = self.record("a.pmc").read_bytes()
        whole = self.read(log)
        chance = random.Random(1)
        for _ in range(40):
            bit = chance.randrange(8 * 160, 8 * len(log))
            flipped = bytearray(log)
            flipped[bit // 8] ^= 1 << bit % 8
            report = self.read(bytes(flipped))
            self.assertEqual(report.stacks, whole.stacks, bit)
            self.assertIn("damaged", report.notes)

    def record_faults(self, name):
        self.pmcstat("-n", "1", "-P", "page-faults", "--unwind", "fp", "-O", name, workload("faults"), "20000")
        return (self.dir / name).read_bytes()

    def test_a_zeroed_sector_costs_only_its_blocks(self):
        log = self.record_faults("a.pmc")
        whole, middle = self.read(log), len(log) // 2
        report = self.read(log[:middle] + bytes(4096) + log[middle + 4096:])
        self.assertRegex(report.notes, r"damaged from offset \d+ to \d+")
        self.assertEqual(report.samples + report.figure("lost"), whole.samples + whole.figure("lost"))
        self.assertGreater(report.samples, 0.85 * whole.samples)

    def test_damaged_compression_keeps_what_came_before(self):
        log = self.record_faults("a.zst")
        report = self.read(log[:-4] + bytes(4))
        self.assertIn("compressed data is damaged", report.notes)
        self.assertGreater(report.samples, 0.85 * self.read(log).samples)

    def test_the_future(self):
        log = self.record("a.pmc").read_bytes()
        second = struct.unpack_from("<H", log)[0]
        future = bytearray(log)
        struct.pack_into("<I", future, second + 24, 99)
        self.assertTrue(re.search("format version 99.*newer release", self.refusal(future)))
