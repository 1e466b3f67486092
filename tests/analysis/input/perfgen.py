"""Writes perf.data in the forms that this machine's perf cannot.

usage: perfgen.py seeds|excesses FOLDER

The seeds are those of tests/fuzz/corpus/perfdata. Each of the excesses is past
one of the stated limits.
"""

import struct
import sys
from dataclasses import dataclass
from pathlib import Path

(IP, TID, TIME, ADDR, READ, CALLCHAIN, ID, CPU, PERIOD, STREAM_ID, RAW, BRANCH_STACK, REGS_USER,
 STACK_USER, WEIGHT, DATA_SRC, IDENTIFIER) = (1 << bit for bit in range(17))
USUAL = IP | TID | TIME | CALLCHAIN | CPU | PERIOD
READ_TIMES, READ_ID, READ_GROUP, READ_LOST = 3, 4, 8, 16
KERNEL, USER, GUEST_KERNEL = 1, 2, 4
CONTEXT_KERNEL, CONTEXT_USER = 2**64 - 128, 2**64 - 512
TRACING_DATA, BUILD_ID, HOSTNAME, ARCH, NRCPUS, CMDLINE, EVENT_DESC, STAT = 1, 2, 3, 6, 7, 11, 12, 19
X86_64_REGISTERS = 0xFF0FFF
ATTR_SIZE = 128


@dataclass
class Event:
    name: str = "cpu-clock"
    id: int = 1
    type: int = 1
    config: int = 0
    period: int = 1
    sample_type: int = USUAL
    read_format: int = READ_ID
    branch_type: int = 0
    max_stack: int = 0
    sample_id_all: bool = True


def padded(text, to=8):
    text = text if isinstance(text, bytes) else text.encode()
    return text + bytes(to - len(text) % to)


def zstd_frame(data, window_log=17, block=1000, last=True):
    """Stored blocks. perf never ends its frame."""
    out = b"\x28\xb5\x2f\xfd\x00" + bytes([window_log - 10 << 3])
    for at in range(0, len(data), block):
        part = data[at:at + block]
        out += (len(part) << 3).to_bytes(3, "little") + part
    return out + (b"\x01\x00\x00" if last else b"")


class Recording:
    """`order' is struct's; `word' is the size of the producer's long."""

    def __init__(self, *events, order="<", word=8):
        self.events = events or (Event(),)
        self.order, self.word = order, word
        self.records = []
        self.features = {
            HOSTNAME: self.string("builder"),
            ARCH: self.string("x86_64" if word == 8 else "i686"),
            NRCPUS: self.pack("II", 4, 4),
            CMDLINE: self.pack("I", 2) + self.string("perf") + self.string("record"),
            EVENT_DESC: self.pack("II", len(self.events), ATTR_SIZE) + b"".join(
                self.attr(e) + self.pack("I", 1) + self.string(e.name) + self.pack("Q", e.id)
                for e in self.events),
        }

    def pack(self, layout, *values):
        return struct.pack(self.order + layout, *values)

    def words(self, *values):
        return self.pack(f"{len(values)}Q", *values)

    def string(self, text):
        return self.pack("I", len(padded(text))) + padded(text)

    def attr(self, e):
        flags = e.sample_id_all << (18 if self.order == "<" else 63 - 18)
        return self.pack("II5Q24xQQ20xH18x", e.type, ATTR_SIZE, e.config, e.period, e.sample_type,
                         e.read_format, flags, e.branch_type,
                         X86_64_REGISTERS if e.sample_type & REGS_USER else 0, e.max_stack)

    def record(self, kind, body=b"", misc=0):
        return self.pack("IHH", kind, misc, 8 + len(body)) + body

    def add(self, kind, body=b"", misc=0):
        self.records.append(self.record(kind, body, misc))

    def fields(self, event, *choices):
        return b"".join(data for bit, data in choices if event.sample_type & bit)

    def add_stamped(self, kind, body, time, pid=-1, tid=-1, cpu=0, misc=0):
        e = self.events[0]
        trailer = self.fields(e, (TID, self.pack("ii", pid, tid)), (TIME, self.words(time)),
                              (ID, self.words(e.id)), (STREAM_ID, self.words(e.id)),
                              (CPU, self.pack("iI", cpu, 0)), (IDENTIFIER, self.words(e.id)))
        self.add(kind, body + (trailer if e.sample_id_all else b""), misc)

    def name(self, time, pid, name, tid=None, exec=False):
        tid = tid or pid
        self.add_stamped(3, self.pack("ii", pid, tid) + padded(name), time, pid, tid, misc=exec << 13)

    def map(self, time, pid, start, length, path, offset=0, build_id=None):
        place = self.pack("ii3Q", pid, pid, start, length, offset)
        mode = KERNEL if pid == -1 else USER
        if build_id is None:
            self.add_stamped(1, place + padded(path), time, pid, pid, misc=mode)
        else:
            identity = self.pack("B3x20sII", len(build_id), build_id, 5, 2)
            self.add_stamped(10, place + identity + padded(path), time, pid, pid, misc=mode | 1 << 14)

    def data_map(self, time, pid, start, length, path):
        self.add_stamped(1, self.pack("ii3Q", pid, pid, start, length, 0) + padded(path), time, pid, pid,
                         misc=USER | 1 << 13)

    def fork(self, time, pid, parent, tid=None):
        self.add_stamped(7, self.pack("4iQ", pid, parent, tid or pid, parent, time), time)

    def exit(self, time, pid, tid=None):
        self.add_stamped(4, self.pack("4iQ", pid, 1, tid or pid, 1, time), time)

    def lost(self, time, count):
        self.add_stamped(2, self.words(self.events[0].id, count), time)

    def lost_samples(self, time, count):
        self.add_stamped(13, self.words(count), time)

    def throttle(self, time):
        self.add_stamped(5, self.words(time, 1, 1), time)
        self.add_stamped(6, self.words(time, 1, 1), time)

    def round(self):
        self.add(68)

    def readings(self, e, values):
        times = self.words(9, 9) if e.read_format & READ_TIMES else b""
        lost = self.words(0) if e.read_format & READ_LOST else b""
        if not e.read_format & READ_GROUP:
            return self.words(*values) + times + self.words(e.id) + lost
        return self.words(len(values)) + times + b"".join(
            self.words(value, member.id) + lost for value, member in zip(values, self.events))

    def sample(self, time, pid, user=(), kernel=(), tid=None, cpu=0, event=0, period=1, values=(),
               stack=b"", mode=None, id=None, ip=None, raw=bytes(12), address=0xADD, latency=7,
               source=8, branches=((0, 1, 2), (3, 4, 5))):
        """Chains are innermost first. A precise sample's `ip' is not their first word."""
        e = self.events[event]
        id = self.words(id or e.id)
        chain = [*([CONTEXT_KERNEL, *kernel] if kernel else []), *([CONTEXT_USER, *user] if user else [])]
        registers = [0] * 20
        registers[6:9] = 0x7000, 0x7000, user[0] if user else 0
        self.add(9, self.fields(
            e, (IDENTIFIER, id), (IP, self.words(ip or chain[1])), (TID, self.pack("ii", pid, tid or pid)),
            (TIME, self.words(time)), (ADDR, self.words(address)), (ID, id), (STREAM_ID, id),
            (CPU, self.pack("iI", cpu, 0)), (PERIOD, self.words(period)),
            (READ, self.readings(e, values)), (CALLCHAIN, self.words(len(chain), *chain)),
            (RAW, self.pack("I", len(raw)) + raw),
            (BRANCH_STACK, self.words(len(branches), *(word for branch in branches for word in branch))),
            (REGS_USER, self.words(2, *registers)),
            (STACK_USER, self.words(len(stack)) + (stack + self.words(len(stack)) if stack else b"")),
            (WEIGHT, self.words(latency)), (DATA_SRC, self.words(source)),
        ), mode or (KERNEL if kernel else USER))

    def tracing_data(self, group, *formats):
        def sized(text):
            return self.words(len(text)) + text

        return (b"\x17\x08\x44tracing0.6\0" + self.pack("?BI", self.order == ">", self.word, 4096)
                + b"header_page\0" + sized(b"page") + b"header_event\0" + sized(b"event")
                + self.pack("II", 0, 1) + group + b"\0" + self.pack("I", len(formats))
                + b"".join(map(sized, formats)))

    def trace(self, data, offset=0, cpu=0):
        if offset == 0:
            self.add(70, self.pack("II", 1, 0) + self.words(self.events[0].type, *[0] * 16))
        self.records.append(
            self.record(71, self.pack("3QIiiI", len(data), offset, 0, cpu, -1, cpu, 0)) + data)

    def body(self, packs=None, window_log=17):
        """`packs' is the type of compressed record, 81 or 83."""
        data = b"".join(self.records)
        if not packs:
            return data
        stream = zstd_frame(data, window_log, last=False)
        parts = [stream[at:at + 700] for at in range(0, len(stream), 700)]
        if packs == 83:
            parts = [self.words(len(part)) + part + bytes(-len(part) % 8) for part in parts]
        return b"".join(self.record(packs, part) for part in parts)

    def magic(self):
        return b"PERFILE2" if self.order == "<" else b"2ELIFREP"

    def pipe(self, **options):
        attrs = [self.record(64, self.attr(e) + self.words(e.id)) for e in self.events]
        features = [self.record(80, self.words(bit) + data) for bit, data in self.features.items()]
        return b"".join([self.magic(), self.words(16), *attrs, *features, self.body(**options)])

    def file(self, killed=False, **options):
        body, features = self.body(**options), sorted(self.features.items())
        ids = self.words(*(e.id for e in self.events))
        attrs = b"".join(self.attr(e) + self.words(104 + 8 * i, 8) for i, e in enumerate(self.events))
        start = 104 + len(ids) + len(attrs)
        bits = sum(1 << bit for bit in self.features)
        bitmap = (self.words(bits, 0, 0, 0) if self.word == 8 else self.pack("I28x", bits))
        out = (self.magic() + self.words(104, ATTR_SIZE + 16, 104 + len(ids), len(attrs), start,
                                         0 if killed else len(body), 0, 0)
               + bitmap + ids + attrs + body)
        if killed:
            return out
        at = len(out) + 16 * len(features)
        for _, data in features:
            out += self.words(at, len(data))
            at += len(data)
        return out + b"".join(data for _, data in features)


def story(*events, **options):
    """A little of everything, with 12 samples of the first event."""
    r = Recording(*events, **options)
    r.map(0, -1, 0xFFFF_FFFF_8100_0000, 1 << 24, "[kernel.kallsyms]_text", 0xFFFF_FFFF_8100_0000, b"k" * 20)
    r.name(10, 100, "first", exec=True)
    r.map(11, 100, 0x400000, 0x1000, "/absent/first", build_id=b"f" * 20)
    r.fork(12, 101, 100)
    r.fork(13, 100, 100, tid=102)
    r.name(14, 100, "worker", tid=102)
    for i in range(12):
        r.sample(100 + i, 100 + i % 2, [0x400010 + i % 3, 0x400100],
                 [0xFFFF_FFFF_8100_0040] if i % 4 == 0 else [], cpu=i % 2,
                 values=[i + 1] * len(r.events), stack=r.words(0, 0x400100, 0, 0))
        if i % 5 == 4:
            r.round()
    r.lost(120, 3)
    r.throttle(121)
    r.exit(130, 101)
    return r


ORDER_FORMAT = b"""name: order
ID: 77
format:
\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;

\tfield:short change;\toffset:2;\tsize:2;\tsigned:1;
\tfield:__data_loc char[] item;\toffset:4;\tsize:4;\tsigned:0;
\tfield:void * shelf;\toffset:8;\tsize:8;\tsigned:0;
\tfield:u16 sizes[2];\toffset:16;\tsize:4;\tsigned:0;
\tfield:u32 flags;\toffset:20;\tsize:4;\tsigned:0;

print fmt: "flags=%s", __print_flags(REC->flags, "|", { 1, "RUSH" }, { (1UL << 2), "GIFT" })
"""


def shop(item=b"tea", format=ORDER_FORMAT, piped=False, **options):
    """One sample of a tracepoint that no kernel has."""
    r = Recording(Event("shop:order", type=2, config=77, sample_type=USUAL | RAW), **options)
    data = r.tracing_data(b"shop", format)
    if piped:
        data += bytes(-len(data) % 8)
        r.records.append(r.record(66, r.pack("II", len(data), 0)) + data)
    else:
        r.features[TRACING_DATA] = data
    r.name(10, 100, "till")
    raw = r.pack("HhIQHHI", 77, -3, len(item) + 1 << 16 | 24, 0xF00D, 5, 600, 13) + item + b"\0"
    r.sample(20, 100, [0x400010], raw=raw + bytes(-(len(raw) + 4) % 8))
    return r.pipe() if piped else r.file()


def seeds():
    every_field = (1 << 17) - 1 & ~READ
    grouped = {"sample_type": USUAL | READ | ID, "read_format": READ_ID | READ_GROUP | READ_TIMES}
    listed = story()
    listed.features[BUILD_ID] = listed.record(
        0, listed.pack("i20sB3x", -1, b"s" * 20, 20) + padded("/absent/second"), USER | 1 << 15)
    traced = story(Event("intel_pt//", type=8))
    traced.trace(b"\x02\x82" * 8 + b"\x99\x01\x5d\x10\x00\x40\x00\x02\x23\x0a\x01" + bytes(5))
    return {
        "file": listed.file(),
        "pipe": story().pipe(),
        "killed": story().file(killed=True),
        "packed": story().file(packs=81),
        "packed-pipe": story().pipe(packs=83),
        "big-endian-32": story(order=">", word=4).file(),
        "every-field": story(Event(sample_type=every_field)).pipe(),
        "group": story(Event(**grouped), Event("page-faults", 2, config=2, **grouped)).file(),
        "tracepoint": shop(),
        "tracepoint-pipe": shop(piped=True, order=">"),
        "traced": traced.pipe(),
        "zstd": zstd_frame(story().pipe()),
    }


def excesses():
    def piped(add):
        r = Recording()
        add(r)
        return r.pipe()

    def repeated(r, count, offsets):
        """Copies of the last record, with a falling number at each offset."""
        record = bytearray(r.records[-1])
        for i in range(count + 1, 1, -1):
            for offset in offsets:
                struct.pack_into("<I", record, offset, i)
            r.records.append(bytes(record))

    def processes(r):
        r.fork(1, 1, 0)
        repeated(r, 1 << 18, (8, 16))

    def maps(r):
        r.map(1, 1, 0x1000, 0x1000, "/a")
        repeated(r, 1 << 18, (20,))

    def files(r):
        for i in range((1 << 16) + 1):
            r.map(1, 1, 0x1000, 0x1000, f"/{i}")

    def events(r):
        r.add(64, r.attr(Event()))
        repeated(r, 1 << 14, ())

    def ids(r):
        for first in range(0, (1 << 21) + 1, 8000):
            r.add(64, r.attr(Event()) + r.words(*range(first, first + 8000)))

    def depth(r):
        r.add(9, r.pack("QiiQiIQQ", 1, 1, 1, 1, 0, 0, 1, 1 << 40), USER)

    section = bytearray(Recording().file())
    struct.pack_into("<Q", section, 32, (ATTR_SIZE + 16) << 20)
    return {
        "processes": piped(processes),
        "maps": piped(maps),
        "files": piped(files),
        "events": piped(events),
        "ids": piped(ids),
        "depth": piped(depth),
        "name": piped(lambda r: r.map(1, 1, 0x1000, 0x1000, "/" * 4096)),
        "section": section,
        "window": story().file(packs=81, window_log=28),
        "outer-window": zstd_frame(story().pipe(), window_log=31),
    }


if __name__ == "__main__":
    for name, data in {"seeds": seeds, "excesses": excesses}[sys.argv[1]]().items():
        Path(sys.argv[2], name).write_bytes(data)
