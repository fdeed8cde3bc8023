"""What storing and reporting cost, on the cheapest trials there are."""

from collections.abc import Iterator
from dataclasses import replace

from harness import FAULTGAP, Row, Work, campaign, cost, memory


def cheap_trials(rows: int) -> Work:
    scenario = {
        "trials": rows // 2,
        "protocol": "xu-srimani",
        "topology": {"kind": "path", "nodes": 3},
        "start": "legitimate",
        "faults": ["corrupt"],
        "sweep": {"protocol": ["xu-srimani", "tree-contained"]},
    }
    return replace(campaign(f"{rows:,} rows", scenario), units=lambda _: rows)


def report(rows: int) -> Work:
    run = cheap_trials(rows)
    run.run()
    return Work(f"{rows:,} rows", [FAULTGAP, "report", run.command[run.command.index("--out") + 1]], run.units)


def rows() -> Iterator[Row]:
    large, small = cheap_trials(1_000_000), cheap_trials(100_000)
    yield cost("Running, writing and reporting a row, 1,000,000 against 100,000", large, small, at_most=1.5)
    yield cost("Reporting a row, 1,000,000 against 100,000", report(1_000_000), report(100_000), at_most=1.5)
    yield cost("Reporting 1,000,000 rows, against their whole run", replace(report(1_000_000), name="report"), replace(large, name="run"), at_most=0.5)
    yield memory("Running and reporting 1,000,000 rows", large, at_most=64)
    yield Row("A whole campaign of 100 rows", lambda _: (1000 * cheap_trials(100).run().cpu_seconds, "start-up, result and report"), unit=" ms")
