"""Input past each stated limit is refused, or read with a warning. bench/ times it.

test-tag: plain
"""

import struct

import perfgen
from reading import Reading
from support import SOURCE

MESSAGES = {
    "depth": "damaged at offset",
    "name": "limit of 4095 bytes",
    "section": "limit of 32 MiB",
    "window": "limit of 128 MiB",
    "outer-window": "limit of 128 MiB",
}
WARNINGS = {
    "processes": "not followed to their exit, past the limit of 262144 processes and threads",
    "events": "events are left out, with their samples, past the limit of 16384 events",
    "ids": f"{1 + 263 * 8000 - (1 << 21)} event ids are left out, with their samples, past the limit of 2097152 event ids",
    "maps": "past the limit of 262144 mappings in one process",
    "files": "past the limit of 65536 mapped files",
}


class Limits(Reading):
    def test_each_excess_is_named(self):
        for name, contents in perfgen.excesses().items():
            with self.subTest(name):
                if name in WARNINGS:
                    self.assertIn(WARNINGS[name], self.read(contents).warnings)
                else:
                    self.assertIn(MESSAGES[name], self.refusal(contents))

    def with_one_event_too_many(self, last):
        r = perfgen.Recording(*(perfgen.Event(id=i + 1, sample_type=perfgen.USUAL | perfgen.IDENTIFIER)
                                for i in range(1 << 14)), last)
        r.sample(1, 100, [0x1000])
        r.sample(2, 100, [0x1000], event=1 << 14)
        return r.file()

    def test_an_event_past_the_limit_costs_only_its_samples(self):
        report = self.read(self.with_one_event_too_many(
            perfgen.Event(id=99999, sample_type=perfgen.USUAL | perfgen.IDENTIFIER | perfgen.RAW)))
        self.assertEqual(report.samples, 1)
        self.assertIn("1 events are left out", report.warnings)
        self.assertIn("no declared event, left out: 1", report.notes)

    def test_an_event_past_the_limit_with_another_sample_id_is_refused(self):
        self.assertIn("limit of 16384 events", self.refusal(self.with_one_event_too_many(
            perfgen.Event(id=99999, sample_type=perfgen.IP | perfgen.TIME | perfgen.IDENTIFIER))))

    def log_with(self, kind, fields):
        """A log's first two records, and one of ours in as many pieces as it takes."""
        log = (SOURCE / "tests/fuzz/corpus/logprofile/plain").read_bytes()
        second = struct.unpack_from("<H", log)[0]
        pieces = [log[:second + struct.unpack_from("<H", log, second)[0]]]
        payload = struct.pack("<4i", 1, 1, 0, 0) + fields
        for at in range(0, len(payload), 4096):
            part = payload[at:at + 4096]
            flags = (at + 4096 < len(payload)) | (at > 0) << 1
            padding = bytes(-len(part) % 8)
            pieces.append(struct.pack("<H2s12x4sHBB", 24 + len(part + padding), log[second + 2:second + 4],
                                      b"LPMC", len(part), kind, flags) + part + padding)
        return b"".join(pieces)

    def test_a_logs_limits(self):
        def sample(depth):
            return self.log_with(3, struct.pack("<QIII", 1, 1, 0, depth) + bytes(8 * depth + 4))

        def notice(size):
            return self.log_with(15, struct.pack("<I", size) + b"x" * (size - 1) + b"\0")

        self.assertIn("no declared event, left out: 1", self.read(sample(1 << 16)).notes)
        self.assertIn("xxxx", self.read(notice(1 << 20)).notes)
        for log in sample((1 << 16) + 1), notice((1 << 20) + 1), notice(17 << 20):
            self.assertIn("damaged at offset", self.refusal(log))

    def test_the_largest_window_and_name_are_read(self):
        r = perfgen.story()
        r.map(200, 1, 0x1000, 0x1000, "/" * 4095)
        self.assertEqual(self.read(r.file(packs=81, window_log=27)).samples, 12)
