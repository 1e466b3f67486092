"""Input past each stated limit is refused. bench/ times the refusals.

test-tag: plain
"""

import perfgen
from reading import Reading

MESSAGES = {
    "processes": "262144 processes and threads",
    "maps": "16384 mappings in one process",
    "all-maps": "1048576 mappings at once",
    "files": "65536",
    "events": "16384 events",
    "ids": "2097152 event ids",
    "depth": "damaged at offset",
    "name": "limit of 4095 bytes",
    "section": "limit of 32 MiB",
    "window": "limit of 128 MiB",
    "outer-window": "limit of 128 MiB",
}


class Limits(Reading):
    def test_each_excess_is_named(self):
        for name, contents in perfgen.excesses().items():
            with self.subTest(name):
                self.assertIn(MESSAGES[name], self.refusal(contents))

    def test_the_largest_window_and_name_are_read(self):
        r = perfgen.story()
        r.map(200, 1, 0x1000, 0x1000, "/" * 4095)
        self.assertEqual(self.read(r.file(packs=81, window_log=27)).samples, 12)
