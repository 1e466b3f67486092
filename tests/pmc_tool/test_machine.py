"""pmc list, list-events and doctor."""
# test-tag: plain

import json

from support import Case, model


class Machine(Case):
    def events(self, *args, **options):
        lines = map(json.loads, self.pmc("list", "--json", *args, **options).stdout.splitlines())
        return [line for line in lines if line["type"] == "event"]

    def test_each_form_lists_the_same_events(self):
        names = self.pmcstat("-L", user=True).stdout.split()
        self.assertIn("page-faults", names)
        self.assertEqual(self.pmc("list-events", user=True).stdout.split(), names)
        self.assertCountEqual([event["name"] for event in self.events(user=True)], names)

    def test_a_text_or_a_kind_chooses(self):
        self.assertRegex(self.pmc("list", "MINOR-f").stdout, r"^Software events:\n  minor-faults  +\w.*\n$")
        self.assertEqual({event["kind"] for event in self.events("sw")}, {"software"})
        self.assertRegex(self.pmc("list-events", "-u", "minor-f").stdout, r"^minor-faults:\t\w")
        self.assertIn("no event has", self.pmc("list", "nonsense").stderr)

    def test_a_cpu_with_counters_has_its_vendors_events(self):
        events = self.events(env=model.environment("tremont"))
        self.assertLessEqual({"hardware", "vendor"}, {event["kind"] for event in events})
        self.assertFalse(any("lacks_pmu" in event for event in events))

    def test_the_doctor(self):
        self.assertRegex(self.pmc("doctor", user=True).stdout, r"\nyes  Count your programs")
        lines = [json.loads(line) for line in
                 self.pmc("doctor", "--verify", "--json", status=None).stdout.splitlines()]
        self.assertEqual([lines[0]["type"], lines[-1]["type"]], ["machine", "verification"])
        self.assertGreater(lines[-1]["ok"], 0)
