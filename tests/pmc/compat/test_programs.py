"""Users' programs, built against the headers and run: FreeBSD's, and the examples."""
# test-tag: plain

import re

from support import BUILD, SOURCE, Case, need

LANGUAGES = {"c": ("gcc", "-std=gnu99"), "c++": ("g++", "-std=c++11")}

FIVE_LINES = """#include <libpmc/region.h>
int main(void) { struct pmc_regions *r = pmc_regions_create("task-clock,page-faults");
    pmc_region_begin(r, "work");
    pmc_region_end(r, "work");
    return pmc_regions_print(r, stdout); }
"""


class Programs(Case):
    def build(self, source, language):
        compiler, standard = LANGUAGES[language]
        need(compiler)
        self.command(compiler, standard, "-Wall", "-Wextra", "-Wshadow", "-pedantic", "-Werror",
                     "-I", SOURCE / "include", "-x", language, source, "-x", "none",
                     BUILD / "lib/libpmc.a", "-pthread", "-lm", "-o", "program")
        return self.dir / "program"

    def test_a_freebsd_program_builds_unchanged(self):
        for language in LANGUAGES:
            program = self.build(SOURCE / "tests/pmc/compat/freebsd_program.c", language)
            for user in (False, True):
                lines = self.command(program, user=user).stdout.splitlines()
                found = dict(line.split() for line in lines)
                self.assertEqual([found[key] for key in ("class", "row", "event")],
                                 ["SOFT", "SOFT0", "CLOCK.HARD"])
                for key in ("five", "six", "group", "samples"):
                    self.assertIn(int(found[key]), range(1000, 1150), key)

    def test_pmcstat_reads_its_log(self):
        program = self.build(SOURCE / "tests/pmc/compat/freebsd_program.c", "c")
        self.command(program, "log")
        graph = self.pmcstat("-R", "log", "-G", "-").stdout
        self.assertRegex(graph, r"\A@ PAGE_FAULT.ALL \[1\d\d\d samples\]\n\n"
                                r"\S+%  \[10\d\d\] +work @ .*/program\n \S+%  \[10\d\d\] +main\n")

    def test_a_region_takes_five_lines(self):
        (self.dir / "five.c").write_text(FIVE_LINES)
        for language in LANGUAGES:
            table = self.command(self.build("five.c", language), user=True).stdout
            self.assertRegex(table, r"\Aregion +calls +wall/ms +task-clock/ms +page-faults(:u)?\n"
                                    r"work +1 +\d+\.\d{3} +\d+\.\d{3} +\d+\n")

    def test_count_region(self):
        example = BUILD / "examples/count_region"
        table = self.command(example, "page-faults", user=True).stdout
        faults = {name: int(count) for name, count in re.findall(r"^( *\w+) +1 .* (\d+)$", table, re.M)}
        self.assertEqual(list(faults), ["work", "  fill", "  sort"])
        self.assertGreater(faults["  fill"], 0)
        self.assertGreaterEqual(faults["work"], faults["  fill"] + faults["  sort"])
        self.assertIn("context-switches", self.command(example, user=True).stdout)
        self.assertIn("page-faults", self.command(example, "page-fautls", status=1).stderr)

    def test_read_log(self):
        example = BUILD / "examples/read_log"
        golden = (SOURCE / "tests/pmc/log/format1.pmclog").read_bytes()
        (self.dir / "whole").write_bytes(golden)
        (self.dir / "cut").write_bytes(golden[:-3])
        (self.dir / "text").write_text("This is not a log at all.\n")
        whole = self.command(example, "whole")
        self.assertRegex(whole.stdout, r"\A( +\d+ .*\n)+ +\d+ lost\n\Z")
        self.assertEqual(whole.stderr, "")
        cut = self.command(example, "cut")
        self.assertEqual(cut.stdout, whole.stdout)
        self.assertIn("middle of a record", cut.stderr)
        self.assertNotEqual(self.command(example, "text", status=1).stderr, "")
