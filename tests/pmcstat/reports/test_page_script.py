"""The rules that both the page's script and the C code have give the same answers."""
# test-tag: plain

import json
import random
from xml.etree import ElementTree

from scripted import ReportCase, begun
from support import SOURCE, need, workload

VERDICTS = ["noise", "with whole", "grew", "shrank"]


class Copies(ReportCase):
    def node(self, module, expression, cases):
        """Applies a function of the module's exports, `page`, and of a case."""
        need("node")
        url = (SOURCE / "lib/analysis/format/page" / module).as_uri()
        return json.loads(self.command("node", "--input-type=module", "-e", f"""
            import * as page from {json.dumps(url)};
            import {{ readFileSync }} from "node:fs";
            console.log(JSON.stringify(JSON.parse(readFileSync(0, "utf8")).map({expression})));
            """, input=json.dumps(cases)).stdout)

    def test_noise_and_margins(self):
        chance, cases = random.Random(1), []

        def weights(scale):
            return [chance.choice([scale, chance.randint(1, 9 * scale)]) for _ in range(chance.choice([0, 1, 5, 60, 400]))]

        for _ in range(1500):
            scale = chance.choice([1, 1000, 10**6])
            before, after = weights(scale), weights(scale)
            runs = before + weights(scale), after + weights(scale) + [scale], before, after
            cases.append([chance.randrange(3), chance.randrange(2), chance.choice([0, 1, 30, 10**6]),
                          *([len(run), sum(run), sum(weight**2 for weight in run)] for run in runs)])
        lines = "".join(" ".join(map(str, case[:3] + sum(case[3:], []))) + "\n" for case in cases)
        want = [line.split() for line in self.command(workload("judge_noise"), input=lines).stdout.splitlines()]
        got = self.node("sampling_error.js", """([model, byShares, comparisons, ...tallies]) => {
            const [before, after, a, b] = tallies.map(([count, sum, squares]) => ({ count, sum, squares }));
            const change = page.noiseJudge({ model: ["samples", "waits", "none"][model], byShares, before, after,
                                             critical: page.noiseCritical(comparisons) }, a, b);
            return [change.verdict, change.difference, change.margin, page.shareMargin(b, after)] }""", cases)
        self.assertEqual({verdict for verdict, *_ in got}, set(VERDICTS))
        for case, ours, theirs in zip(cases, got, want, strict=True):
            self.assertEqual(ours[0], VERDICTS[int(theirs[0])], case)
            for one, other in zip(ours[1:], map(float, theirs[1:])):
                self.assertAlmostEqual(one, other, delta=1e-6 * (1 + abs(other)), msg=case)

    def test_long_names_keep_their_last_part(self):
        names = ["std::sort", "core::slice::sort", "Map<a::b>::insert_unique<c::d>", "plain_function", "a::b::caf\u00e9s"]
        self.assertEqual(self.node("format.js", "name => page.shorten(name, 9)", names),
                         ["std::sort", "…ce::sort", "insert_u…", "plain_fu…", "…b::cafés"])
        log = begun()
        for name in names:
            log.samples(6, [name])
        log.samples(70, "z")
        self.report(log, "--flamegraph", "out.svg")
        self.assertEqual([group[2].text for group in ElementTree.parse(self.dir / "out.svg").iterfind("{*}g")][1:-1],
                         self.node("format.js", "name => page.shorten(name, 9)", sorted(names)))

    def test_lists_leave_out_long_template_arguments(self):
        tail = "_of_a_length_that_no_list_has_room_for"
        names = {"std::map<int, int>::at": None, f"<a::B as c::D>::f{tail}": None, f"a::operator<<{tail}": None,
                 f"a::b<c{tail}": None, f"a::b<c<d>, e>::f{tail}<g>": f"a::b<…>::f{tail}<…>"}
        self.assertEqual(self.node("format.js", "page.withoutArguments", list(names)),
                         [brief or name for name, brief in names.items()])
