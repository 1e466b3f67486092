"""The README's commands and code work, and the manual's links lead somewhere."""
# test-tag: plain

import gzip
import os
import re

from support import BUILD, SOURCE, Case

README = (SOURCE / "README.md").read_text()


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", README, re.M | re.S)


class Readme(Case):
    def test_commands(self):
        lines = [line for block in blocks("sh") for line in block.splitlines()]
        lines += [line[2:] for block in blocks("text") for line in block.splitlines()
                  if line.startswith("$ ")]
        environment = {**os.environ, "PATH": f"{BUILD / 'bin'}:{os.environ['PATH']}", "BROWSER": "true"}
        self.command("cp", "/bin/bash", ".")
        said = ""
        for line in lines:
            # That one is running now; test_packages.py runs the CMake commands.
            if not line.startswith("scripts/test"):
                done = self.command("sh", "-c", line.replace("scripts/", f"{SOURCE}/scripts/"),
                                    env=environment, timeout=500)
                said += done.stdout + done.stderr
        for shown in (r"\d  page-faults", '"status":"exact"', r"~[\d,]+  page-faults",
                      "scripts/pmc report", "p/page-faults", "lzma_code"):
            self.assertRegex(said, shown)
        self.assertIn("PyEval", (self.dir / "pmc.data.html").read_text())
        self.assertIn(b"PyEval", gzip.decompress((self.dir / "cpu.pb.gz").read_bytes()))

    def test_code(self):
        (code,) = blocks("c")
        include, body = code.split("\n", 1)
        (self.dir / "user.c").write_text(
            f"{include}\nstatic void work(void) {{}}\nint main(void) {{{body}}}\n")
        for compiler in ("gcc", "g++"):
            self.command(compiler, "-Wall", "-Werror", "user.c", "-I", SOURCE / "include",
                         "-L", BUILD / "lib", f"-Wl,-rpath,{BUILD / 'lib'}", "-lpmc")
            self.assertRegex(self.command("./a.out").stderr, r"(?s)page-faults.*\bwork\b")

    def test_links(self):
        pages = list((SOURCE / "docs").glob("*.md"))
        for page in (SOURCE / "README.md", *pages):
            for target in re.findall(r"\]\(([^):#]+)[#)]", page.read_text()):
                self.assertTrue((page.parent / target).exists(), f"{page.name}: {target}")
        self.assertEqual([page.name for page in pages if f"(docs/{page.name})" not in README], [])
