"""Includes point one way, between folders and between files, and a struct tag has one layout."""
# test-tag: plain

import graphlib
import re
import unittest
from collections import defaultdict

from support import SOURCE

# A folder uses only those before it in its list.
LIBRARY = ["base"] + [f"pmc/{name}" for name in (
    "kernel", "event", "target", "counter", "sample", "log", "compat", "region")]
# The tools reach libpmc through its public headers alone.
TOOLS = ["base"] + [f"analysis/{name}" for name in (
    "util", "metric", "elf", "dwarf", "cfi", "disasm", "symbols", "machine", "probe", "trace", "tracepoint", "input", "record",
    "profile", "view", "annotate", "format")] + [f"common/{name}" for name in (
    "output", "catalog", "verify", "report", "annotate", "accounting", "record", "request", "target", "count",
    "run", "repeat", "options", "tool")]
FRONT_ENDS = ["pmc", "pmcstat", "pmccontrol", "pmcannotate"]

FILES = {str(path.relative_to(top)): path.read_text()
         for top in (SOURCE / "lib", SOURCE / "tools") for path in sorted(top.rglob("*.[ch]"))}


def folder_of(name):
    parts = name.split("/")[:-1]
    # Both lib/pmc and tools/pmc are included as "pmc/...".
    return parts[0] if parts[0] in FRONT_ENDS and (SOURCE / "tools" / name).exists() else "/".join(parts[:2])


def includes(text):
    return re.findall(r'^#include "(.*/.*\.h)"', text, re.M)


def circle(uses):
    try:
        graphlib.TopologicalSorter(uses).prepare()
    except graphlib.CycleError as error:
        return error.args[1][::-1]
    return None


def module_graph():
    """A module is NAME.c with NAME.h. It uses what it includes, and whatever in its folder defines
    a function that it calls, so that a header shared by several files cannot hide a circle."""
    homes = defaultdict(set)
    for name, text in FILES.items():
        for kind, function in re.findall(r"^(\w.*)\n(\w+)\(", text, re.M):
            if name.endswith(".c") and not kind.startswith("static") and function != "main":
                homes[function].add(name[:-2])
    uses = defaultdict(set)
    for name, text in FILES.items():
        uses[name[:-2]] |= {header[:-2] + (".h" if is_shared(header, homes) else "")
                            for header in includes(text)}
        if name.endswith(".c"):
            code = re.sub(r'/\*.*?\*/|"(?:\\.|[^"\\\n])*"', "", text, flags=re.S)
            own = set(re.findall(r"^(\w+)\(", code, re.M))
            for function in set(re.findall(r"(?<![.>\w])(\w+)\(", code)) - own:
                uses[name[:-2]] |= {home for home in homes.get(function, ())
                                    if folder_of(home + ".c") == folder_of(name)}
    return {module: used - {module} for module, used in uses.items()}


def is_shared(header, homes):
    """Whether other files than NAME.c define what NAME.h declares."""
    return any(homes.get(function, set()) - {header[:-2]}
               for function in re.findall(r"^\w[^(\n]*?(\w+)\(", FILES.get(header, ""), re.M))


class Layers(unittest.TestCase):
    maxDiff = None

    def test_folders_include_only_those_below(self):
        wrong = []
        for name, text in FILES.items():
            folder = folder_of(name)
            order = LIBRARY if folder.startswith("pmc/") else TOOLS
            allowed = order if folder in FRONT_ENDS else order[:order.index(folder)]
            wrong += [f"{name}: {header}" for header in includes(text)
                      if folder_of(header) not in (*allowed, folder)]
        self.assertEqual(wrong, [])

    def test_the_library_and_the_tool_of_its_name_share_no_folder(self):
        self.assertEqual({path.name for path in (SOURCE / "lib/pmc").iterdir()}
                         & {path.name for path in (SOURCE / "tools/pmc").iterdir()}, set())

    def test_no_circle_between_files(self):
        uses, circles = module_graph(), []
        while found := circle(uses):
            circles.append(" -> ".join(found))
            uses[found[0]].discard(found[1])
        self.assertEqual(circles, [])

    def test_a_circle_is_found(self):
        uses = module_graph()
        self.assertIn("base/error", uses["pmc/kernel/open_errors"])
        uses["base/error"].add("pmc/kernel/open_errors")
        self.assertIsNotNone(circle(uses))

    def test_a_tag_has_one_layout(self):
        places = defaultdict(list)
        for name, text in FILES.items():
            for tag in re.findall(r"^(?:static |const )*(?:struct|union|enum) (\w+) \{", text, re.M):
                places[tag].append(name)
        self.assertEqual([f"{tag}: {' '.join(names)}" for tag, names in places.items() if len(names) > 1], [])

    def test_the_analysis_code_knows_no_tool(self):
        wrong = [name for name, text in FILES.items() if name.startswith("analysis/")
                 and re.search(r'sysexits|"[^"\n]*\bpmcstat\b[^"\n]*"', text)]
        self.assertEqual(wrong, [])
