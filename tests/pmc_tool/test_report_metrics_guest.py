"""pmc report -M on a real PMU driver, in the emulated guest, where an instruction takes one cycle."""

import json

from support import Case, guest

TURNS = 10_000


class Guest(Case):
    @classmethod
    def setUpClass(cls):
        # At a frequency, most of the emulator's samples of instructions are in no known code.
        cls.results = guest.run({
            "record": "echo 2 >/proc/sys/kernel/perf_event_paranoid; as_user \"pmc record -q --no-call-graph -c 200003 "
                      f"-e '{{cycles,instructions}}' ratios 30 {TURNS}\"",
            "report": "pmc report --json -M ipc -M 'each=instructions/3000'",
        })

    def setUp(self):
        for done in self.results.values():
            self.assertEqual(done.returncode, 0, done.stderr)
        rows = map(json.loads, self.results["report"].stdout.splitlines())
        self.figures = {(row["name"], figure["name"]): figure for row in rows for figure in row.get("metrics", ())}

    def check(self, function, metric, truth):
        figure = self.figures[function, metric]
        self.assertTrue(figure["low"] <= truth <= figure["high"], figure)
        self.assertLess(figure["high"] - figure["low"], 0.7 * truth)

    def test_ipc(self):
        self.check("dense", "ipc", 1)
        self.check("sparse", "ipc", 1)

    def test_instructions_for_each_of_3000_pages(self):
        self.check("dense", "each", 2 * TURNS)
        self.check("sparse", "each", 8 * TURNS)

    def test_a_brief_function_has_no_figure(self):
        self.assertEqual({figure["value"] for (name, _), figure in self.figures.items() if name == "rare"} - {None}, set())
