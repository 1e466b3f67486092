"""examples/group_estimate.c"""

import re
import subprocess
import unittest

from support import BUILD

# Of 12 independent 95% intervals, fewer than 7 hold the truth once in 90,000 times.
RUNS, HELD_MIN = 12, 7


class GroupEstimate(unittest.TestCase):
    def test_intervals_hold_the_truth(self):
        held = []
        for _ in range(10 * RUNS):
            out = subprocess.check_output([BUILD / "examples/group_estimate"], text=True)
            truth = int(re.search(r"took (\d+)", out)[1])
            self.assertEqual(len(out.splitlines()), 5, out)
            # An overloaded machine may give too few time slices for an interval.
            if found := re.search(r"^page-faults: about \d+ \((\d+) to (\d+)\)", out, re.M):
                held.append(int(found[1]) <= truth <= int(found[2]))
            if len(held) == RUNS:
                break
        self.assertEqual(len(held), RUNS)
        self.assertGreaterEqual(sum(held), HELD_MIN)
