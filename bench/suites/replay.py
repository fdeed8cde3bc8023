"""What a replay costs beside the run that it repeats, on a network far too large to trace whole."""

from collections.abc import Iterator

from harness import FAULTGAP, Row, Work, campaign, cost


def rows() -> Iterator[Row]:
    scenario: dict[str, object] = {
        "protocol": "xu-srimani",
        "topology": {"kind": "random-tree", "nodes": 1_000_000},
        "start": "legitimate",
        "faults": ["corrupt"],
    }
    run = campaign("run", scenario, units=None)
    run.run()
    folder = run.command[run.command.index("--out") + 1]
    replay = Work("replay", [FAULTGAP, "replay", folder, "--trial", "0"])
    yield cost("Replay against the run, 1,000,000 nodes", replay, run, at_most=4)
    yield cost_of_memory(replay, run)


def cost_of_memory(replay: Work, run: Work) -> Row:
    def measure(_: int) -> tuple[float, str]:
        ours, theirs = replay.run().peak_mib, run.run().peak_mib
        return ours / theirs, f"replay {ours:.0f} MiB, run {theirs:.0f} MiB"

    return Row("Replay's memory against the run's, 1,000,000 nodes", measure, at_most=1.25)
