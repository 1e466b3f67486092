"""pmc filter: its log gives the samples that the same options select from the input."""

import os
import shutil

from analysis.input import perfgen
from listing import ListingCase
from pmcstat.reports.scripted import FLAWS, MAP, SAMPLE, SYMBOL, begun, flawed, simple
from support import data, need, workload


def two_programs():
    log = simple()
    faults = log.event("page-faults", unit="", period=1)
    log.task("secret", 20)
    log.samples(30, [("secret_function", "/no/such/secret")], pid=20, cpu=1)
    log.task("helper", 10, 11)
    log.samples(5, "main help", faults, tid=11, weight=1)
    return log


class Filter(ListingCase):
    def check(self, path, *selection, between=lambda: None):
        """Returns the samples and the quality of the new log."""
        want = self.samples(path, *selection)
        self.pmc("filter", path, "-o", "small", *selection)
        between()
        got, quality = self.lines("samples", "small")
        self.assertEqual(len(got), len(want))
        for pair in zip(got, want):
            self.assertEqual(*pair)
        return got, quality

    def test_each_option(self):
        log = self.log(two_programs())
        for selection, count in {"--process app": 45, "--process 20": 30, "--thread helper": 5, "-C 1": 30,
                                 "--event page-faults": 5, "--process 10 --time 35ms:": 11, "--process x": 0}.items():
            with self.subTest(selection):
                samples, quality = self.check(log, *selection.split())
                self.assertEqual(len(samples), count)
                self.assertIn(f"filtered by {selection}: {75 - count} of 75 samples were left out",
                              quality["notes"][-1])

    def test_other_programs_leave_no_trace(self):
        need("zstd")
        self.pmc("filter", self.log(two_programs()), "--process", "app", "-o", "small")
        plain = self.command("zstd", "-dc", "small", text=False).stdout
        self.assertIn(b"memcpy", plain)
        self.assertNotIn(b"secret", plain)
        self.assertEqual((self.dir / "small").stat().st_mode & 0o777, 0o600)

    def test_losses_and_notices_stay_through_two_filters(self):
        self.pmc("filter", self.log(flawed()), "-o", "once", "--process", "app")
        notes = "\n".join(self.check("once", "-C", "0")[1]["notes"])
        for flaw in *FLAWS, "filtered by --process app: 0 of 20", "filtered by -C 0: 0 of 20":
            self.assertIn(flaw, notes)

    def test_a_cut_log_stays_cut(self):
        self.assertTrue(self.check(simple().write_cut(self.dir / "cut"))[1]["unfinished"])

    def test_addresses_that_are_used_again(self):
        log = begun()
        for number, name in enumerate(["first", "second", "first"], 1):
            log.record(MAP, f"/no/such/{name}", number, 1 << 32, 1 << 30, pid=10, tid=10)
            log.record(SYMBOL, name, number, 0x100, 0x100)
            log.time += 1
            log.record(SAMPLE, 1, 1, (1 << 32) + 0x110, pid=10, tid=10, cpu=0, event=1)
        log.record(MAP, "", 0, 2 << 32, 1 << 20, pid=10, tid=10)
        log.record(SAMPLE, 1, 1, (2 << 32) + 8, pid=10, tid=10, cpu=0, event=1)
        for name in "compiled", "recompiled", "compiled":
            log.record(SYMBOL, name, 0, 2 << 32, 64, pid=10)
            log.record(SAMPLE, 1, 1, (2 << 32) + 8, pid=10, tid=10, cpu=0, event=1)
        self.assertEqual([s["stack"][0] for s in self.check(self.log(log))[0]],
                         ["first", "second", "first", "compiled", "compiled", "recompiled", "compiled"])

    def test_a_child_keeps_its_parents_name_and_maps(self):
        (self.dir / "story").write_bytes(perfgen.story().file())
        samples, _ = self.check("story", "--process", "101")
        self.assertEqual({(s["process"], s["object"]) for s in samples}, {("first", "/absent/first")})

    def test_recordings_are_joined(self):
        first, second = self.log(simple(), "first"), self.log(two_programs(), "second")
        self.pmc("filter", first, second, "-o", "both")
        self.assertEqual(self.samples("both"), self.samples(first, second))

    def test_our_own_recording_with_waits(self):
        self.pmc("record", "--off-cpu", "sh", "-c", f"{workload('spin')} 30 & sleep 0.02; wait")
        for name in "spin", "sleep":
            self.assertTrue(self.check("pmc.data", "--process", name)[0])

    def test_a_range_leaves_the_threads_states_known(self):
        self.pmc("record", "--off-cpu", "sh", "-c", "sleep 0.03; sleep 0.03")
        self.pmc("filter", "--time", "10ms:20ms", "-o", "small")
        for selection in (), ("--time", "10ms:20ms"):
            before, after = ([(w["tid"], w["start_ns"], w["duration_ns"], w["state"])
                              for w in self.lines("waits", path, *selection)[0] if w["type"] == "wait"]
                             for path in ("pmc.data", "small"))
            self.assertTrue(before)
            self.assertLessEqual(set(before), set(after))

    def test_a_perf_data_needs_its_binaries_no_more(self):
        program = shutil.copy(workload("spin"), self.dir)
        self.perf_record("-e", "cpu-clock", "--call-graph", "dwarf", program, "40")
        samples, _ = self.check("perf.data", between=lambda: os.unlink(program))
        self.assertIn(["main", "spin_run", "spin_heavy"], [s["stack"][-3:] for s in samples])
        self.assertLess((self.dir / "small").stat().st_size, (self.dir / "perf.data").stat().st_size / 20)

    def test_a_stripped_programs_functions_stay_whole(self):
        need("strip")
        self.command("strip", "-o", "bare", workload("spin"))
        self.perf_record("-e", "cpu-clock:u", "--call-graph", "dwarf", "./bare", "40")
        samples, quality = self.check("perf.data", between=(self.dir / "bare").unlink)
        self.assertGreater(quality["unnamed"], len(samples) // 2)

    def test_a_file_that_was_overwritten_gives_no_names_later(self):
        program = shutil.copy(workload("spin"), self.dir)
        self.perf_record("-B", "-e", "cpu-clock:u", program, "20")
        written = (self.dir / "perf.data").stat().st_mtime
        os.utime(self.dir / "perf.data", (written - 60, written - 60))
        samples, _ = self.check("perf.data")
        self.assertNotIn("spin_heavy", [s["stack"][-1] for s in samples])

    def test_a_freebsd_log_keeps_the_names_that_were_at_hand(self):
        need("gcc")
        path = data("pmclog/v10-amd64-pf.pmclog")
        self.assertEqual(len(self.check(path, "--time", "0:10")[0]), 3957)
        (self.dir / "pf.s").write_text(".globl pf_all\n.type pf_all, @function\npf_all: .skip 1 << 19\n"
                                       ".size pf_all, . - pf_all\n")
        modules = self.dir / "root/boot/kernel"
        modules.mkdir(parents=True)
        self.command("gcc", "-shared", "-nostdlib", "-o", modules / "pf.ko", "pf.s")
        want = self.samples(path, "--root", "root")
        self.pmc("filter", path, "--root", "root", "-o", "small")
        shutil.rmtree(self.dir / "root")
        self.assertTrue(self.samples("small") == want)
        self.assertIn("pf_all", [s["stack"][-1] for s in want])

    def test_through_a_pipe(self):
        made = self.pmc("filter", self.log(simple()), "-o", "-", text=False).stdout
        self.assertEqual(self.pmc("samples", "-G", "-", input=made, text=False).stdout.count(b"cpu-clock: "), 41)

    def test_nothing_is_lost_to_a_mistake(self):
        log = self.log(simple())
        before = log.read_bytes()
        (self.dir / "junk").write_text("not a recording at all\n" * 9)
        self.assertIn("give -o FILE", self.pmc("filter", "junk", log, status=64).stderr)
        self.pmc("filter", log, "-o", log, status=64)
        self.pmc("filter", "junk", "-o", log, status=65)
        self.assertEqual(log.read_bytes(), before)
        self.assertEqual(sorted(os.listdir(self.dir)), ["junk", "log"])
