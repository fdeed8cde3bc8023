"""The cost of an event on networks and timings unlike the ring's, and under each protocol family."""

from collections.abc import Iterator

from harness import Row, campaign, cost
from workloads import gossip_scenario, ring_gossip

HOUR_MS = 3_600_000
GOSSIP: dict[str, dict[str, object]] = {
    "a star of 10,000": gossip_scenario(horizon_ms=3500, topology={"kind": "star", "nodes": 10_000}),
    "3,000 nodes of degree 50": gossip_scenario(horizon_ms=700, topology={"kind": "random", "nodes": 3000, "degree": 50}),
    "constant latency": gossip_scenario(network={"latency": "10ms"}),
    "heavy-tailed latency": gossip_scenario(network={"latency": {"kind": "pareto", "min": "1ms", "shape": 1.1}}),
    "microsecond links and hour-long timers": gossip_scenario(
        horizon_ms=3400 * HOUR_MS,
        protocol={"kind": "max-gossip", "period": "1h"},
        network={"latency": {"kind": "uniform", "min": "1us", "max": "3us"}},
    ),
}


def from_garbage(protocol: str, shape: str, nodes: int, trials: int, execution: str) -> dict[str, object]:
    topology = {"kind": shape, "nodes": nodes}
    return {"protocol": protocol, "topology": topology, "execution": execution, "trials": trials, "network": {"loss": "10%"}}


def rows() -> Iterator[Row]:
    yardstick = ring_gossip()
    for name, scenario in GOSSIP.items():
        yield cost(f"Gossip event, {name}", campaign("this", scenario), yardstick, at_most=3)
    for protocol, shape, nodes, trials, execution, goal in [
        ("xu-srimani", "random-tree", 256, 100, "atomic", 3.5),
        ("xu-srimani", "random-tree", 4096, 1, "atomic", 6),
        ("xu-srimani", "star", 500, 60, "atomic", 6),
        ("xu-srimani", "random-tree", 256, 200, "cached", 6),
        ("tree-contained", "random-tree", 256, 20, "atomic", 6),
        ("tree-contained", "random-tree", 256, 200, "cached", 6),
        ("ring-contained", "ring", 256, 6, "atomic", 6),
        ("ring-contained", "ring", 256, 15, "cached", 6),
        ("dijkstra", "ring", 256, 10, "atomic", 6),
        ("dijkstra", "ring", 256, 10, "cached", 6),
        ("spanning-tree-contained", "random", 256, 10, "atomic", 6),
        ("spanning-tree-contained", "random", 256, 40, "cached", 6),
    ]:
        work = campaign("this", from_garbage(protocol, shape, nodes, trials, execution))
        yield cost(f"Event of `{protocol}` over `{execution}`, {shape} of {nodes:,}", work, yardstick, at_most=goal)
