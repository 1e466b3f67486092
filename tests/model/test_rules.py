"""The model's own rules, at the system call. Each test runs in a process under the model."""

import ctypes
import errno
import fcntl
import functools
import os
import struct
import sys
import time

from support import SOURCE, Case, model

HARDWARE, SOFTWARE, RAW, ATOM, IBS_OP = 0, 1, 4, 10, 11
CYCLES, INSTRUCTIONS, BRANCHES = 0, 1, 4
DISABLED, PINNED, USER_ONLY, NO_GUEST = 1, 4, 0x60, 1 << 20
SLOTS, RETIRING = 0x400, 0x8000
DISABLE = 0x2401


def on(machine, **knobs):
    def decorate(test):
        @functools.wraps(test)
        def run(self):
            if "PMU_MODEL_PMUS" in os.environ:
                return test(self)
            env = {**model.environment(machine, **knobs), "PYTHONPATH": str(SOURCE / "tests")}
            return self.command(sys.executable, "-B", "-m", "unittest",
                                f"model.test_rules.Rules.{test.__name__}", env=env)
        return run
    return decorate


def event(kind, config, group=-1, flags=USER_ONLY, precise=0, period=0, config1=0, cpu=-1):
    """A descriptor that reads as a count and both times, or a negated errno."""
    attr = struct.pack("IIQQQQQIIQ", kind, 64, config, period, 0, 3, flags | precise << 15, 0, 0,
                       config1)
    fd = ctypes.CDLL(None, use_errno=True).syscall(298, attr, 0, cpu, group, ctypes.c_long(0))
    return fd if fd >= 0 else -ctypes.get_errno()


def largest_group(kind, config, **options):
    leader = event(SOFTWARE, 9, flags=USER_ONLY | DISABLED)
    return next(n for n in range(20) if event(kind, config, leader, **options) < 0)


def measure(*fds):
    """For each event, over 20 ms: its share of the time, and its rate while it ran."""
    def read():
        return [struct.unpack("3Q", os.read(fd, 24)) for fd in fds]

    before, end = read(), time.thread_time() + 0.02
    while time.thread_time() < end:
        pass
    changes = ([b - a for a, b in zip(*pair)] for pair in zip(before, read()))
    return [(round(running / enabled, 2), round(value / max(running, 1), 1))
            for value, enabled, running in changes]


class Rules(Case):
    @on("sapphirerapids")
    def test_counter_masks_fixed_counters_and_shared_registers(self):
        self.assertEqual([largest_group(RAW, code) for code in (0xc4, 0xc0, 0x1d1, 0x4a4, 0x300)],
                         [8, 9, 4, 1, 1])
        leader = event(RAW, 0x12a, config1=1)
        self.assertGreater(event(RAW, 0x12a, leader, config1=2), 0)
        self.assertEqual(event(RAW, 0x12a, leader, config1=4), -errno.EINVAL)

    @on("sapphirerapids")
    def test_precise_levels_and_minimum_period(self):
        self.assertEqual([largest_group(RAW, 0xc4, precise=n, period=128) for n in (2, 3)], [8, 1])
        self.assertEqual(event(RAW, 0xc4, precise=3, period=127), -errno.EINVAL)
        self.assertEqual(event(RAW, 0xc4, precise=1), -errno.EINVAL)

    @on("sapphirerapids")
    def test_slots_leads_the_metrics(self):
        self.assertEqual(event(RAW, RETIRING), -errno.EINVAL)
        self.assertEqual(event(RAW, RETIRING, event(HARDWARE, CYCLES)), -errno.EINVAL)
        self.assertGreater(event(RAW, RETIRING, event(RAW, SLOTS)), 0)

    @on("zen3")
    def test_the_watchdog_starves_a_group_that_opens(self):
        leader = event(HARDWARE, BRANCHES)
        self.assertTrue(all(event(HARDWARE, BRANCHES, leader) > 0 for _ in range(5)))
        self.assertEqual(measure(leader), [(0, 0)])

    @on("skylake")
    def test_multiplexing_and_eviction(self):
        flexible = [event(HARDWARE, BRANCHES) for _ in range(8)]
        self.assertEqual(set(measure(*flexible)), {(0.5, 0.5)})
        pinned = [event(HARDWARE, BRANCHES, flags=USER_ONLY | PINNED) for _ in range(5)]
        self.assertEqual(os.read(pinned[4], 24), b"")
        self.assertEqual(measure(pinned[0], flexible[0]), [(1, 0.5), (0, 0)])
        for fd in pinned:
            fcntl.ioctl(fd, DISABLE)
        self.assertEqual(measure(flexible[0]), [(0.5, 0.5)])

    @on("alderlake")
    def test_core_types(self):
        fast, slow = model.core_cpus()
        big, small = event(HARDWARE, CYCLES), event(HARDWARE, ATOM << 32 | CYCLES)
        self.assertEqual(event(ATOM, 0xc4, big), -errno.EINVAL)
        self.assertEqual(event(ATOM, 0xc4, cpu=fast), -errno.ENOENT)
        self.assertEqual(largest_group(ATOM, 0xc4), 6)
        os.sched_setaffinity(0, [slow])
        self.assertEqual(measure(big, small), [(0, 0), (1, 2)])

    @on("zen4")
    def test_ibs(self):
        def precise(config, level):
            return event(HARDWARE, config, precise=level, period=100000)

        self.assertEqual([precise(CYCLES, 1), precise(INSTRUCTIONS, 1), precise(CYCLES, 3)],
                         [-errno.EINVAL, -errno.ENOENT, -errno.EOPNOTSUPP])
        if os.geteuid() == 0:
            self.assertGreater(event(HARDWARE, CYCLES, flags=0, precise=2, period=100000), 0)
            self.assertEqual(model.log(os.environ)[-1].pmu, "ibs_op_zen4")
            self.assertEqual(event(IBS_OP, 0, flags=0), -errno.EINVAL)

    @on("apple-m1")
    def test_apple_must_exclude_guests(self):
        self.assertEqual(event(HARDWARE, CYCLES), -errno.EOPNOTSUPP)
        self.assertGreater(event(HARDWARE, CYCLES, flags=USER_ONLY | NO_GUEST), 0)
