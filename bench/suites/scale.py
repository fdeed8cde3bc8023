"""Large networks, many trials and more than one core."""

from collections.abc import Iterator

from harness import Row, Work, campaign, cost, memory, speed


def one_fault(nodes: int, trials: int, units: str, jobs: int = 1, protocol: str = "tree-contained") -> Work:
    scenario: dict[str, object] = {
        "trials": trials,
        "protocol": protocol,
        "topology": {"kind": "random-tree", "nodes": nodes},
        "network": {"loss": "30%"},
        "start": "legitimate",
        "faults": [{"kind": "corrupt", "at": "100ms"}],
    }
    return campaign(f"{nodes:,} nodes" if units == "nodes" else f"--jobs {jobs}", scenario, units, jobs)


def short_trials(trials: int) -> Work:
    scenario = {"trials": trials, "protocol": "xu-srimani", "topology": {"kind": "path", "nodes": 3}, "execution": "central"}
    return campaign(f"{trials:,} trials", scenario, None, jobs=2)


def rows() -> Iterator[Row]:
    million = one_fault(1_000_000, 1, "events")
    name = "One fault on a quiet tree of 1,000,000"
    yield Row(name, lambda _: (million.units(million.run()), "30% loss"), at_most=5000, unit=" events")
    yield memory(name, million, at_most=700)
    # Only a process's first trial pays for fresh pages, so both sides have one.
    yield cost("Set-up per node, 1,000,000 against 100,000", one_fault(1_000_000, 1, "nodes"), one_fault(100_000, 1, "nodes"), at_most=1.5)
    two, one = (one_fault(256, 4000, "events", jobs, "xu-srimani") for jobs in (2, 1))
    yield speed("Two jobs against one, in wall time", two, one, at_least=1.8, wall=True)

    def growth(_: int) -> tuple[float, str]:
        few, many = (short_trials(trials).run().peak_mib for trials in (1_000_000, 10_000_000))
        return many / few, f"{few:.0f} MiB, {many:.0f} MiB"

    yield Row("Memory of 10,000,000 short trials against 1,000,000", growth, at_most=1.25)
