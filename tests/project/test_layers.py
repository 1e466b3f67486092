"""Includes point one way: a folder uses only those before it in its list."""
# test-tag: plain

import re
import unittest

from support import SOURCE

LIBRARY = ["base"] + [f"pmc/{name}" for name in (
    "error", "kernel", "event", "counter", "sample", "log", "compat", "region")]
# The tools reach libpmc through its public headers alone.
TOOLS = ["base"] + [f"analysis/{name}" for name in (
    "util", "image", "probe", "trace", "input", "record", "profile", "report")] + [
    f"pmcstat/{name}" for name in (
        "output", "catalog", "verify", "analyse", "totals", "record", "options", "target", "count", "run", "repeat")]


def folder_of(path):
    return "/".join(path.split("/")[:-1][:2])


class Layers(unittest.TestCase):
    def test_includes_point_one_way(self):
        wrong = []
        for top in (SOURCE / "lib", SOURCE / "tools"):
            for path in top.rglob("*.[ch]"):
                folder = folder_of(str(path.relative_to(top)))
                order = LIBRARY if folder.startswith("pmc/") else TOOLS
                allowed = order[:order.index(folder)] if "/" in folder or folder == "base" else order
                wrong += [f"{path.relative_to(SOURCE)}: {name}"
                          for name in re.findall(r'^#include "(.*/.*)"', path.read_text(), re.M)
                          if folder_of(name) not in (*allowed, folder)]
        self.assertEqual(wrong, [])
