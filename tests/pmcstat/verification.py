"""What the tests of --doctor --verify share."""

from counts import CountingCase, lines

VERIFY = ["--doctor", "--verify", "--json"]
# Checks that no load on the machine can leave undecided.
SOFTWARE = {("count", "page-faults:u"), ("group", "page-faults:u"), ("samples", "page-faults:u"),
            ("samples", "cpu-clock:u"), ("dwarf stacks", "cpu-clock:u"), ("fp stacks", "cpu-clock:u")}
HARDWARE = {("count", "instructions:u"), ("group", "instructions:u")}


class VerificationCase(CountingCase):
    def verdicts(self, done, status=0):
        """{verdict: {(check, event)}}, once each row is found to agree with its own numbers."""
        if "too busy to get to it" in done.stdout:
            self.skipTest("the machine is too busy for the verification to end in time")
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        found = {"ok": set(), "mismatch": set(), "not-checked": set()}
        for row in lines(done.stdout, "check"):
            found[row["verdict"]].add((row["check"], row["event"]))
            if row["verdict"] == "not-checked":
                self.assertEqual((row["expected"], row["measured"]), (None, None))
                self.assertTrue(row["reason"])
            else:
                self.assertTrue(0 < row["low"] <= row["expected"] <= row["high"], row)
                self.assertEqual(row["low"] <= row["measured"] <= row["high"], row["verdict"] == "ok", row)
        [tally] = lines(done.stdout, "verification")
        self.assertEqual([tally["ok"], tally["mismatch"], tally["not_checked"]], list(map(len, found.values())))
        return found
