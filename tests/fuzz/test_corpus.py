"""Each fuzz target survives its seeds, and every input that once broke it."""

from support import BUILD, SOURCE, Case


class Corpus(Case):
    pass


def replay(name):
    def test(self):
        inputs = sorted((SOURCE / "tests/fuzz/corpus" / name).iterdir())
        self.assertTrue(inputs)
        done = self.command(BUILD / f"tests/fuzzers/fuzz_{name}", *inputs)
        self.assertIn(f"replayed {len(inputs)}\n", done.stdout)

    return test


for target in (SOURCE / "tests/fuzz").glob("fuzz_*.c"):
    name = target.stem.removeprefix("fuzz_")
    setattr(Corpus, f"test_{name}", replay(name))
