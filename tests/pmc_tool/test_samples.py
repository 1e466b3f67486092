"""pmc samples: scripted logs, tracepoints, and perf script on the same file."""

import re
import subprocess
from collections import Counter

from analysis.input import perfgen
from listing import WRITER, ListingCase
from pmcstat.reports.scripted import FLAWS, HOSTILE, MS, SIMPLE, SYMBOL, begun, flawed, hostile, simple
from support import PMC, data, need_root, workload

ORDER = {"change": -3, "item": "tea", "shelf": "0xf00d", "sizes": [5, 600], "flags": 13}


class Scripted(ListingCase):
    def test_json_gives_each_sample_in_turn(self):
        samples, quality = self.lines("samples", simple())
        self.assertEqual(samples[0], {
            "type": "sample", "time_ns": MS, "pid": 10, "tid": 10, "process": "app", "thread": "app", "cpu": 0,
            "event": "cpu-clock", "weight": MS, "address": "0x100000110", "object": "/no/such/libc.so.7",
            "stack": ["main", "fill", "memcpy"]})
        self.assertEqual([s["time_ns"] for s in samples], [MS * (i + 1) for i in range(40)])
        self.assertEqual(Counter(";".join(["app", *s["stack"]]) for s in samples), SIMPLE)
        self.assertEqual(quality["samples"], 40)

    def test_text_is_laid_out_as_by_perf_script(self):
        head = "app                  10/10      [000]    0.001000:    1000000 cpu-clock:"
        leaf = "       100000110 memcpy+0x10 (/no/such/libc.so.7)"
        log = self.log(simple())
        self.assertEqual(self.pmc("samples", log).stdout.split("\n")[:5], [
            head, "\t" + leaf, "\t       200000210 fill+0x10 (/no/such/app)",
            "\t       200000310 main+0x10 (/no/such/app)", ""])
        self.assertEqual(self.pmc("samples", "-G", log).stdout.split("\n")[0], f"{head} {leaf}")
        self.assertEqual(self.samples(log, "-G")[0]["stack"], ["memcpy"])

    def test_flaws_are_marked_and_stated(self):
        samples, quality = self.lines("samples", flawed())
        self.assertEqual(samples[15]["stack"], ["[truncated]", "deep"])
        self.assertRegex(samples[18]["stack"][-1], "^0x")
        self.assertEqual([quality[key] for key in ("lost", "truncated", "unnamed")], [7, 3, 2])
        notes = "\n".join(re.findall("^# .*", self.pmc("samples", "log").stdout, re.M))
        for flaw in FLAWS:
            self.assertIn(flaw, notes)

    def test_a_name_that_is_logged_last_is_used_from_a_pipe(self):
        log = begun()
        log.samples(3, [None])
        log.record(SYMBOL, "late", 1, 0x100, 0x100)
        with self.log(log).open() as file, subprocess.Popen("cat", stdin=file, stdout=subprocess.PIPE) as cat:
            self.assertEqual([s["stack"] for s in self.samples("-", stdin=cat.stdout)], [["late"]] * 3)

    def test_what_is_unknown_is_null(self):
        r = perfgen.Recording(perfgen.Event(sample_type=perfgen.IP))
        r.sample(5, 100, [0x400010])
        (self.dir / "bare").write_bytes(r.file())
        sample, = self.samples("bare")
        self.assertEqual([sample[key] for key in ("time_ns", "pid", "tid", "cpu", "object")], [None] * 5)

    def test_filters_and_several_recordings(self):
        log = self.log(simple())
        samples, quality = self.lines("samples", log, log, "--time", "10ms:12ms")
        self.assertEqual([(s["recording"], s["time_ns"] // MS) for s in samples], [(0, 10), (0, 11), (1, 10), (1, 11)])
        self.assertEqual(quality["filtered"], 76)

    def test_users_text_stays_text(self):
        samples = self.samples(hostile())
        self.assertEqual(len(samples), len(HOSTILE))
        self.assertEqual(samples[4]["stack"], ["main", "two\nfn=lines 7"])
        text = self.pmc("samples", "log").stdout
        self.assertInert(text.replace("\n\t", "\n"))
        for spelt in HOSTILE.values():
            self.assertIn(f" {spelt}+0x10 ", text)

    def test_samples_before_damage_are_shown(self):
        r = perfgen.story()
        r.records.append(r.pack("IHH", 9, 0, 4))
        (self.dir / "damaged").write_bytes(r.pipe())
        samples, quality = self.lines("samples", "damaged", status=65)
        self.assertEqual((len(samples), quality["unfinished"]), (12, True))

    def test_a_closed_pipe_ends_it_quietly(self):
        log = begun()
        log.samples(5000, "main work")
        done = self.command("sh", "-c", '"$0" samples "$1" | head -1', PMC, self.log(log))
        self.assertEqual((done.stdout.count("\n"), done.stderr), (1, ""))

    def test_no_room_for_the_temporary_file(self):
        done = self.pmc("samples", self.log(simple()), env={"TMPDIR": "/no/such"}, status=71)
        self.assertIn("set TMPDIR", done.stderr)

    def test_a_freebsd_log_agrees_with_its_folded_stacks(self):
        path = data("pmclog/v10-amd64-pf.pmclog")
        self.assertEqual(Counter(";".join([s["process"], *s["stack"]]) for s in self.samples(path)),
                         self.folded(path))


class Formats(ListingCase):
    def shop(self, **options):
        (self.dir / "shop").write_bytes(perfgen.shop(**options))
        return "shop"

    def test_fields_in_each_form_and_byte_order_and_after_filtering(self):
        for options in {}, {"piped": True}, {"order": ">"}, {"order": ">", "piped": True}:
            with self.subTest(**options):
                self.pmc("filter", "-o", "ours", self.shop(**options))
                for path in "shop", "ours":
                    sample, = self.samples(path)
                    self.assertEqual((sample["fields"], sample["value_names"]), (ORDER, {"flags": "RUSH|GIFT|0x8"}))
        self.assertIn("shop:order: change=-3 item=tea shelf=0xf00d sizes=[5,600] flags=13(RUSH|GIFT|0x8)\n",
                      self.pmc("samples", "ours").stdout)

    def test_a_string_stays_text(self):
        path = self.shop(item=b'a "b"\n\x1b[0m')
        self.assertEqual(self.samples(path)[0]["fields"]["item"], 'a "b"\n\x1b[0m')
        self.assertIn(r'item="a \x22b\x22\x0a\x1b[0m" ', self.pmc("samples", path).stdout)

    def test_a_damaged_format_costs_only_the_fields(self):
        path = self.shop(format=perfgen.ORDER_FORMAT.replace(b"offset:8", b"offset:"))
        self.assertIn("the format of shop:order is damaged", self.pmc("samples", path).stderr)
        self.assertNotIn("fields", self.samples(path)[0])


class Tracepoints(ListingCase):
    def setUp(self):
        super().setUp()
        self.need_tracepoints()

    def check_writes(self, samples):
        self.assertEqual(Counter((s["event"], s["weight"], s["fields"].get("count"), s["fields"].get("ret"))
                                 for s in samples),
                         {("syscalls:sys_enter_write", 1, 37, None): 50, ("syscalls:sys_exit_write", 1, None, 37): 50})

    def test_a_pattern_records_every_hit_with_its_fields(self):
        self.pmc("record", "--no-call-graph", "-e", "syscalls:sys_*_write", *WRITER)
        self.check_writes(self.samples("pmc.data"))

    def test_fields_from_perf(self):
        events = "-e", "syscalls:sys_enter_write,syscalls:sys_exit_write"
        self.perf_record(*events, *WRITER)
        self.check_writes(self.samples("perf.data"))
        (self.dir / "piped").write_bytes(self.perf_record(*events, *WRITER, output="-", text=False).stdout)
        self.check_writes(self.samples("piped"))

    def test_fields_and_names_are_perf_scripts(self):
        self.perf_record("-e", "sched:sched_switch,kmem:mm_page_alloc", "sleep", "0.01")
        theirs = [dict(re.findall(r"(\w+)=(\S+)", line))
                  for line in self.perf("script", "-F", "trace").stdout.splitlines()]
        ours = self.samples("perf.data")
        self.assertEqual(len(ours), len(theirs))
        names = set()
        for sample, want in zip(ours, theirs):
            got = {**sample["fields"], **sample.get("value_names", {})}
            names |= set(sample.get("value_names", ()))
            for key in {"order", "migratetype", "prev_comm", "prev_pid", "next_pid", *sample.get("value_names", ())}:
                # perf's plugin for sched_switch lays it out in a way of its own.
                if key in want:
                    self.assertEqual(str(got[key]), want[key])
        self.assertEqual(names, {"gfp_flags", "prev_state"})

    def test_patterns_are_counted(self):
        for events in "syscalls:sys_e[nx]*_write", "{task-clock,syscalls:sys_*_write}":
            done = self.pmcstat("-p", events, "--json", "-o", "-", *WRITER)
            totals = re.findall(r'"type":"total".*"event":"syscalls:(\w+)".*?"value":(\d+)', done.stdout)
            self.assertEqual(totals, [("sys_enter_write", "50"), ("sys_exit_write", "50")])

    def test_a_pattern_leaves_out_what_cannot_be_sampled(self):
        if "irq_work_exit" not in self.pmcstat("-u", "irq_work_exit", status=None).stdout:
            self.skipTest("only x86 has irq_vectors:irq_work_exit")
        self.assertIn("irq_work_exit is left out", self.pmc("record", "-e", "irq_vectors:irq_work_e*", "true").stderr)
        self.pmc("record", "-e", "irq_vectors:irq_work_exi?", "true", status=64)

    def test_a_pattern_that_matches_nothing(self):
        self.assertIn('no tracepoint matches "nosuch:*"', self.pmc("record", "-e", "nosuch:*", "true", status=64).stderr)

    def test_a_pattern_without_privilege(self):
        need_root("changing user")
        if self.command("test", "-r", "/sys/kernel/tracing/events/header_page", user=True, status=None).returncode == 0:
            self.skipTest("any user may read tracefs here")
        done = self.pmc("record", "-e", "sched:*", "true", user=True, status=71)
        self.assertIn("needs tracefs, which this user can neither read nor mount; run with sudo", done.stderr)


class BesidePerfScript(ListingCase):
    def test_the_same_samples_and_stacks(self):
        self.perf_record("-e", "cpu-clock:u", "--sample-cpu", "--call-graph", "dwarf", workload("spin"), "60", "2")
        text = self.perf("script", "--no-inline", "--ns", "-F", "pid,tid,cpu,time,period,ip,sym").stdout
        theirs = re.findall(r"(\d+)/(\d+) +\[(\d+)\] +(\d+)\.(\d+): +(\d+) *\n((?:\t.*\n)*)", text)
        ours = self.samples("perf.data")
        self.assertEqual(len(ours), len(theirs))
        self.assertGreater(len(ours), 20)
        offsets, whole = set(), 0
        for sample, (pid, tid, cpu, seconds, ns, period, frames) in zip(ours, theirs):
            self.assertEqual([sample[key] for key in ("pid", "tid", "cpu", "weight")],
                             [int(pid), int(tid), int(cpu), int(period)])
            offsets.add(int(seconds + ns) - sample["time_ns"])
            # The C library's functions have aliases, among which the two choose differently.
            stack = [name for name in sample["stack"] if re.match("main$|spin_", name)]
            if stack and stack[-1] == sample["stack"][-1] in ("spin_heavy", "spin_light"):
                self.assertEqual(stack, re.findall(r" (main|spin_\w+)$", frames, re.M)[::-1])
                whole += 1
        self.assertEqual(len(offsets), 1)
        self.assertGreater(whole, len(ours) // 2)
