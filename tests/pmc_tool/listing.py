"""What the tests of pmc samples, info, summary and filter share."""

import json
import os

from pmcstat.reports.scripted import Log, ReportCase
from support import need

# Fifty calls of write(1, ..., 37), and no others.
WRITER = ["dd", "if=/dev/zero", "of=/dev/null", "bs=37", "count=50", "status=none"]


class ListingCase(ReportCase):
    def pmc(self, *args, **options):
        """With no binaries from perf's cache in the user's home."""
        return super().pmc(*args, **{"env": {**os.environ, "HOME": str(self.dir)}, **options})

    def lines(self, subcommand, log, *args, **options):
        """The JSON lines before the last, and the last."""
        path = self.log(log) if isinstance(log, Log) else log
        text = self.pmc(subcommand, "--json", path, *args, **options).stdout
        self.assertInert(text)
        *lines, quality = map(json.loads, text.split("\n")[:-1])
        self.assertEqual(quality["type"], "quality")
        return lines, quality

    def samples(self, log, *args, **options):
        return self.lines("samples", log, *args, **options)[0]

    def perf(self, *args, **options):
        """With no configuration, cache or debuginfod server of the user's."""
        need("perf")
        return self.command("perf", *args, env={"PATH": os.environ["PATH"], "HOME": str(self.dir)}, **options)

    def perf_record(self, *args, output="perf.data", **options):
        done = self.perf("record", "-q", "-N", "--no-bpf-event", "-o", output, *args, status=None, **options)
        if done.returncode != 0:
            self.skipTest("perf may not record that here")
        return done

    def need_tracepoints(self):
        if "syscalls:sys_enter_write" not in self.pmcstat("-u", "sys_enter_write", status=None).stdout:
            self.skipTest("the tracepoints of system calls are out of reach")
