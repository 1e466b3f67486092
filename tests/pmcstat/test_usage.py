"""Command lines that pmcstat refuses, and what it says."""

import shlex

from counts import CountingCase
from support.processes import read_terminal

# Each has status 64. RUN stands for a command, which must not be run.
REFUSED = {
    "": "nothing to measure",
    "-Z": "unknown option -Z",
    "--nonsense RUN": "unknown or ambiguous option --nonsense",
    "-p": "-p needs an argument",
    "--json=1 RUN": "--json takes no argument",
    "-p '{cs,faults' RUN": "Bad group spec",
    "-b -p '{cs,{faults,cs}}' RUN": "Bad group spec",
    "-p '' RUN": "name is empty",
    "-p 'cs faults' RUN": "put commas between events",
    "-e cycles RUN": "to name an event, use -p",
    "-l 0 -p cs RUN": 'illegal value "0" for -l',
    "-w -1 -p cs RUN": "illegal value .* for -w",
    "-w nan -p cs RUN": "illegal value .* for -w",
    "-l 1e99 -p cs RUN": "illegal value .* for -l",
    "-n 0 -P cs RUN": "illegal value .* for -n",
    "-z 1x -R log -G -": "illegal value .* for -z",
    "-c 1-0 -s cs RUN": "illegal value .* for -c",
    "-c 1023 -s cs RUN": "CPU 1023 is offline",
    "--counters 0 RUN": "illegal value .* for --counters",
    "--unwind lbr -P cs RUN": "auto, fp or dwarf",
    "-O a -O b -P cs RUN": "-O may be given only once",
    "-O a -R b": "-O is for a live run",
    "-R log RUN": "-R cannot be used with a command",
    "-R log -t 1": "-t is for a live run",
    "-R log -p cs": "-p is for a live run",
    "-T -l 1 -S cs": "-T cannot be used with -l",
    "-p cs": "-p needs a command",
    "-t 1 -s cs": "-t needs a process event",
    "-d -p cs -s cs RUN": "-d does not apply to -s",
    "-c 0 -p cs RUN": "-c needs a system event",
    "-C -P cs RUN": "-C needs a counting event",
    "-E -P cs RUN": "-E needs a counting event",
    "-n 5 -p cs RUN": "-n needs a sampling event",
    "-G - -p cs RUN": "-G needs a sampling event",
    "-O log -p cs RUN": "-O needs something to log",
    "-D . -R log": "-D needs -g",
    "-M map -P cs RUN": "-M needs -g or -R",
    "-f threshold=1 -R log -T": "-f must come after",
    "-p cs -P cs RUN": "needs a log; add -O",
    "--json --csv RUN": "cannot be used together",
    "--delay 1 --paused RUN": "cannot be used together",
    "-p cs --filter 'a==1' RUN": "none follows it",
    "--compare true": "two or more commands",
    "--compare true ' '": "is empty",
    "--compare --repeat 1 true true": "at least 2",
    "--repeat 3 -P cs RUN": "-P cannot be used with --repeat",
    "--repeat 3 --threshold 5 RUN": "--threshold needs --compare",
    "--compare --threshold cycles=5 -p cs true true": "is not counted",
    "--compare true true --threshold 2": "options first",
    "-r 5 RUN": "use --repeat",
    "--warmup 1 RUN": "needs --repeat or --compare",
    "--cgroup / -t 1": "cannot be used with --cgroup",
    "--rotate-time 1 -P cs RUN": r"needs a log \(-O\)",
    "--rotate-keep 1 -O log -P cs RUN": "needs --rotate-time or --rotate-size",
    "--rotate-size 1T -O log -P cs RUN": "a size such as",
    "--rotate-time 1 -O - RUN": "only files can be rotated",
    "--rotate-size 1M -O . RUN": "only files can be rotated",
    "-O - -o - -P cs RUN": "cannot share",
    "-O log -G ./log -P cs RUN": "same file",
    "-R log -o ./log": "same file",
    "--prometheus log -o log RUN": "same file",
}


class Usage(CountingCase):
    def test_refusals(self):
        (self.dir / "log").write_text("older")
        for line, message in REFUSED.items():
            with self.subTest(line):
                self.refused(64, message, *shlex.split(line.replace("RUN", "touch ran")))
        self.assertEqual([path.name for path in self.dir.iterdir()], ["log"])
        self.assertEqual((self.dir / "log").read_text(), "older")

    def test_usage_follows_an_unknown_option(self):
        self.assertIn("\nusage: pmcstat ", self.pmcstat("-Z", status=64).stderr)

    def test_version(self):
        self.assertRegex(self.pmcstat("--version").stdout, r"^pmcstat \(libpmc\) \d+\.\d+\.\d+\n$")

    def test_options_stop_at_the_command(self):
        self.assertEqual(self.pmcstat("-p", "faults", "echo", "--json", "-Z").stdout, "--json -Z\n")
        self.refused(127, 'cannot run "-p"', "--", "-p")

    def test_a_toggle_after_the_last_event_is_pointed_out(self):
        self.assertIn("-d has no effect", self.pmcstat("-p", "faults", "-d", "true").stderr)
        self.assertNotIn("WARNING", self.pmcstat("-q", "-p", "faults", "-d", "true").stderr)

    def test_an_unknown_event_suggests_the_nearest(self):
        self.refused(71, "page-faults", "-p", "page-falts", "true")

    def test_braces_that_the_shell_took_are_noticed(self):
        self.refused(127, "is an event, not a command; .* in quotes", "-p", "cs", "page-faults", "true")

    def test_messages_are_inert(self):
        self.assertNotIn("\x1b", self.refused(71, "", "-p", "\x1b[2Jx", "true").stderr)

    def test_colour_needs_a_terminal_and_no_NO_COLOR(self):
        self.assertIn("\x1b[", read_terminal(self.terminal("-Z")[1]))
        self.assertNotIn("\x1b", read_terminal(self.terminal("-Z", NO_COLOR="1")[1]))
        self.assertNotIn("\x1b", read_terminal(self.terminal("-Z", TERM="dumb")[1]))
