"""The library's exports, headers, manual and recorded ABI agree."""
# test-tag: plain

import platform
import re
import unittest

from support import BUILD, SOURCE, Case, need

LIBRARY = BUILD / "lib/libpmc.so"
HEADERS = sorted((SOURCE / "include").rglob("*.h"))


class Interface(Case):
    def symbols(self, *args):
        lines = self.command("nm", "--defined-only", "--extern-only", *args).stdout.splitlines()
        return {line.split()[2].split("@")[0] for line in lines
                if len(line.split()) == 3 and line.split()[1] != "A"}

    def declared(self):
        (self.dir / "all.c").write_text("".join(f'#include "{path}"\n' for path in HEADERS))
        self.command("gcc", "-I", SOURCE / "include", "-fsyntax-only", "-aux-info", "aux", "all.c")
        return set(re.findall(r"^/\* .* extern [^(]*\b(pmc(?:log)?_\w+) \(",
                              (self.dir / "aux").read_text(), re.M))

    def test_exports_are_what_the_headers_declare(self):
        self.assertEqual(self.symbols("-D", LIBRARY), self.declared())
        listed = re.findall(r"^\t\t(pmc\S*);", (SOURCE / "lib/pmc/libpmc.map").read_text(), re.M)
        self.assertEqual(set(listed), self.declared())

    def test_static_library_keeps_to_its_prefixes(self):
        internal = self.symbols(BUILD / "lib/libpmc.a") - self.declared()
        self.assertEqual([name for name in internal if not name.startswith("pmci_")], [])

    def test_library_never_exits_or_signals(self):
        used = set(re.findall(r" U (\w+)", self.command("nm", "-D", LIBRARY).stdout))
        self.assertIn("syscall", used)
        self.assertEqual(used & {"exit", "abort", "raise", "perror", "err", "__assert_fail"}, set())

    def test_every_call_has_a_page(self):
        named = set()
        for page in (SOURCE / "man").glob("*.3"):
            named.update(re.findall(r"^\.Nm (\w+)", page.read_text().split("\n.Nd ")[0], re.M))
        self.assertEqual(self.declared() - named, set())

    def test_each_header_stands_alone_in_c_and_cxx(self):
        need("g++")
        users = [self.dir / f"user{number}" for number in range(len(HEADERS))]
        for user, header in zip(users, HEADERS):
            user.write_text(f'#include "{header}"\n')
        for compiler, language, standard in (("gcc", "c", "c11"), ("g++", "c++", "c++11")):
            self.command(compiler, f"-std={standard}", "-Wall", "-Wextra", "-Werror", "-x", language,
                         "-fsyntax-only", "-I", SOURCE / "include", *users)

    def recorded_abi(self):
        need("abidiff")
        recorded = SOURCE / f"lib/pmc/libpmc-{platform.machine()}.abi"
        if not recorded.exists():
            raise unittest.SkipTest(f"no ABI is recorded for {platform.machine()}")
        return recorded

    def abidiff(self, recorded):
        return self.command("abidiff", "--no-added-syms", "--exported-interfaces-only", "--suppressions",
                            SOURCE / "lib/pmc/libpmc.abignore", recorded, LIBRARY, status=None)

    def test_abi_is_as_recorded(self):
        done = self.abidiff(self.recorded_abi())
        self.assertEqual(done.returncode, 0, done.stdout)

    def test_a_moved_member_is_caught(self):
        text = self.recorded_abi().read_text()
        for name in "pmc_reading", "pmc_sampler_stats", "pmc_record_lost", "pmclog_ev_callchain":
            moved, count = re.subn(rf"(<class-decl name='{name}' size.*?layout-offset-in-bits=')0'",
                                   r"\g<1>8'", text, count=1, flags=re.S)
            self.assertEqual(count, 1)
            (self.dir / "moved.abi").write_text(moved)
            self.assertIn(name, self.abidiff(self.dir / "moved.abi").stdout)
