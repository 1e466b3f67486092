"""--lines and --inline on each form of debug information, and a 32-bit vDSO."""

import os

from analysis.machine import known_stacks
from support import Case, need

PROGRAM = """#include <time.h>
#include "inner.h"
__attribute__((noinline)) void outer(void) {
	inner();
	sink++;
}
int main(void) { outer(); return 0; }
#line 1 "discarded.c"
void never_called(int k) { volatile char room[512]; room[0] = 0;
""" + "".join(f"sink += k * {n};\n" for n in range(900)) + "}\n"
HEADER = """static volatile unsigned long sink;
static inline __attribute__((always_inline)) void inner(void) {
	for (clock_t e = clock() + 40000; clock() < e;) for (int i = 0; i < 500000; i++) sink += i;
}
"""
WHOLE = r";main \(app.c:7\);outer \(app.c:4\);inner \(inner.h:3\)$"
LINES = r";main \(app.c:7\);outer \([a-z.]+:[34]\)$"
NAMES = ";main;outer$"
DISCARD = ("-fPIE", "-pie", "-ffunction-sections", "-Wl,--gc-sections")


class DebugInfo(Case):
    def build(self, *options):
        need("gcc")
        (self.dir / "app.c").write_text(PROGRAM)
        (self.dir / "inner.h").write_text(HEADER)
        self.command("gcc", "-O2", "-g", "-Wl,--build-id", "app.c", "-o", "app", *options)

    def record(self):
        return self.pmcstat("-q", "--frequency", "5000", "-P", "cpu-clock:u", "-O", "log", "./app")

    def check(self, pattern, cause=None):
        done = self.pmcstat("-R", "log", "--lines", "--inline", "--folded", "out",
                            env={**os.environ, "DEBUGINFOD_URLS": ""})
        stacks = known_stacks.parse((self.dir / "out").read_text())
        self.assertRegex(stacks.most_common(1)[0][0], pattern)
        self.assertNotIn("discarded.c", "".join(stacks))
        warnings = [line for line in done.stderr.splitlines() if "/app may lack" in line]
        self.assertEqual(len(warnings), cause is not None, done.stderr)
        if cause:
            self.assertIn(cause, warnings[0])

    def test_discarded_code_gives_no_lines_or_cfi(self):
        for linker in "bfd", "gold", "lld":
            with self.subTest(linker):
                need(f"ld.{linker}")
                self.build(*DISCARD, f"-fuse-ld={linker}", "-fno-asynchronous-unwind-tables")
                self.record()
                self.check(WHOLE)

    def test_a_discarded_usdt_probe_is_not_placed(self):
        need("gcc")
        need("ld.lld")
        (self.dir / "app.c").write_text("#include <sys/sdt.h>\nvoid dead(void) { DTRACE_PROBE(a, gone); }\n"
                                        "int main(void) { DTRACE_PROBE(a, live); }")
        if self.command("gcc", *DISCARD, "-fuse-ld=lld", "app.c", "-o", "app", status=None).returncode != 0:
            self.skipTest("there is no <sys/sdt.h>")
        self.assertIn("no USDT probe a:gone; it has a:live",
                      self.pmcstat("-p", "usdt:./app:a:gone", "./app", status=64).stderr)

    def test_changes_after_recording(self):
        need("objcopy")
        self.build()
        self.record()
        original = (self.dir / "app").read_bytes()
        for option, *expected in (("--compress-debug-sections=zstd", WHOLE),
                                  ("--compress-debug-sections=zlib", WHOLE),
                                  ("--remove-section=.debug_aranges", WHOLE),
                                  ("--remove-section=.debug_line", ";outer;inner$", "line table"),
                                  ("--strip-all", NAMES, "no debug information")):
            with self.subTest(option):
                (self.dir / "app").write_bytes(original)
                self.command("objcopy", option, "app")
                self.check(*expected)
        self.command("objcopy", "--add-gnu-debuglink=app.c", "app")
        self.check(NAMES, "debug file is missing, or of another build")
        self.build("-O1")
        self.check(NAMES, "the file there is another build")

    def test_split_dwarf(self):
        for version in "-gdwarf-4", "-gdwarf-5":
            with self.subTest(version):
                self.build(version, "-gsplit-dwarf")
                self.record()
                self.check(WHOLE)
                for dwo in self.dir.glob("*.dwo"):
                    dwo.unlink()
                self.check(LINES, "app.dwo")

    def test_packages(self):
        """Of two units, so that the second's contributions do not start at 0."""
        (self.dir / "first.c").write_text("int first(int n) { for (int i = 0; i < n; i++) n ^= i * 7; return n; }")
        for packer, compiler, *options in (("dwp", "gcc", "-gdwarf-4"), ("llvm-dwp", "clang", "-gdwarf-5")):
            with self.subTest(f"{packer} {compiler} {options}"):
                need(packer, compiler)
                self.build()
                self.command(compiler, "-O2", "-g", "-gsplit-dwarf", *options, "-c", "first.c", "app.c")
                self.command(compiler, "-Wl,--build-id", "first.o", "app.o", "-o", "app")
                self.command(packer, "first.dwo", "app.dwo", "-o", "app.dwp")
                self.command(packer, "first.dwo", "-o", "other.dwp")
                for dwo in self.dir.glob("*.dwo"):
                    dwo.unlink()
                self.record()
                self.check(WHOLE)
                self.command("objcopy", "--compress-debug-sections=zstd", "app.dwp")
                self.check(WHOLE)
                (self.dir / "other.dwp").rename(self.dir / "app.dwp")
                self.check(LINES, "app.dwo")

    def test_each_compression_of_the_linker(self):
        """With no .eh_frame, the stack too depends on a compressed section."""
        for method in "zlib", "zlib-gnu", "zstd":
            with self.subTest(method):
                self.build(f"-Wl,--compress-debug-sections={method}", "-gsplit-dwarf",
                           "-fno-asynchronous-unwind-tables")
                for dwo in self.dir.glob("*.dwo"):
                    self.command("objcopy", f"--compress-debug-sections={method}", dwo)
                self.record()
                self.check(WHOLE)

    def test_dwz(self):
        need("dwz")
        self.build()
        (self.dir / "twin").write_bytes((self.dir / "app").read_bytes())
        self.command("dwz", "-m", "common.debug", "app", "twin")
        self.record()
        self.check(WHOLE)
        (self.dir / "common.debug").unlink()
        self.check(LINES, "common.debug")

    def test_a_32_bit_vdso_is_not_said_to_be_gone(self):
        need("gcc")
        (self.dir / "app.c").write_text(
            "#include <time.h>\nint main(void) { while (clock() < 400000); }")
        if self.command("gcc", "-m32", "-idirafter", "/usr/include/x86_64-linux-gnu", "app.c",
                        "-o", "app", status=None).returncode != 0:
            self.skipTest("there is no 32-bit toolchain")
        self.assertNotIn("was gone", self.record().stderr)
