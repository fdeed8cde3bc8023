"""What storing and reporting cost, on the cheapest trials there are."""

from collections.abc import Iterator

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
    return campaign("run", scenario, units=None)


def rows() -> Iterator[Row]:
    run = cheap_trials(1_000_000)
    run.run()
    report = Work("report", [FAULTGAP, "report", run.command[run.command.index("--out") + 1]])
    yield cost("Reporting 1,000,000 rows, against their whole run", report, run, at_most=0.5)
    yield memory("Running and reporting 1,000,000 rows", run, at_most=64)
