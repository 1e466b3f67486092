"""No output replaces an input, another output, a log being written or a program."""

import itertools
import os
import shutil

from counts import CountingCase, wait_until
from support import PMCSTAT, workload

REPORTS = ["-G", "-F", "-m", "-a", "--folded", "--flamegraph", "--pprof"]
OUTPUTS = [*REPORTS, "-M", "-o", "-O", "--prometheus"]
# Every output can be had from these events and reports.
LIVE = ["-p", "faults:u", "-P", "cpu-clock:u", "-g"]


class Overwrite(CountingCase):
    def record(self, *args):
        self.pmcstat("-n", "1", "-P", "faults:u", "-O", "log", *args, "true")
        return (self.dir / "log").read_bytes()

    def aliases(self, name):
        (self.dir / "sub").mkdir()
        (self.dir / "sub/link").symlink_to(f"../{name}")
        (self.dir / "link").symlink_to(self.dir / "sub/link")
        (self.dir / "here").symlink_to(".")
        found = [name, f"./{name}", f"sub/../{name}", f"here/{name}", "link", self.dir / name]
        if (self.dir / name).exists():
            os.link(self.dir / name, self.dir / "hard")
            found.append("hard")
        return found

    def test_a_log_that_is_read(self):
        log = self.record()
        names = itertools.cycle(self.aliases("log"))
        for option in (*REPORTS, "-M", "-o"):
            for reader in (["-R", "log"], ["-R", "-"], ["-R", "/dev/stdin"]):
                with self.subTest(option=option, reader=reader), open(self.dir / "log") as stdin:
                    self.refused(64, "an input is never", *reader, option, next(names), stdin=stdin)
        self.refused(64, "--baseline and --flamegraph", "--baseline", "log", "--flamegraph", "link", "true")
        self.command("sh", "-c", '"$0" -R log >>log', PMCSTAT, status=64)
        self.assertEqual((self.dir / "log").read_bytes(), log)

    def test_the_input_of_the_command(self):
        (self.dir / "data").write_text("kept")
        with open(self.dir / "data") as stdin:
            self.refused(64, "standard input and -o", "-o", "data", "cat", stdin=stdin)
        self.assertEqual((self.dir / "data").read_text(), "kept")

    def test_two_outputs_whose_file_does_not_exist_yet(self):
        names = itertools.cycle(self.aliases("new"))
        for first, second in itertools.combinations(OUTPUTS, 2):
            with self.subTest(first=first, second=second):
                self.refused(64, "both write", *LIVE, first, "new", second, next(names), "true")
        self.assertFalse((self.dir / "new").exists())

    def test_standard_output_is_a_file_like_any_other(self):
        self.record()
        for line, status in (("-R log --folded - -G out", 64), ("-O - -G out true", 64),
                             ("-O /dev/stdout -o - true", 64), ("-R log --folded - -G /dev/stdout", 0),
                             ("-O - -G - true", 0), ("-R log -o out --folded -", 0)):
            with self.subTest(line):
                self.command("sh", "-c", f'"$0" {line} >out', PMCSTAT, status=status)

    def test_programs(self):
        shutil.copy(workload("faults"), self.dir / "app")
        shutil.copyfile(workload("faults"), self.dir / "lib.so")
        (self.dir / "script").write_text("#!/bin/sh\n")
        (self.dir / "bare").write_text("true\n")
        (self.dir / "bare").chmod(0o755)
        before = {path: path.read_bytes() for path in self.dir.iterdir()}
        for option in OUTPUTS:
            for name in ("./app", "lib.so", "script"):
                self.refused(64, "is a program", *LIVE, option, name, "true")
            self.refused(64, "the command", *LIVE, option, "bare", "./bare")
        self.refused(64, "is a program", "-L", "-o", "app")
        self.refused(64, "is a program", "--repeat", "2", "-o", "app", "true")
        self.assertEqual({path: path.read_bytes() for path in self.dir.iterdir()}, before)

    def test_an_older_report_is_replaced_even_if_its_mode_is_executable(self):
        (self.dir / "out").write_text("older")
        (self.dir / "out").chmod(0o755)
        self.record("--folded", "out")
        self.assertIn("true;", (self.dir / "out").read_text())

    def test_what_the_command_puts_in_the_way(self):
        self.pmcstat("--folded", "app", "cp", workload("faults"), "app", status=64)
        self.assertEqual((self.dir / "app").read_bytes(), workload("faults").read_bytes())
        self.pmcstat("-O", "log", "--folded", "out", "ln", "-s", "log", "out", status=64)
        self.pmcstat("-R", "log")

    def test_a_log_that_another_pmcstat_is_writing(self):
        for name, line in (("log", "-O log cat"), ("piped", "-O - cat >piped")):
            writer = self.start("sh", "-c", f'exec "$0" {line}', PMCSTAT)
            wait_until(lambda: (self.dir / name).exists() and (self.dir / name).stat().st_size)
            for option in OUTPUTS:
                self.refused(64, "still writing", *LIVE, option, name, "true")
            self.finish(writer)
            self.pmcstat("-R", name)
            self.pmcstat("-O", name, "true")

    def test_gmon_files(self):
        log = self.record("-g")
        gmon = next(self.dir.glob("*/*.gmon"))
        self.assertIn("both write", self.pmcstat("-R", "log", "-g", "-G", gmon, status=64).stderr)
        gmon.write_bytes(log)
        self.assertIn("an input is never", self.pmcstat("-R", gmon, "-g", status=64).stderr)
        self.assertEqual(gmon.read_bytes(), log)

    def test_rotation_removes_no_input_and_no_log_that_is_being_written(self):
        self.record()
        baseline, busy, old = (self.dir / f"run-2001010{day}T000000.000Z.pmc" for day in (1, 2, 3))
        for path in (baseline, old):
            shutil.copy(self.dir / "log", path)
        writer = self.start(PMCSTAT, "-O", busy, "cat")
        wait_until(busy.exists)
        self.pmcstat("-O", "run.pmc", "--rotate-time", "1", "--rotate-keep", "1",
                     "--baseline", baseline, "--flamegraph", "page.html",
                     "sh", "-c", f"while [ -e {old.name} ]; do sleep 0.05; done")
        self.assertEqual([path.exists() for path in (baseline, busy, old)], [True, True, False])
        self.finish(writer)
