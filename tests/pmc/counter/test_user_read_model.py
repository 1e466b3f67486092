"""Which events are read with rdpmc, on the model of Intel's driver."""

import subprocess
import unittest

from support import BUILD, model


def count_region(events):
    """The outermost region's counts, and the reads from user space that gave them."""
    env = model.environment("sapphirerapids")
    out = subprocess.check_output([BUILD / "examples/count_region", events], env=env,
                                  stderr=subprocess.STDOUT, text=True)
    return [int(word) for word in out.splitlines()[1].split()[3:]], model.log(env, "rdpmc")


class UserRead(unittest.TestCase):
    def test_ordinary_events_are(self):
        self.assertTrue(count_region("cycles,instructions")[1])

    def test_a_group_with_top_down_metrics_is_not(self):
        (slots, retiring), reads = count_region("slots,topdown-retiring")
        self.assertEqual(reads, [])
        self.assertAlmostEqual(retiring / slots, 0.4, delta=0.02)
