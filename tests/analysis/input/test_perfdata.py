"""perf.data of every form, from the generator and from other machines.

test-tag: tsan
"""

import gzip
import random
import re
import struct
from collections import Counter

import perfgen as g
from perfgen import Event, Recording, story
from reading import Reading
from support import PMCSTAT, data

KERNEL = "0xffffffff81000040"
STORY = Counter({f"first;0x100;0x1{i};{KERNEL}": 1 for i in range(3)}
                | {f"first;0x100;0x1{i}": 3 for i in range(3)})


class Forms(Reading):
    def test_every_form_tells_the_same_story(self):
        for order, word in ("<", 8), ("<", 4), (">", 8), (">", 4):
            r = story(order=order, word=word)
            for form in r.file, r.pipe:
                for packs in None, 81, 83:
                    with self.subTest(order=order, word=word, form=form.__name__, packs=packs):
                        report = self.read(form(packs=packs))
                        self.assertEqual(report.stacks, STORY)
                        self.assertEqual((report.figure("lost"), report.figure("throttled")), (3, 1))
                        self.assertNotIn("truncated", report.warnings)

    def test_compressed_whole_and_through_a_pipe(self):
        for contents in story().file(), story().pipe():
            self.assertEqual(self.read(g.zstd_frame(contents)).stacks, STORY)
            piped = self.read("-", input=contents, text=False)
            self.assertEqual(piped.stacks, STORY)

    def test_fields_of_no_use_are_passed_over(self):
        extras = [g.ADDR, g.READ, g.ID, g.STREAM_ID, g.RAW, g.BRANCH_STACK, g.REGS_USER, g.WEIGHT,
                  g.DATA_SRC, g.IDENTIFIER]
        chance = random.Random(1)
        for _ in range(20):
            event = Event(sample_type=g.USUAL | sum(bit for bit in extras if chance.random() < 0.5),
                          read_format=g.READ_ID | chance.choice([0, 3, 8, 11, 16, 27]))
            with self.subTest(event):
                self.assertEqual(self.read(story(event).file()).stacks, STORY)

    def test_without_times_the_order_is_the_files(self):
        event = Event(sample_type=g.IP | g.TID | g.CALLCHAIN, sample_id_all=False)
        self.assertEqual(self.read(story(event).file()).stacks, STORY)

    def test_events_are_told_apart_by_id(self):
        for where in g.ID, g.IDENTIFIER:
            r = Recording(Event("one", 11, sample_type=g.USUAL | where),
                          Event("two", 22, sample_type=g.USUAL | where))
            r.name(1, 5, "p")
            for i in range(5):
                r.sample(2 + i, 5, [0x10], event=i % 2)
            r.sample(9, 5, [0x10], id=33)
            for contents in r.file(), r.pipe():
                report = self.read(contents)
                self.assertEqual(report.stacks, {"[one];p;0x10": 3, "[two];p;0x10": 2})
                self.assertIn("no declared event, left out: 1", report.notes)
            self.assertEqual(self.read(r.file(), "--event", "TWO").stacks, {"p;0x10": 2})

    def test_a_precise_samples_leaf_is_its_address_and_not_the_skid(self):
        kernel = 0xFFFF_FFFF_8100_0040
        for sample, stack in [
            (dict(user=[0x18, 0x100], ip=0x10), "p;0x100;0x10"),
            (dict(user=[0x18, 0x100], kernel=[kernel + 8], ip=kernel), f"p;0x100;0x18;{KERNEL}"),
            (dict(user=[0x18, 0x100], kernel=[kernel], ip=0x10, mode=g.USER), "p;0x100;0x10"),
            (dict(user=[0x18, 0x100], ip=kernel, mode=g.KERNEL), f"p;0x100;0x18;{KERNEL}"),
        ]:
            r = Recording()
            r.name(1, 5, "p")
            r.sample(2, 5, **sample)
            with self.subTest(sample):
                self.assertEqual(self.read(r.file()).stacks, {stack: 1})

    def test_a_loss_that_may_hold_maps_puts_the_names_in_doubt(self):
        for lose, doubted in [
            (lambda r: None, False),
            (lambda r: r.lost(3, 2), True),
            (lambda r: r.lost_samples(0, 2), True),  # perf's closing total for a ring
            (lambda r: r.lost_samples(3, 2), False),  # dropped by the hardware
        ]:
            r = Recording(Event(read_format=g.READ_ID | g.READ_LOST))
            r.sample(2, 5, [0x10])
            lose(r)
            r.sample(4, 5, [0x10])
            self.assertEqual("may be wrong" in self.read(r.file()).notes, doubted)

    def hybrid(self, *names):
        """One sample of the first event, two of the second, and so on."""
        r = Recording(*(Event(name, 1 + i, type=0, sample_type=g.USUAL | g.ID)
                        for i, name in enumerate(names)))
        r.name(1, 5, "p")
        for i in range(len(names)):
            for _ in range(i + 1):
                r.sample(2, 5, [0x10], event=i)
        return r

    def test_an_event_on_several_core_types_is_one_profile(self):
        r = self.hybrid("cpu_atom/cycles/P", "cpu_core/cycles/P", "cpu_lowpower/cycles/P")
        for contents in r.file(), r.pipe():
            for options in [], ["--event", "cycles"], ["--event", "cycles:P"]:
                report = self.read(contents, "-G", "graph", "--pprof", "pprof", *options)
                self.assertEqual(report.stacks, {"p;0x10": 6})
                self.assertEqual(re.findall("@.*", (self.dir / "graph").read_text()), ["@ cycles:P [6 samples]"])
                self.assertNotIn(b"cpu_", gzip.decompress((self.dir / "pprof").read_bytes()))
            self.assertEqual(self.read(contents, "--event", "cpu_core/cycles/P").stacks, {"p;0x10": 2})
        self.assertEqual(self.read(r.file(), "-R", "input").stacks, {"p;0x10": 12})

    def test_what_only_looks_like_one_event_stays_apart(self):
        for names in [("cpu_atom/cycles/", "cpu_core/instructions/"), ("cpu_atom/cycles/u", "cpu_core/cycles/k"),
                      ("cpu_atom/event=0xc2/", "cpu_core/event=0xc2/"), ("cpu_atom/r1c2/", "cpu_core/r1c2/"),
                      ("uncore_imc_0/clockticks/", "uncore_cha_0/clockticks/")]:
            self.assertEqual(self.read(self.hybrid(*names).file()).stacks,
                             {f"[{names[0]}];p;0x10": 1, f"[{names[1]}];p;0x10": 2})

    def test_a_leaders_sample_counts_for_members_that_moved(self):
        grouped = {"sample_type": g.USUAL | g.READ | g.ID, "read_format": g.READ_ID | g.READ_GROUP}
        r = Recording(Event("leader", 1, **grouped), Event("member", 2, **grouped))
        r.name(1, 5, "p")
        for i, values in enumerate([(10, 0), (20, 7), (30, 7)]):
            r.sample(2 + i, 5, [0x10 + i], values=values)
        self.assertEqual(set(self.read(r.file()).stacks), {
            "[leader];p;0x10", "[leader];p;0x11", "[leader];p;0x12", "[member];p;0x11"})

    def test_an_event_with_no_name_shows_its_number(self):
        self.assertIn("type=4,config=0x76", self.read(story(Event(type=4, config=0x76)).file(killed=True)).notes)

    def test_random_rounds_are_put_in_time_order(self):
        """Each CPU's records are late by up to a round, and names keep changing."""
        for seed in range(5):
            chance = random.Random(seed)
            r, want, name = Recording(), Counter(), "n0"
            r.name(1, 5, name)
            rings = [[] for _ in range(4)]
            for time in range(2, 3000):
                if chance.random() < 0.1:
                    r.name(time, 5, name := f"n{time}")
                else:
                    r.sample(time, 5, [0x10])
                    want[f"{name};0x10"] += 1
                chance.choice(rings).append(r.records.pop())
                if time % 50 == 0 or time == 2999:
                    ring = rings[time // 50 % 4]
                    for ring in [ring] if time != 2999 else rings:
                        r.records += ring
                        ring.clear()
                    if time // 50 % 4 == 3:
                        r.round()
            self.assertEqual(self.read(r.pipe(packs=81 if seed % 2 else None)).stacks, want)

    def test_a_round_larger_than_memory_is_still_sorted(self):
        r = Recording(Event(sample_type=g.USUAL | g.STACK_USER))
        r.name(1, 5, "before")
        for time in range(2, 1400, 2):
            r.sample(time, 5, [0x10], stack=bytes(60000))
        for time in range(3, 1400, 2):
            r.sample(time, 5, [0x20])
        r.name(1000, 5, "after")
        self.assertEqual(self.read(r.file()).stacks, {
            "before;0x10": 500, "after;0x10": 199, "before;0x20": 499, "after;0x20": 200})

    def test_a_stream_too_far_out_of_order_says_so(self):
        r = Recording(Event(sample_type=g.USUAL | g.STACK_USER))
        for time in range(1600, 0, -1):
            r.sample(time, 5, [0x10], stack=bytes(60000))
        report = self.read("-", input=r.pipe(), text=False)
        self.assertEqual(report.samples, 1600)
        self.assertIn("too far out of order", report.notes)


class Honesty(Reading):
    def test_a_chain_at_the_kernels_limit_is_marked(self):
        r = Recording(Event(max_stack=3))
        r.name(1, 5, "p")
        r.sample(2, 5, [1, 2])
        r.sample(3, 5, [1, 2, 3])
        report = self.read(r.file())
        self.assertEqual(report.stacks, {"p;0x2;0x1": 1, "p;[truncated];0x3;0x2;0x1": 1})
        self.assertEqual((report.figure("truncated"), report.figure("unnamed")), (1, 2))

    def test_closing_totals_do_not_count_a_loss_twice(self):
        r = story(Event(read_format=g.READ_ID | g.READ_LOST))
        r.lost_samples(0, 5)
        self.assertEqual(self.read(r.file()).figure("lost"), 5)
        r.lost_samples(200, 2)
        self.assertEqual(self.read(r.file()).figure("lost"), 7)

    def test_a_lack_of_build_ids_is_stated(self):
        r = Recording()
        r.map(1, 5, 0x1000, 0x1000, "/absent")
        r.sample(2, 5, [0x1000])
        self.assertIn("no build ids", self.read(r.file()).notes)
        self.assertNotIn("no build ids", self.read(story().file()).notes)

    def test_a_guests_address_gets_no_name_of_the_host(self):
        r = story()
        r.sample(200, 100, [0x400010], mode=g.GUEST_KERNEL)
        report = self.read(r.file())
        self.assertEqual(report.stacks["first;0x0"], 1)
        self.assertIn("virtual machine", report.notes)

    def test_a_killed_recorder_leaves_its_whole_records(self):
        killed = story().file(killed=True)
        for contents in killed, killed + b"\x09\0\0\0\0\0\xff\0", killed + bytes(64) + b"features":
            report = self.read(contents)
            self.assertEqual(report.stacks, STORY)
            self.assertIn("perf was killed", report.warnings)
            self.assertIn("no end mark", report.notes)

    def test_filters(self):
        contents = story().file()
        for options, samples in [(("--process", "101"), 6), (("--process", "^fir"), 12),
                                 (("--thread", "worker"), 0), (("-c", "1"), 6),
                                 (("--time", "0.000000093:0.000000098"), 5)]:
            with self.subTest(options):
                self.assertEqual(self.read(contents, *options).samples, samples)


class BadInput(Reading):
    def test_each_wrong_kind_of_file_is_named(self):
        counts = story()
        counts.features[g.STAT] = b""
        for source, words in [
            (b"", "is empty"),
            (b"hello, world\n" * 9, "is a text file"),
            (b"\n", "is a text file"),
            (self.dir, "is a folder"),
            (PMCSTAT, "is an ELF file"),
            (gzip.compress(story().file()), "gzip -d"),
            (g.zstd_frame(b"some text"), "unpacks to a text file"),
            (bytes(100), "unknown kind"),
            (b"PERFILE3" + story().file()[8:], "future version (3)"),
            (b"PERFFILE" + story().file()[8:], "version 1"),
            (counts.file(), "perf stat report"),
        ]:
            with self.subTest(words):
                self.assertIn(words, self.refusal(source))

    def test_damage_is_placed(self):
        r = story()
        offset = len(r.pipe())
        r.records.append(struct.pack("<IHH", 9, 0, 4))
        self.assertIn(f"damaged at offset {offset}:", self.refusal(r.pipe()))


class Elsewhere(Reading):
    SAMPLES = {
        "singleprocess-3.8": 13, "callgraph-3.8": 1768, "group_desc-4.14": 13,
        "lost_samples-4.4": 191, "intel_pt-4.14": 15, "branch-4.14": 13,
        "ctx_switch_namespaces-4.14": 2, "hybrid_topology": 7, "i686-3.4": 703,
        "piped.header_features_aligned-6.12": 9,
    }

    def test_real_files_give_their_samples(self):
        for name, samples in self.SAMPLES.items():
            path = data(f"perf/perf.data.{name}")
            with self.subTest(name):
                report = self.read(path, "-r", self.dir)
                periods = re.findall(r"to its period: (\d+) in all", report.notes)
                self.assertEqual(report.samples, sum(map(int, periods)) or samples)
                self.assertRegex(report.notes, rf"#samples/total +{samples}\n")
                self.assertNotIn("truncated", report.warnings)

    def test_names_and_losses_of_real_events(self):
        report = self.read(data("perf/perf.data.lost_samples-4.4"))
        self.assertEqual(report.figure("lost"), 2)
        self.assertEqual(re.findall(r"^ (\S+): (\d+) samples", report.notes, re.M),
                         [("cycles:pp", "97"), ("instructions:pp", "80"), ("branch-instructions:pp", "14")])
