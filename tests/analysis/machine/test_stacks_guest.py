"""The call paths of test_stacks.py on arm64, sampled by its PMU."""

import unittest

from analysis.machine import known_stacks
from support import guest

# Emulation is slow, and these have nothing that is arm64's own.
LEFT_OUT = {"not_pie", "last_call", "callback", "deep", "static_signal", *known_stacks.X86_ONLY}
SCENES = {**{name: scene for name, scene in known_stacks.SCENES.items() if name not in LEFT_OUT},
          "kernel": ("paths kernel", "vfs_read", known_stacks.MAIN + "kernel;[^;]*read;.*;vfs_read")}

# Stacks that are known to get cut. LD_BIND_NOT sends every call through lazy binding.
CUT = {"lazy": "LD_BIND_NOT=1 PATHS_WORK=20000 {} /dir/tests/workloads/paths plt",
       "untouched": "{} /dir/tests/workloads/untouched"}
RECORD = "pmcstat -q -d -n 200003 -P cpu-cycles --folded out --"


class Arm64(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        # glibc 2.36's rules for lazy binding leave out what the PLT pushed, which cuts a stack.
        cls.results = guest.run({
            name: "LD_BIND_NOW=1 PATHS_WORK=1500000"
                  " pmcstat -q -d -n 200003 -P cpu-cycles --folded out -- "
                  + command.format(dir="/dir/tests/workloads")
                  + " >/dev/null && cat out"
            for name, (command, _, _) in SCENES.items()
        } | {name: command.format(RECORD) + " >/dev/null && cat out" for name, command in CUT.items()})

    def stacks(self, name):
        self.assertEqual(self.results[name].returncode, 0, self.results[name].stderr)
        return known_stacks.parse(self.results[name].stdout)

    def test_lazy_binding_is_marked_as_cut(self):
        stacks = known_stacks.holding(self.stacks("lazy"), "plt")
        self.assertTrue(known_stacks.holding(stacks, "[truncated]"), stacks)
        for stack in stacks:
            self.assertRegex(stack, rf"^({known_stacks.MAIN}|\[truncated\];({known_stacks.LIBC}{{0,3}}main;)?)plt(;|$)")

    def test_an_untouched_page_is_marked_as_cut(self):
        # Its first call of _exit() or fork() is bound lazily, too.
        for stack in known_stacks.holding(self.stacks("untouched"), "child"):
            self.assertRegex(stack, r"(large_frame|\[truncated\]);child")
        stacks = known_stacks.holding(self.stacks("untouched"), "burn")
        self.assertTrue(known_stacks.holding(stacks, "[truncated]"), stacks)
        for stack in stacks:
            self.assertRegex(stack, rf"^({known_stacks.MAIN}|\[truncated\];(main;)?)large_frame;child;burn(;|$)")


def play(name):
    def test(self):
        done = self.results[name]
        self.assertEqual(done.returncode, 0, done.stderr)
        if name in known_stacks.SCENES:
            known_stacks.check_scene(self, name, done.stdout)
        else:
            known_stacks.check(self, known_stacks.parse(done.stdout), *SCENES[name][1:])

    return test


for scene in SCENES:
    setattr(Arm64, f"test_{scene}", play(scene))
