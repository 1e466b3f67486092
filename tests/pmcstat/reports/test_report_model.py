"""Seeded random profiles: each report against a plain model of it."""
# test-tag: tsan

import gzip
import random
import re
import xml.etree.ElementTree as ElementTree
from collections import Counter

from scripted import ReportCase, begun, read_callgraph


def random_profile(seed, count, names):
    """A log and its samples. Few names give much sharing and recursion."""
    chance, log, samples = random.Random(seed), begun(), []
    log.event("page-faults", "", 1)
    log.task("other", 20)
    log.task("app", 30)
    for _ in range(count):
        stack = [chance.choice(names) for _ in range(chance.randint(1, 8))]
        event, pid = chance.choice((1, 1, 2)), chance.choice((10, 20, 30))
        log.samples(1, stack, event=event, pid=pid, offset=chance.choice((0x10, 0x20)))
        samples.append((("cpu-clock", "page-faults")[event - 1], "other" if pid == 20 else "app", stack))
    return log, samples


def prefixes(paths):
    return Counter(tuple(path[:depth]) for path in paths for depth in range(1, len(path) + 1))


class Model(ReportCase):
    def check_folded(self, samples):
        expected = Counter((f"[{event}]", process, *stack) for event, process, stack in samples)
        self.assertEqual(self.text("folded").splitlines(),
                         [f"{';'.join(path)} {count}" for path, count in sorted(expected.items())])

    def check_callgraph(self, samples):
        for heading, lines in read_callgraph(self.text("graph")):
            counts = prefixes(stack[::-1][:5] for event, _, stack in samples if event == heading.split()[1])
            order = sorted(counts, key=lambda path: [(-counts[path[:i + 1]], name) for i, name in enumerate(path)])
            self.assertEqual(lines, [(len(path) - 1, counts[path], path[-1]) for path in order])

    def check_callgrind(self, samples):
        expected, found = Counter(), Counter()
        for event, _, stack in samples:
            column = event == "page-faults"
            expected[stack[-1], None, column] += 1
            for name in set(stack):
                expected[["root", *stack][stack.index(name)], name, column] += 1
        function = callee = None
        for line in self.text("tree").splitlines():
            if line.startswith("fn="):
                function = line[3:]
            elif line.startswith("cfn="):
                callee = line[4:]
            elif line.startswith("0x"):
                for column, cost in enumerate(line.split()[2:]):
                    found[function, callee, column] += int(cost)
                callee = None
        self.assertEqual(+found, expected)

    def check_chains(self, samples):
        self.assertEqual([re.findall(r" (\w+) ", chain) for chain in self.text("chains").split("--\n")[:-1]],
                         [stack[::-1] for _, _, stack in samples])

    def check_picture(self, samples):
        self.report("log", "--event", "cpu-clock", "--flamegraph", "out.svg")
        counts = prefixes([process, *stack] for event, process, stack in samples if event == "cpu-clock")
        titles = [node.text.split()[:2] for node in ElementTree.parse(self.dir / "out.svg").iter()
                  if node.tag.endswith("title")]
        self.assertEqual(titles, [[path[-1], f"({counts[path]}"] for path in sorted(counts)])

    def test_small_profiles(self):
        for seed in range(8):
            with self.subTest(seed=seed):
                log, samples = random_profile(seed, 60 * (seed + 1), "abcdefghi"[:seed + 1])
                self.report(log, *"-z5 -G graph -F tree -a chains --folded folded".split())
                for check in (self.check_folded, self.check_callgraph, self.check_callgrind, self.check_chains,
                              self.check_picture):
                    check(samples)

    def test_reports_of_several_megabytes(self):
        log, samples = random_profile(0, 6000, [f"f{i}{'x' * 200}" for i in range(2000)])
        self.report(log, *"-a chains --folded folded --pprof pprof".split())
        self.check_folded(samples)
        self.check_chains(samples)
        self.assertEqual(set(re.findall(rb"f\d+x{200}", gzip.decompress((self.dir / "pprof").read_bytes()))),
                         {name.encode() for _, _, stack in samples for name in stack})
        with open("/dev/full", "w") as full:
            self.assertIn("No space left",
                          self.pmcstat("-R", "log", "--folded", f"/dev/fd/{full.fileno()}", status=71,
                                       pass_fds=[full.fileno()]).stderr)
