"""Runs the benchmarks named, or all, and prints one Markdown table."""

import importlib
import sys
from collections.abc import Iterator

from harness import SOURCE, WORK, Row, Skip


def rows_of(name: str) -> Iterator[Row]:
    try:
        yield from importlib.import_module(f"cases.{name}").run()
    except Skip as reason:
        yield Row(name, "", "", f"skipped: {reason}", "", None)


def main(names: list[str]) -> int:
    known = sorted(path.stem for path in (SOURCE / "bench/cases").glob("[a-z]*.py"))
    for name in names:
        if name not in known:
            print(f"no benchmark is called {name}; choose from {' '.join(known)}", file=sys.stderr)
            return 64
    WORK.mkdir(parents=True, exist_ok=True)
    print("| Work | Ours | Peer | Result | Target | Met |\n|---|---|---|---|---|---|")
    for name in names or known:
        for row in rows_of(name):
            met = {True: "yes", False: "**no**", None: ""}[row.met]
            print(f"| {row.work} | {row.ours} | {row.peer} | {row.result} | {row.target} | {met} |",
                  flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
