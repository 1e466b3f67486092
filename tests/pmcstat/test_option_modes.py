"""Every option in every mode: it takes effect, is refused, or gets a warning."""

import re
import shlex

from counts import CountingCase
from test_manual import OPTIONS

ARGUMENTS = {
    **dict.fromkeys(["-p", "-P", "-s", "-S", "-u", "--event"], "cs"),
    **dict.fromkeys(["-l", "-w", "-n", "-z", "-i", "--counters", "--delay", "--frequency", "--repeat",
                     "--rotate-keep", "--rotate-time", "--threshold", "--warmup"], "3"),
    **dict.fromkeys(["--rotate-size", "--trace-size"], "1M"),
    "-c": "0", "-D": ".", "-f": "skiplink=1", "-t": "^no such process$", "--time": "1:2", "--unwind": "fp",
}
# These choose the mode, so a row of MODES stands for each.
SELECTORS = {"-L", "-u", "--import-events", "--doctor", "-h", "--help", "--version"}

EVENTS = "-p -P -s -S --trace --topdown "
COUNTS = "--summary --json --csv --prometheus --counters "
REPORTS = "--autofdo --bolt -G -F -g -T -m -a --folded --flamegraph --pprof --firefox --perfetto --speedscope --perf --perf-map "
PROFILE = "-i -k -r --process --thread --event --time --interpreter-frames "
LIVE = "-q -v -b -l --delay --paused --cgroup --filter "
PROCESS = "-t -d "
SAMPLES = "-N -n --frequency --unwind --off-cpu --runtime-support "
READ = "-q -v -o -R -M --packets " + REPORTS
REPEAT = "-q -v -b -o -d -p -s --summary --json --csv --counters --delay --cgroup --warmup --filter "

# A command line, where @ stands for the option, and the options that take effect in it. Each run
# fails just after its options are checked, since the folder "no" does not exist.
MODES = {
    "@ no/command": LIVE + PROCESS + EVENTS + COUNTS + REPORTS
    + "-o -w -E -W -O --off-cpu --per-thread --repeat",
    "@ -p cs no/command": LIVE + PROCESS + COUNTS + "-p -s -o -w -C -E -W --topdown --per-thread --repeat",
    "@ -s cs no/command": LIVE + COUNTS + "-p -s -o -w -c -C --topdown --repeat",
    "@ -P cs no/command": LIVE + PROCESS + SAMPLES + REPORTS + "-P -S --trace -o -O",
    "@ -O no/log --rotate-size 1M -S cs no/command": LIVE + EVENTS + SAMPLES + REPORTS
    + "-c --rotate-time --rotate-keep",
    "@ -O no/log --trace auto no/command": LIVE + PROCESS + EVENTS + REPORTS
    + "--packets --trace-size --snapshot --rotate-time --rotate-size",
    "--folded no/file @ -P cs no/command": LIVE + PROCESS + EVENTS + SAMPLES + REPORTS + PROFILE
    + "-o -O -A -I --lines --inline",
    "@ --repeat 2 no/command": REPEAT,
    "@ --compare no/a no/b": REPEAT + "--repeat --threshold --compare",
    "@ -R no/log": READ,
    "--packets @ -R no/log": READ.replace("-T ", ""),
    "-g @ -R no/log": READ + PROFILE + "-c -z -e -D",
    "-m no/file @ -R no/log": READ + PROFILE + "-c --inline",
    "--pprof no/file @ -R no/log": READ + PROFILE + "-c --inline --lines",
    "--flamegraph no/file @ -R no/log": READ + PROFILE + "-c -A -I --inline --lines --baseline",
    "-T @ -R no/log": READ.replace("--packets ", "") + PROFILE + "-c -z -A -I -f -w --inline --lines",
    "@ -L -o no/file": "-q",
    "@ -u cs -o no/file": "-q",
    "@ --import-events no -o no/file": "-q",
    "@ --doctor -o no/file": "-q --json --verify",
}

# A command line, and the warning that it gets while it still runs.
WARNINGS = {
    "-F 99 true": 'callgrind file, here "99".* use --frequency 99',
    "--flamegraph x.json true": 'writes HTML to "x.json".* --folded or --pprof',
    "--flamegraph x.png true": "use --flamegraph FILE.svg",
    "--folded x.svg true": "for a picture, use --flamegraph",
    "-o x.json true": "use --json",
    "-l 5 -l 6 true": "-l has no effect where a later -l",
    "-n 5 --frequency 99 -P faults -O log true": "-n has no effect where a later --frequency",
    "-P faults -n 5 -p faults -O log true": "-n has no effect here",
    "-p faults -E -P faults -O log true": "-E has no effect here",
    "-N --unwind fp -O log true": "--unwind has no effect after -N",
    "-d -d true": "-d has no effect",
    "-C --summary -w 1 -p faults true": "-C has no effect",
    "--prometheus - -w 1 true": "-w has no effect",
    "--prometheus metrics -o out true": "-o has no effect",
    "-u faults true": '"true" has no effect with -u',
}
SILENT = ["--flamegraph x.SVG true", "--json -o x.json true", "--flamegraph - -o x.html true",
          "-C -p faults -C -P faults -O log true", "-n 5 -P faults -n 6 -P faults -O log true",
          "-C --json -w 1 -p faults true"]
DURATIONS = {"-l": "{}", "-w": "{}", "--delay": "{}", "--rotate-time": "{}", "--time": "{}:2d"}


class Options(CountingCase):
    def outcome(self, mode, option):
        words = [option] + [ARGUMENTS.get(option, "no/other")] * OPTIONS[option]
        before, after = map(shlex.split, mode.split("@"))
        done = self.pmcstat(*before, *words, *after, status=None)
        self.assertGreater(done.returncode, 0)
        if re.search(f"WARNING: {option} has no effect", done.stderr):
            return "warned"
        return "refused" if done.returncode == 64 else "taken"

    def test_every_option_in_every_mode(self):
        for mode, effective in MODES.items():
            # What the mode holds already is taken or refused as a repeat.
            tried = set(OPTIONS) - SELECTORS - set(mode.split())
            with self.subTest(mode):
                taken = {option for option in tried if self.outcome(mode, option) == "taken"}
                wanted = set(effective.split()) & tried
                # --filter needs an event to be named after it.
                if not re.search(r"@.* (-[pPsS]|--trace) ", mode):
                    wanted.discard("--filter")
                self.assertEqual(taken, wanted)

    def test_every_option_but_U_takes_effect_in_some_mode(self):
        self.assertEqual(set(OPTIONS) - SELECTORS - set(" ".join(MODES.values()).split()), {"-U"})

    def test_what_1_0_accepted_is_not_refused(self):
        for mode, options in (("@ -p cs no/command", "-i -z -A -I -k -r"), ("@ -P cs no/command", "-U -w"),
                              ("@ -R no/log", "-b -w -c --time --lines"), ("@ -L -o no/file", "--json -R -G")):
            for option in options.split():
                self.assertEqual(self.outcome(mode, option), "warned", f"{option} in {mode}")

    def test_likely_mistakes_get_a_warning_which_q_silences(self):
        for line, message in WARNINGS.items():
            with self.subTest(line):
                self.assertRegex(self.pmcstat(*line.split()).stderr, f"WARNING: .*{message}")
                self.assertNotIn("WARNING", self.pmcstat("-q", *line.split()).stderr)
        self.assertIn("use -t 1234", self.pmcstat("-p", "1234", status=64).stderr)
        for line in SILENT:
            self.assertNotRegex(self.pmcstat(*line.split()).stderr, "WARNING: -", line)

    def test_durations_are_spelt_alike(self):
        for option, shape in DURATIONS.items():
            for text, good in (("1.5", True), (".5s", True), ("500ms", True), ("2m", True), ("1H", True),
                               ("1d", True), ("-1", False), ("1x", False), ("ms", False), ("1e99", False)):
                done = self.pmcstat(option, shape.format(text), "--version", status=None)
                self.assertEqual(done.returncode, 0 if good else 64, f"{option} {text}")

    def test_time_ranges_compare_across_units(self):
        for text, status in (("500ms:2s", 0), ("1100ms:1.1", 64), ("1099ms:1.1", 0), ("1m:59", 64),
                             (":1m", 0), ("1h:", 0), (":0", 64), ("5", 64), ("1:2:3", 64)):
            self.pmcstat("--time", text, "--version", status=status)
