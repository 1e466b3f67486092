"""The manual's worked example, as it is written; and annotation beside perf's."""
# test-tag: plain

import ctypes
import json
import re
import shutil

from support import PMC, SOURCE, Case, need

PR_SET_THP_DISABLE = 41


class Manual(Case):
    def setUp(self):
        super().setUp()
        need("cc")
        shutil.copy(SOURCE / "examples/distinct.c", self.dir)

    def test_the_worked_example(self):
        page = (SOURCE / "docs/annotation.md").read_text()
        prctl = ctypes.CDLL(None).prctl
        said = {}
        for command in re.findall(r"^\$ (.*)", page, re.M):
            done = self.command("sh", "-c", command, env={"PATH": f"{PMC.parent}:/usr/bin:/bin"},
                                preexec_fn=lambda: prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0))
            said[command.split()[1]] = done.stdout + done.stderr
        self.assertGreater(int(re.search(r"([\d,]+) +page-faults", said["stat"])[1].replace(",", "")), 2000)
        for text in said["annotate"], page:
            self.assertRegex(text, r"\n *[\d.]+% ±.* 27 +while \(table\[slot\]")
            self.assertRegex(text, r" 25 +size_t slot = .* % SLOTS;")
        for text in said["compare"], page:
            self.assertRegex(text, r"page-faults .* -9\d\.\d+%")
        self.assertEqual(self.command("./old").stdout, self.command("./new").stdout)

    def test_shares_agree_with_perf(self):
        need("perf", "objdump")
        self.command("cc", "-O2", "-g", "-o", "app", "distinct.c")
        if self.command("perf", "record", "-N", "-o", "perf.data", "-e", "page-faults:u", "-c", "7", "./app", status=None).returncode != 0:
            self.skipTest("perf cannot record here")
        rows = [json.loads(line) for line in self.pmc("annotate", "--json", "-i", "perf.data").stdout.splitlines()]
        listing = self.command("perf", "annotate", "--stdio", "-i", "perf.data", "-s", rows[0]["name"], env={"PATH": "/usr/bin:/bin"}).stdout
        theirs = {int(address, 16): share for share, address in re.findall(r"^ +([\d.]+) +: +(\w+):", listing, re.M)
                  if float(share)}
        self.assertTrue(theirs)
        self.assertEqual({int(row["address"], 16): f"{100 * row['share']:.2f}" for row in rows if row["type"] == "instruction"},
                         theirs)
