"""pmclog_read() against cat(1), over a log in the page cache."""

from collections.abc import Iterator

from harness import BUILD, WORK, Row, measure, race_brief

SAMPLES = 1_000_000


def run() -> Iterator[Row]:
    program, log = BUILD / "bench/log_read", WORK / "log_read.pmc"
    measure([program, "write", log, str(SAMPLES)])
    gigabytes = log.stat().st_size / 1e9
    ours, cat = race_brief([[program, "read", log], ["cat", log]], 11)
    log.unlink()
    yield Row("pmclog_read over a log", f"{gigabytes / ours:.1f} GB/s",
              f"cat {gigabytes / cat:.1f} GB/s", f"{cat / ours:.2f} of its speed",
              "at least 0.33", cat / ours >= 1 / 3)
