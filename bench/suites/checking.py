"""`faultgap check` beside Storm, in CPU time and peak memory of the whole process."""

import json
from collections.abc import Iterator

from harness import ROOT, Row, Usage, Work, command, cost, python_with, speed


def check(protocol: str, shape: str, nodes: int, daemon: str, **more: object) -> list[str]:
    scenario = {"protocol": protocol, "topology": {"kind": shape, "nodes": nodes}, "execution": daemon, **more}
    return command("check", scenario, "--json")


def growth(protocol: str, shape: str, sizes: tuple[int, int], daemon: str = "central", **more: object) -> Row:
    def work(nodes: int) -> Work:
        return Work(f"{nodes} nodes", check(protocol, shape, nodes, daemon, **more), lambda usage: json.loads(usage.stdout)["transitions"])

    small, large = sizes
    return cost(f"A transition of `{protocol}`, {large} nodes against {small}", work(large), work(small), at_most=1.5)


def compare(protocol: str, nodes: int, daemon: str, engine: str, goal: float) -> Iterator[Row]:
    """`engine` is the fastest of Storm's on this model."""
    ours = Work("faultgap", check(protocol, "ring", nodes, daemon))

    def agrees(usage: Usage) -> float:
        verdict = json.loads(ours.run().stdout)
        value, theirs = verdict["max_expected_steps"] or verdict["worst_steps"], float(usage.stdout.split()[-1])
        if abs(value - theirs) > 1e-3 * value:
            raise SystemExit(f"{protocol} {nodes}: faultgap finds {value}, and Storm's {engine} engine {theirs}")
        return 1.0

    peer = [python_with("stormpy==2.0.0"), str(ROOT / "bench" / "peers" / "storm" / "check.py"), protocol, str(nodes)]
    storm = Work(f"Storm's {engine} engine", [*peer, engine], agrees)

    def memory(_: int) -> tuple[float, str]:
        mine, theirs = ours.run().peak_mib, storm.run().peak_mib
        return theirs / mine, f"faultgap {mine:.0f} MiB, Storm {theirs:.0f} MiB"

    yield speed(f"Checking `{protocol}` on {nodes} nodes against Storm", ours, storm, at_least=goal)
    yield Row(f"Checking `{protocol}` on {nodes} nodes, Storm's memory over ours", memory, at_least=10)


def rows() -> Iterator[Row]:
    yield from compare("dijkstra", 7, "central", "sparse", 10)
    yield from compare("dijkstra-3", 12, "central", "sparse", 10)
    yield from compare("beauquier-token", 9, "central", "sparse", 5)
    yield from compare("herman", 15, "synchronous", "hybrid", 2)
    yield growth("dijkstra", "ring", (7, 8))
    yield growth("beauquier-token", "ring", (9, 11))
    yield growth("xu-srimani", "path", (6, 7), check={"domain": {"x": [0, 2]}})
