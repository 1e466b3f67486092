"""--doctor --verify on a real PMU driver, in the emulated guest."""

from support import guest
from verification import HARDWARE, SOFTWARE, VERIFY, VerificationCase

LINE = " ".join(["pmcstat", *VERIFY])
USER_READ = ("user-space read", "instructions:u")
# The emulator has no branch event, and Arm's counters no precise levels.
ABSENT = {("count", "branches:u"), ("group", "branches:u"),
          *((f"{kind} stacks", f"cpu-cycles:{'p' * n}") for kind in ("dwarf", "fp") for n in (1, 2, 3))}


class Guest(VerificationCase):
    @classmethod
    def setUpClass(cls):
        cls.results = guest.run({
            "forbidden": f"as_user '{LINE}'",
            "user": "echo 2 >/proc/sys/kernel/perf_event_paranoid; "
                    f"echo 1 >/proc/sys/kernel/perf_user_access; as_user '{LINE}'",
        })

    def test_all_passes_that_the_guest_has(self):
        found = self.verdicts(self.results["user"])
        self.assertEqual(found["not-checked"], ABSENT)
        self.assertLessEqual({*SOFTWARE, *HARDWARE, USER_READ}, found["ok"])

    def test_checking_nothing_is_no_success(self):
        self.assertEqual(self.verdicts(self.results["forbidden"], status=69)["ok"], set())
