"""examples/group_estimate.c"""

import re
import subprocess
import unittest

from support import BUILD


class GroupEstimate(unittest.TestCase):
    def test_estimates_are_near_the_truth(self):
        out = subprocess.check_output([BUILD / "examples/group_estimate"], text=True)
        truth = int(re.search(r"took (\d+)", out)[1])
        values = dict(re.findall(r"^(\S+): about (\d+)", out, re.M))
        self.assertEqual(len(values), 4, out)
        for name in "page-faults", "minor-faults":
            self.assertTrue(truth / 4 < int(values[name]) < truth * 4, out)
        for value, low, high in re.findall(r"about (\d+) \((\d+) to (\d+)\)", out):
            self.assertTrue(int(low) <= int(value) <= int(high), out)
