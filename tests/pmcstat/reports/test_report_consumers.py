"""The programs that read our reports find the same totals in them."""

import gzip
import os
import re
import struct
import xml.etree.ElementTree as ElementTree

from scripted import (FLAWS, HOSTILE, MEMCPY, MS, OFF_CPU, ReportCase, begun, flawed, hostile, read_folded,
                      simple)
from support import need, workload

SPIN = workload("spin")
SVG = "{http://www.w3.org/2000/svg}"


class ConsumerCase(ReportCase):
    def record_spin(self, *args):
        """Returns each function's own samples."""
        self.pmcstat("--frequency", 2000, "-P", "cpu-clock", "-O", "log", SPIN, 100)
        self.report("log", "--folded", "folded", *args)
        leaves = {}
        for stack, count in read_folded(self.text("folded")).items():
            name = stack.rsplit(";", 1)[1]
            leaves[name] = leaves.get(name, 0) + count
        self.assertGreater(leaves["spin_heavy"], 0)
        return leaves


class Callgrind(ConsumerCase):
    def annotate(self, *args):
        need("callgrind_annotate")
        done = self.command("callgrind_annotate", "--threshold=100", "--auto=no", "--show-percs=no",
                            *args, "tree")
        self.assertEqual(done.stderr, "")
        rows = re.findall(r"^ *([\d,]+) +(?:(PROGRAM TOTALS)|\S*?:(.*?)(?: \[.*\])?)$", done.stdout, re.M)
        costs = {}
        for cost, total, name in rows:
            costs[total or name] = costs.get(total or name, 0) + int(cost.replace(",", ""))
        return costs

    def test_own_and_inclusive_costs(self):
        self.report(simple(), "-F", "tree")
        self.assertIn("positions: instr line\nevents: cpu_clock_0\nsummary: 40\n", self.text("tree"))
        self.assertEqual(self.annotate(), {"PROGRAM TOTALS": 40, "memcpy": 30, "fill": 6, "main": 4})
        self.assertEqual(self.annotate("--inclusive=yes"),
                         {"PROGRAM TOTALS": 40, "root": 40, "main": 40, "memcpy": 30, "fill": 26, "load": 10})

    def test_recursion_costs_no_more_than_the_total(self):
        log = begun()
        log.samples(5, "main even odd even odd even")
        log.samples(3, "main even even even odd")
        self.report(log, "-F", "tree")
        self.assertEqual(self.annotate("--inclusive=yes"),
                         {"PROGRAM TOTALS": 8, "root": 8, "main": 8, "even": 8, "odd": 8})

    def test_a_real_program_with_its_lines(self):
        leaves = self.record_spin("-F", "tree")
        costs = self.annotate()
        self.assertEqual(costs["PROGRAM TOTALS"], sum(leaves.values()))
        self.assertEqual(costs["spin_heavy"], leaves["spin_heavy"])
        self.assertRegex(self.text("tree"), r"fl=.*spin\.c\nfn=spin_heavy\n0x[0-9a-f]+ [1-9]")

    def test_hostile_names(self):
        log = hostile()
        log.samples(1, ["(1) abbreviation"])
        self.report(log, "-F", "tree")
        self.assertEqual(set(re.findall(r"^fn=(.*)", self.text("tree"), re.M)),
                         {"root", "main", "\\x281) abbreviation", *HOSTILE.values()})
        self.assertEqual(self.annotate()["PROGRAM TOTALS"], len(HOSTILE) + 1)


class Gprof(ConsumerCase):
    def gprof(self, *args):
        need("gprof")
        return self.command("gprof", "-b", *args, SPIN, "cpu-clock/spin.gmon").stdout

    def check(self, leaves):
        text = self.gprof("-p")
        each = float(re.search(r"Each sample counts as ([\d.]+) ", text)[1])
        flat = {name: round(float(own) / each) for own, name in
                re.findall(r"^ *[\d.]+ +[\d.]+ +([\d.]+) .* (\w+)$", text, re.M)}
        for name in "spin_heavy", "spin_light":
            self.assertEqual(flat.get(name, 0), leaves.get(name, 0))
        self.assertRegex(self.gprof("-q"), r"spin_run \[\d+\]\n\[\d+\].* spin_heavy \[")

    def test_bsd_format(self):
        self.check(self.record_spin("-g"))
        low, high, size, version, *rest = struct.unpack_from(
            "=QQ6i", (self.dir / "cpu-clock/spin.gmon").read_bytes())
        self.assertEqual((size, version, rest), (40 + high - low, 0x51879, [0] * 4))

    def test_wide_buckets(self):
        self.check(self.record_spin("-g", "-e"))

    def test_a_count_past_16_bits_is_not_clipped(self):
        need("nm")
        start = int(re.search(r"(\w+) T spin_heavy", self.command("nm", SPIN).stdout)[1], 16)
        log = begun(flags=OFF_CPU)
        log.addresses[None, "/no/such/spin"] = start
        log.samples(1, [(None, "/no/such/spin")], weight=200 * MS)
        self.report(log, "-g")
        self.assertRegex(self.gprof("-p"), r" 200000\.00 .*spin_heavy")
        log.samples(1, [(None, "/no/such/spin")], weight=3600 * 1000 * MS)
        self.assertIn("clipped", self.pmcstat("-R", self.log(log), "-g").stderr)

    def test_map_and_namesakes(self):
        log = begun()
        log.samples(2, [("f", "/no/one/lib.so")])
        log.samples(3, [("g", "/no/two/lib.so")])
        (self.dir / "out").mkdir()
        self.assertEqual(self.report(log, "-q", "-g", "-D", "out", "-M", "-"),
                         'MAP:\n "/no/one/lib.so" => "lib.so.gmon" cpu-clock/2\n'
                         ' "/no/two/lib.so" => "lib.so~001.gmon" cpu-clock/3\n')
        self.assertEqual(sorted(os.listdir(self.dir / "out/cpu-clock")), ["lib.so.gmon", "lib.so~001.gmon"])
        self.assertEqual(self.report("log", "-q", "-M", "-"), "MAP:\n")
        self.assertTrue(self.report("log", "-g", "-v").startswith('MAP:\n "/no/one'))

    def test_no_name_leads_out_of_the_folder(self):
        log = hostile()
        for event in "..", ".", "/tmp", "":
            log.samples(1, [("f", "/no/such/..")], event=log.event(event))
        (self.dir / "in/out").mkdir(parents=True)
        self.report(log, "-g", "-D", "in/out")
        files = [str(path.relative_to(self.dir)) for path in self.dir.rglob("*.gmon")]
        self.assertEqual(len(files), len(HOSTILE) + 4)
        for name in files:
            self.assertRegex(name, r"^in/out/\w[^/\s]*/\w[^/\s]*$")

    def test_a_link_in_the_folder_is_not_followed(self):
        (self.dir / "elsewhere").mkdir()
        (self.dir / "cpu-clock").symlink_to("elsewhere")
        self.assertIn("in the way", self.pmcstat("-R", self.log(simple()), "-g", status=73).stderr)
        self.assertEqual(os.listdir(self.dir / "elsewhere"), [])


class Pprof(ConsumerCase):
    def pprof(self, *args):
        need("go")
        environment = {**os.environ, "HOME": str(self.dir), "PPROF_TMPDIR": str(self.dir)}
        return self.command("go", "tool", "pprof", *args, "out.pb.gz", env=environment).stdout

    def top(self, *args):
        text = self.pprof("-top", "-nodefraction=0", *args)
        rows = re.findall(r"^ *(\d+)\w* +\S+% +\S+% +(\d+)\w* +\S+%  (.*)$", text, re.M)
        return {name: (int(own), int(total)) for own, total, name in rows}

    def test_samples_and_time(self):
        self.report(simple(), "--pprof", "out.pb.gz")
        costs = {"memcpy": (30, 30), "fill": (6, 26), "main": (4, 40), "load": (0, 10)}
        self.assertEqual(self.top("-sample_index=samples"), costs)
        self.assertEqual(self.top("-unit=ms"), costs)

    def test_mappings_periods_tags_and_notes(self):
        self.report(flawed(), "--pprof", "out.pb.gz")
        raw = self.pprof("-raw")
        for part in ("PeriodType: cpu-clock nanoseconds\nPeriod: 1000000\n", "Duration: 2s", "process:[app]",
                     f"0x100000000/0x140000000/0x0 /no/such/app {'01' * 20}", *FLAWS):
            self.assertIn(part, raw)

    def test_each_event_has_its_own_values(self):
        log = simple()
        log.samples(2, "main sleep", event=log.event("off-cpu", flags=OFF_CPU, period=0), weight=70 * MS)
        self.report(log, "--pprof", "out.pb.gz")
        self.assertEqual(self.top("-sample_index=off-cpu", "-unit=ms"), {"sleep": (140, 140), "main": (0, 140)})
        self.assertEqual(self.top("-sample_index=cpu-clock_samples")["main"], (4, 40))

    def test_a_real_program_with_its_lines(self):
        leaves = self.record_spin("--pprof", "out.pb.gz")
        costs = self.top("-sample_index=samples")
        self.assertEqual(sum(own for own, _ in costs.values()), sum(leaves.values()))
        self.assertEqual(costs["spin_heavy"][0], leaves["spin_heavy"])
        self.assertRegex(self.pprof("-raw"), r"spin_heavy \S*spin\.c:[1-9]")

    def test_hostile_names(self):
        self.report(hostile(), "--pprof", "out.pb.gz")
        encoded = gzip.decompress((self.dir / "out.pb.gz").read_bytes())
        for name in HOSTILE.values():
            self.assertIn(name.encode(), encoded)
        self.assertInert(self.pprof("-raw"))
        self.assertEqual(sum(own for own, _ in self.top("-sample_index=samples").values()), len(HOSTILE))


class Picture(ReportCase):
    def frames(self, log, *args):
        """By name and parent's row: each frame's x, y, width and colour."""
        self.report(log, "--flamegraph", "out.svg", *args)
        root = ElementTree.parse(self.dir / "out.svg").getroot()
        self.assertLessEqual({node.tag.removeprefix(SVG) for node in root.iter()},
                             {"svg", "style", "rect", "text", "g", "title"})
        return [(group.find(SVG + "title").text, group.find(SVG + "rect").attrib) for group in root.iter(SVG + "g")]

    def test_widths_are_shares(self):
        boxes = [(title.split()[0], float(box["x"]), float(box["width"])) for title, box in self.frames(simple())]
        self.assertEqual(boxes, [("app", 10, 1180), ("main", 10, 1180), ("fill", 10, 767), ("memcpy", 10, 590),
                                 ("load", 777, 295), ("memcpy", 777, 295)])

    def test_against_a_baseline(self):
        old, new = begun(), begun()
        for name, before, after in ("grows", 20, 80), ("shrinks", 80, 20), ("wavers", 50, 53):
            old.samples(before, ["main", name])
            new.samples(after, ["main", name])
        tints = {title.split()[0]: bytes.fromhex(box["fill"][1:])
                 for title, box in self.frames(new, "--baseline", self.log(old, "old"))}
        self.assertGreater(tints["grows"][0], tints["grows"][2])
        self.assertLess(tints["shrinks"][0], tints["shrinks"][2])
        self.assertEqual(len(set(tints["wavers"])), 1)

    def texts(self, log, *args):
        """What is written outside the frames."""
        self.frames(log, *args)
        return [node.text for node in ElementTree.parse(self.dir / "out.svg").getroot().findall(SVG + "text")]

    def test_command_legend_and_warnings(self):
        texts = self.texts(flawed().write_cut(self.dir / "cut"))
        self.assertEqual(texts[0], "app --test")
        self.assertRegex(texts[1], "^warning: the recording is incomplete")
        self.assertEqual(texts[-4:], ["not code", "process", "unnamed", "user"])
        self.assertEqual(self.texts(begun())[-1], "There are no samples to show.")

    def test_what_vanished_is_named(self):
        old = simple()
        old.samples(30, "main dropped")
        old.samples(1, "main missed")
        old.samples(5, "main", event=old.event("page-faults", "", 1), weight=1)
        texts = self.texts(simple(), "--baseline", self.log(old, "old"))
        self.assertRegex(texts[1], "^warning: only the baseline has samples of page-faults")
        self.assertEqual(texts[-2:], ["grew", "gone: dropped, 30.000 ms in the baseline"])

    def titles(self, new, old):
        return [re.sub(r" \((\d+) samples.*; baseline (.*)\)", r" \1 \2", title)
                for title, _ in self.frames(new, "--baseline", self.log(old, "old"))]

    def test_namesakes_stay_apart_and_rebuilt_objects_pair_up(self):
        old, new = begun("app-old"), begun("app")
        for log, program, library, count in ((old, "/old/app-old", "/old/libz-1.2.so", 5),
                                             (new, "/new/app", "/new/libz.so.2", 50)):
            log.samples(10, [("work", program)])
            log.samples(count, [("work", library)])
        self.assertEqual(self.titles(new, old), ["app 60 15.000 ms", "work 10 10.000 ms", "work 50 5.000 ms"])

    def test_a_stripped_rebuild_is_compared_as_a_whole(self):
        old, new = begun(), begun()
        old.samples(30, ["main", "load", "fill", MEMCPY])
        new.samples(30, [None, None, MEMCPY])
        self.assertEqual(self.titles(new, old), ["app 30 30.000 ms", "[app] 30 30.000 ms", "memcpy 30 30.000 ms"])

    def test_hostile_names(self):
        self.assertLessEqual(set(HOSTILE.values()), {title.rsplit(" (", 1)[0] for title, _ in self.frames(hostile())})
