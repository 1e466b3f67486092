"""Ranges of time, and the times that reports state."""

import re

from scripted import MS, OFF_CPU, TIMES, ReportCase, begun


class Ranges(ReportCase):
    def test_a_wait_is_clipped(self):
        log = begun(name="off-cpu", period=0, flags=OFF_CPU)
        log.time += 1099 * MS
        log.samples(1, "nap", weight=1000 * MS)  # from 0.1 s to 1.1 s
        path = self.log(log)
        for span, ms in (("0.2:0.4", 200), ("1.09:", 10), (":0.15", 50), ("0.05:2", 1000),
                         (":0.1", 0), ("1.1:", 0)):
            self.assertEqual(self.folded(path, "--time", span)["app;nap"], ms * 1000, span)


class Unfinished(ReportCase):
    def test_wall_time_runs_to_the_last_record(self):
        log = begun()
        log.samples(1000, "work")
        log.record(TIMES, 1000 * MS, 990 * MS)
        log.samples(481, "work")
        path = log.write_cut(self.dir / "log")
        content = path.read_bytes()
        # Into the last sample, and so before the end that the writer adds.
        path.write_bytes(content[:content.rindex(b"\x28\x00\x10\xee") + 8])
        self.assertIn("wall time 1.480 s, CPU time 0.990 s in the 1.000 s up to its last reading",
                      self.pmcstat("-R", path, "--folded", "-").stderr)


class Frames(ReportCase):
    def test_each_states_its_own_times(self):
        for command in ("sleep", "2.5"), ("timeout", "2.5", "sh", "-c", "while :; do :; done"):
            text = self.pmcstat("-T", "-d", "-P", "cpu-clock", "-w", 0.4, *command, status=None).stdout
            frames = re.findall(r"wall time ([\d.]+) (m?s), CPU time (.*)", text)
            self.assertEqual(len(frames), text.count("\n---\n"))
            self.assertGreater(len(frames), 1)
            for wall, unit, _ in frames[:-1]:
                self.assertGreaterEqual(float(wall) / (1000 if unit == "ms" else 1), 0.4)
            for *_, cpu in frames:
                self.assertRegex(cpu, r"^not recorded$|^[\d.]+ m?s in the (?!0\.000)[\d.]+ m?s up to")
