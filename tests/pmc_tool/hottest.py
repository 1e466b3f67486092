"""What the tests of report, top and diff share."""

import functools
import json
import os
import subprocess
import sys
import unicodedata
from pathlib import Path

from support import SOURCE, Case, need, scratch_directory

sys.path.append(str(SOURCE / "tests/pmcstat/reports"))


@functools.cache
def namesakes():
    need("cc")
    folder, source = scratch_directory(), Path(__file__).parent / "subjects/namesakes.c"
    for flags in (["-DLIBRARY", "-shared", "-fPIC", "-o", "libnamesakes.so"],
                  ["-o", "namesakes", "-L.", "-lnamesakes", f"-Wl,-rpath,{folder}"]):
        subprocess.run(["cc", "-O1", "-g", source, *flags], cwd=folder, check=True)
    return folder / "namesakes"


def width(line):
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in line)


def key(row):
    return row["name"], os.path.basename(row["object"] or "")


class HottestCase(Case):
    def log(self, log, name="pmc.data"):
        return log.write(self.dir / name)

    def text(self, *args, columns=None, **options):
        environment = {name: value for name, value in os.environ.items() if name != "COLUMNS"}
        if columns:
            environment["COLUMNS"] = str(columns)
        return self.pmc(*args, env=environment, encoding="utf-8", **options).stdout

    def rows(self, subcommand, *args, **options):
        """The lines of JSON but the last, which is left in self.quality."""
        *rows, self.quality = map(json.loads, self.text(subcommand, "--json", *args, **options).splitlines())
        self.assertEqual(self.quality["type"], "quality")
        return rows

    def refused(self, *args, status=64):
        done = self.pmc(*args, status=status)
        self.assertEqual(done.stdout, "")
        return done.stderr
