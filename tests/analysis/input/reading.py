"""What the tests of inputs share."""

import re
from collections import Counter
from dataclasses import dataclass

from support import Case


@dataclass
class Report:
    stacks: Counter
    notes: str
    warnings: str

    @property
    def samples(self):
        return self.stacks.total()

    def figure(self, name):
        """One of lost, throttled, truncated and unnamed."""
        return int(re.search(rf"(\d+) {name}\b", self.notes)[1])


class Reading(Case):
    def store(self, data, name="input"):
        (self.dir / name).write_bytes(data)
        return self.dir / name

    def read(self, source, *options, **how):
        """Folds a file, or bytes."""
        path = self.store(source) if isinstance(source, bytes) else source
        done = self.pmcstat("-R", path, "--folded", "folded", "-o", "notes", *options, **how)
        stacks = Counter()
        for line in (self.dir / "folded").read_text().splitlines():
            stack, count = line.rsplit(" ", 1)
            stacks[stack] += int(count)
        return Report(stacks, (self.dir / "notes").read_text(), done.stderr)

    def refusal(self, source):
        """The message; an older report must be left alone."""
        path = self.store(source) if isinstance(source, (bytes, bytearray)) else source
        older = self.store(b"older", "folded")
        done = self.pmcstat("-R", path, "--folded", older, status=65)
        self.assertEqual(older.read_bytes(), b"older")
        return done.stderr
