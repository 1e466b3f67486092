"""What is set for the runtimes, when, and which files are removed afterwards."""

import os
from pathlib import Path

from runtimes import RuntimeCase, every

NAMES = ("PYTHON", "NODE_OPTIONS", "JAVA_TOOL_OPTIONS", "DOTNET_PerfMap")
CLEAN = {name: value for name, value in os.environ.items() if not name.startswith(NAMES)}
PID = "console.log(process.pid)"


def settings(done):
    return dict(line.split("=", 1) for line in done.stdout.splitlines() if line.startswith(NAMES))


class Settings(RuntimeCase):
    def test_only_recording_sets_anything(self):
        done = self.record("env", env=CLEAN)
        self.assertEqual(len(settings(done)), 5)
        self.assertNotIn("recording sets", done.stderr)
        sample = ["-P", "cpu-clock", "-O", "log", "env"]
        self.assertEqual(settings(self.pmcstat("--runtime-support", *sample, env=CLEAN)), settings(done))
        for done in (self.record("--no-runtime-support", "env", env=CLEAN),
                     self.pmc("stat", "env", env=CLEAN), self.pmcstat(*sample, env=CLEAN)):
            self.assertEqual(settings(done), {})

    def test_the_user_s_choices_are_kept(self):
        own = {"PYTHONPERFSUPPORT": "0", "NODE_OPTIONS": "--perf-basic-prof",
               "JAVA_TOOL_OPTIONS": "-XX:-DumpPerfMapAtExit", "DOTNET_PerfMapEnabled": "3"}
        self.assertEqual(settings(self.record("env", env=CLEAN | own)), own)

    def test_the_user_s_other_options_come_last(self):
        own = {"NODE_OPTIONS": '--title="a b"', "JAVA_TOOL_OPTIONS": "-XX:-PreserveFramePointer"}
        got = settings(self.record("env", env=CLEAN | own))
        for name, value in own.items():
            self.assertRegex(got[name], f"^-.* {value}$")


class Files(RuntimeCase):
    def left_by(self, *command, **options):
        """The kinds of file that the process which prints its pid has left."""
        began = self.dir / "began"
        began.touch()
        pid = int(self.record(*command, env=CLEAN | options).stdout)
        # An older map is that of an earlier process with the same pid.
        files = [path for path in (*self.dir.rglob(f"*-{pid}[.-]*"), *Path("/tmp").glob(f"perf-{pid}.map"))
                 if path.stat().st_mtime_ns >= began.stat().st_mtime_ns]
        for path in files:
            path.unlink()
        return {path.name.split("-")[0] for path in files}

    def test_ours_are_removed(self):
        self.assertEqual(self.left_by("sh", "-c", 'mkdir in; cd in; "$0" -e "$1"; :',
                                      every("node")[0], PID), set())

    def test_those_that_the_user_asked_for_stay(self):
        node = every("node")[0]
        self.assertIn("perf", self.left_by(node, "--perf-basic-prof", "-e", PID))
        self.assertIn("jit", self.left_by(node, "-e", PID, NODE_OPTIONS="--perf-prof"))
        for option, kinds in {"--prof": {"isolate"}, "--perf-basic-prof": {"perf"}, "--jitless": set()}.items():
            self.assertEqual(self.left_by("sh", "-c", f"'{node}' {option} -e '{PID}'; :"), kinds)

    def test_another_process_s_file_stays(self):
        other = self.start("cat")
        listing = Path(f"/tmp/perf-{other.pid}.map")
        listing.write_text("")
        self.addCleanup(listing.unlink)
        self.left_by(every("node")[0], "-e", PID)
        self.assertTrue(listing.exists())
