"""A sampled event that loses its counter is reported, although its task has exited."""

from support import Case, model, workload

WARNING = "was not measured throughout"


class Evicted(Case):
    def record(self, *events):
        env = model.environment("sapphirerapids")
        done = self.pmcstat("--unwind", "fp", *(word for event in events for word in ("-P", event)),
                            "-O", "log", workload("spin"), 20, env=env)
        return done.stderr, model.log(env, "evict")

    def test_two_events_that_need_one_counter(self):
        stderr, evictions = self.record("cycles:ppp", "branches:ppp")
        self.assertTrue(evictions)
        self.assertEqual(stderr.count(WARNING), 1, stderr)

    def test_events_that_fit_get_no_warning(self):
        stderr, evictions = self.record("cycles:ppp", "branches")
        self.assertEqual(evictions, [])
        self.assertNotIn(WARNING, stderr)
