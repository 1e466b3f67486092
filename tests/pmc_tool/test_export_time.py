"""The exports that keep time, as files. test_export_viewers.py gives them to their readers."""

import gzip
import json
from collections import Counter

from pmc_tool.exported import SECRET, SUFFIXES, ExportCase, story
from pmcstat.reports.scripted import HOSTILE, MS, Log, begun, flawed, hostile, simple
from support import data


def speedscope_stacks(path, name):
    """The (stack, weight) pairs of the profile of that name."""
    whole = json.loads(path.read_text())
    profile, = (profile for profile in whole["profiles"] if profile["name"] == name)
    return [(" ".join(whole["shared"]["frames"][frame]["name"] for frame in stack), weight)
            for stack, weight in zip(profile["samples"], profile["weights"], strict=True)]


class Files(ExportCase):
    def test_arguments_are_announced_and_can_be_left_out(self):
        log = self.record()
        for form in SUFFIXES:
            with self.subTest(form):
                carries = form in ("firefox", "perfetto")
                self.assertEqual(SECRET.encode() in self.export(form, log).read_bytes(), carries)
                self.assertEqual("can be secret; --no-args" in self.said, carries)
                self.assertNotIn(SECRET.encode(), self.export(form, log, "--no-args").read_bytes())
                self.assertNotIn("secret", self.said)

    def test_arguments_can_be_left_out_of_the_other_formats_that_hold_them(self):
        self.pmc("record", "-q", "-o", "real", "-e", "page-faults", "-c", "1", "true", SECRET)
        for name, *args in (("page.html",), ("both.html", "--baseline", "real"), ("picture.svg",),
                            ("calls", "-f", "callgrind")):
            with self.subTest(name):
                self.pmc("export", "-o", name, "real", *args)
                self.assertIn(SECRET, (self.dir / name).read_text())
                said = self.pmc("export", "--no-args", "-o", name, "real", *args).stderr
                self.assertNotIn(SECRET, (self.dir / name).read_text())
                self.assertNotIn("no effect", said)
        self.pmc("view", "--no-args", "-o", "viewed.html", "real")
        self.assertNotIn(SECRET, (self.dir / "viewed.html").read_text())

    def test_each_says_what_it_cannot_carry(self):
        log = self.log(story())
        for form, words in (("firefox", "page-faults: what the Firefox Profiler calls samples are events"),
                            ("perfetto", "page-faults: Perfetto's flame graphs count these samples as equals"),
                            ("perfetto", "off-cpu: Perfetto's samples have no weight"),
                            ("speedscope", "page-faults: speedscope keeps the order"),
                            ("perf", "wakers, futexes, regions")):
            self.export(form, log)
            self.assertIn(words, self.said)
        self.export("perfetto", self.log(simple()))
        self.assertNotIn("Perfetto", self.said)

    def test_the_name_chooses_compression(self):
        log = self.log(flawed())
        for form in "firefox", "speedscope":
            plain = self.pmc("export", "-f", form, log, text=False).stdout
            for name in "out.json", "out.json.gz":
                self.assertNotIn("whatever its name", self.pmc("export", "-f", form, "-o", name, log).stderr)
            self.assertEqual((self.dir / "out.json").read_bytes(), plain)
            self.assertEqual(gzip.decompress((self.dir / "out.json.gz").read_bytes()), plain)

    def test_names_stay_text(self):
        log = self.log(hostile())
        for form in SUFFIXES:
            self.export(form, log)
            self.assertInert(self.said)
        firefox = json.loads(self.export("firefox", log).read_text())
        self.assertLessEqual(set(HOSTILE.values()), {text for track in firefox["threads"] for text in track["stringArray"]})
        frames = json.loads(self.export("speedscope", log).read_text())["shared"]["frames"]
        self.assertLessEqual(set(HOSTILE.values()), {frame["name"] for frame in frames})

    def test_speedscope_keeps_gaps_and_wakers(self):
        path = self.export("speedscope", self.log(story()))
        self.assertEqual(speedscope_stacks(path, "waiter 10/11: off-cpu"), [("", 4 * MS), ("main lock", 31 * MS)])
        state, weight = speedscope_stacks(path, "waiter 10/11: states")[1]
        self.assertRegex(state, r"^\[blocked\] .*\[woken by app 10\] main unlock$")
        self.assertEqual(weight, 30 * MS)

    def test_a_range_keeps_its_times(self):
        log = self.log(simple())
        track, = json.loads(self.export("firefox", log, "--time", "0.0105:0.0205").read_text())["threads"]
        self.assertEqual(track["samples"]["time"], list(range(11, 21)))

    def test_merged_logs_whose_ids_clash(self):
        one, other = self.log(story(), "one"), self.log(simple(), "other")
        tracks = json.loads(self.export("firefox", one, other).read_text())["threads"]
        self.assertEqual(len({track["tid"] for track in tracks}), len(tracks))
        self.assertEqual(sum(track["samples"]["length"] for track in tracks), 44 + 40)

    def test_we_read_our_own_perf_data(self):
        def summary(log):
            return Counter((s["time_ns"] - samples[0]["time_ns"], s["pid"], s["tid"], s["cpu"], s["event"])
                           for samples in [self.samples(log)] for s in samples)

        for log in self.log(story()), self.log(begun(), "idle"), self.log(Log(), "empty"), self.record():
            with self.subTest(log.name):
                self.assertEqual(summary(self.export("perf", log)), summary(log))

    def test_a_perf_map_of_no_generated_code(self):
        done = self.pmc("export", "-f", "perf-map", self.log(simple()))
        self.assertEqual(done.stdout, "")
        self.assertIn("the perf map is empty", done.stderr)

    def test_pmcstat_keeps_the_abbreviations_that_the_formats_share(self):
        self.assertIn("--filter needs an argument", self.pmcstat("--fi", status=64).stderr)
        for word in "--pe=1", "--per=1":
            self.assertIn("--per-thread takes no argument", self.pmcstat(word, status=64).stderr)

    def test_other_programs_logs(self):
        for name in "pmclog/v3-amd64-forwarding.pmclog", "perf/perf.data.ctx_switch_namespaces-4.14":
            for form in SUFFIXES:
                self.assertGreater(self.export(form, data(name), "--time", ":0.2").stat().st_size, 200)
