"""`faultgap check` beside Storm, in CPU time and peak memory of the whole process."""

import json
from collections.abc import Iterator

from harness import FAULTGAP, ROOT, SCRATCH, Row, Usage, Work, python_with, speed



def compare(protocol: str, nodes: int, daemon: str, engine: str, goal: float) -> Iterator[Row]:
    """`engine` is the fastest of Storm's on this model."""
    scenario = SCRATCH / f"check-{protocol}.yaml"
    scenario.write_text(json.dumps({"protocol": protocol, "topology": {"kind": "ring", "nodes": nodes}, "execution": daemon}))
    ours = Work("faultgap", [FAULTGAP, "check", str(scenario), "--json"])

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
