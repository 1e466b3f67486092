"""Running pmcstat for its totals."""

import json

from support import Case


def parse_totals(text):
    lines = [json.loads(line) for line in text.splitlines() if line.startswith("{")]
    return [line for line in lines if line["type"] == "total"]


class Counting(Case):
    def totals(self, *args, **options):
        return parse_totals(self.pmcstat("--json", *args, **options).stderr)

    def values(self, *args, **options):
        totals = self.totals(*args, **options)
        self.assertEqual({total["status"] for total in totals}, {"exact"}, totals)
        return [total["value"] for total in totals]

    def refused(self, *args, **options):
        """What pmcstat says when it must not start its command."""
        done = self.pmcstat(*args, "touch", "started", status=None, **options)
        self.assertIn(done.returncode, range(64, 79), done.stderr)
        self.assertFalse((self.dir / "started").exists())
        return done.stderr
