"""Each mistake, and each habit from perf, gets one line that says what to type."""

import re
import shlex

from support import SOURCE, Case

# Each has status 64. RUN stands for a command, which must not be run.
REFUSED = {
    "recrod RUN": "did you mean pmc record?",
    "script": "use pmc samples",
    "./app": "use pmc stat ./app or pmc record ./app",
    "-e cycles RUN": "a subcommand comes before -e",
    "qqqqqq": "pmc --help lists them",
    "record --of-cpu RUN": "did you mean --off-cpu?",
    "record --rotate=1 RUN": "--rotate; did you mean --rotate-time or --rotate-size or --rotate-keep?",
    "record -z RUN": "pmc record has no -z; recordings are compressed already",
    "record --call-graph lbr RUN": "takes fp, dwarf or no",
    "record -F max RUN": "perf_event_max_sample_rate",
    "record -F 99 -c 1000 RUN": "-F and -c cannot be used together",
    "record --snapshot RUN": "--snapshot needs --trace",
    "record --rotate-keep 2 RUN": "needs --rotate-time",
    "record --filter x -e cpu-clock RUN": "put it after -e",
    "stat -json RUN": "did you mean --json?",
    "stat -t 1 RUN": "give the thread's process to -p",
    "stat -d RUN": "name more events with -e",
    "stat '-x;' RUN": "use -x, or --json",
    "stat -I 0.5 RUN": "takes whole milliseconds",
    "stat -r 2 -I 100 RUN": "-I cannot be used with -r",
    "stat -a -p 1 RUN": "-p is for processes",
    "stat-system -p 1 RUN": "use pmc stat",
    "stat --json -x, RUN": "--json and -x cannot be used together",
    "stat -e '' RUN": "pmc list lists the events",
    "export": "name a format",
    "export -f pprov": "did you mean pprof?",
    "export -f folded --symfs /": "use --root DIR",
    "doctor verify": "use --verify",
    "list a b": '"b" is one argument too many',
}


class Mistakes(Case):
    def test_refusals(self):
        for line, advice in REFUSED.items():
            with self.subTest(line):
                done = self.pmc(*shlex.split(line.replace("RUN", "touch ran")), status=64)
                self.assertRegex(done.stderr, f"^pmc: ERROR: .*{re.escape(advice)}.*\n$")
        self.assertEqual(list(self.dir.iterdir()), [])

    def test_nothing_to_measure(self):
        self.assertIn("usage: pmc stat ", self.pmc("stat", status=64).stderr)

    def test_a_recording_that_is_named_twice(self):
        self.pmc("record", "-q", "-o", "one", "true")
        self.assertIn('"./one" is given more than once', self.pmc("report", "one", "./one").stderr)
        self.assertNotIn("more than once", self.pmc("report", "one").stderr)

    def test_each_tool_gives_remedies_in_its_own_words(self):
        for event, for_pmc, for_pmcstat in (
                ("page-fualts", "did you mean page-faults", "did you mean page-faults"),
                ("qqqqqqqq", "; pmc list shows the events", "; pmcstat -L lists the events"),
                ("intel_pt", "pmc record --trace", "pmcstat --trace"),
                ("duration_time", "pmc stat gives", "pmcstat --summary gives")):
            self.assertIn(for_pmc, self.pmc("stat", "-e", event, "true", status=71).stderr)
            self.assertIn(for_pmcstat, self.pmcstat("-p", event, "true", status=71).stderr)

    def test_no_text_that_pmc_can_print_names_pmcstat(self):
        sources = [path for folder in ("lib", "tools/common", "tools/pmc")
                   for path in (SOURCE / folder).rglob("*.[ch]")]
        self.assertEqual([path.name for path in sources
                          if re.search(r'"[^"\n]*\bpmcstat\b[^"\n]*"', path.read_text())], [])
