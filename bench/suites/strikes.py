"""How the cost of a trial grows with the number of its faults. At ten times the size, linear growth is 10x.

`colouring` mends each fault where it struck, so that its own work is linear too.
"""

from collections.abc import Callable, Iterator

from harness import Row, campaign, cost

Scenario = dict[str, object]


def spikes(nodes: int) -> Scenario:
    on_edges = [{"between": [node, (node + 1) % nodes], "for": f"{500_000 + node}us"} for node in range(nodes)]
    return {
        "protocol": "max-gossip",
        "topology": {"kind": "ring", "nodes": nodes},
        "horizon": "1s",
        "faults": [{"kind": "spike", "delay": "1ms", "at": "0s", **edge} for edge in on_edges],
    }


def listed(faults: int) -> Scenario:
    return {
        "protocol": "colouring",
        "topology": {"kind": "random-tree", "nodes": 1000},
        "start": "legitimate",
        "faults": [{"kind": "corrupt", "at": f"{index * 50}ms"} for index in range(faults)],
    }


def overlapping(nodes: int) -> Scenario:
    return {
        "protocol": "colouring",
        "topology": {"kind": "random-tree", "nodes": nodes},
        "start": "legitimate",
        "faults": [{"kind": "corrupt", "at": "0s", "every": "1ms", "count": nodes}],
    }


def rows() -> Iterator[Row]:
    workloads: list[tuple[str, Callable[[int], Scenario], int]] = [
        ("A `spike` on each link of a ring", spikes, 3000),
        ("Listed faults", listed, 2000),
        ("Overlapping strikes, as many as there are nodes", overlapping, 10_000),
    ]
    for name, scenario, size in workloads:
        large, small = (campaign(f"{count:,}", scenario(count), units=None) for count in (10 * size, size))
        yield cost(f"{name}, {10 * size:,} against {size:,}", large, small, at_most=15)
