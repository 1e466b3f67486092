"""Ranges of time, and the times that reports state."""

from scripted import MS, OFF_CPU, ReportCase, begun


class Ranges(ReportCase):
    def test_a_wait_is_clipped(self):
        log = begun(name="off-cpu", period=0, flags=OFF_CPU)
        log.time += 1099 * MS
        log.samples(1, "nap", weight=1000 * MS)  # from 0.1 s to 1.1 s
        path = self.log(log)
        for span, ms in (("0.2:0.4", 200), ("1.09:", 10), (":0.15", 50), ("0.05:2", 1000),
                         (":0.1", 0), ("1.1:", 0)):
            self.assertEqual(self.folded(path, "--time", span)["app;nap"], ms * 1000, span)
