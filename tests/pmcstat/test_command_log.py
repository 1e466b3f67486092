"""What FreeBSD's tools are told about a recorded command."""

import os
import struct

from support import Case, workload

PMCATTACH, THR_CREATE = 6, 18


def records(log):
    """The type and body of each of FreeBSD's records."""
    at = 0
    while at < len(log):
        length, kind = struct.unpack_from("<HB", log, at)
        yield kind, log[at + 16:at + length]
        at += length


class CommandLog(Case):
    def test_it_has_the_programs_path_and_main_thread(self):
        spin = workload("spin")
        self.pmcstat("-P", "cpu-clock", "-O", "run.pmc", spin, 20)
        found = list(records((self.dir / "run.pmc").read_bytes()))
        attach, = (body for kind, body in found if kind == PMCATTACH)
        pid = struct.unpack_from("<i", attach, 4)[0]
        self.assertEqual(attach[8:].rstrip(b"\0"), os.fsencode(os.path.realpath(spin)))
        self.assertIn((pid, pid, b"spin"),
                      [(*struct.unpack_from("<ii", body), body[16:36].rstrip(b"\0"))
                       for kind, body in found if kind == THR_CREATE])
