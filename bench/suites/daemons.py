"""What a daemon's move costs on about 20,000 nodes against 2,000, set-up included. Both sizes are prime."""

from collections.abc import Iterator

from harness import Row, Work, campaign, cost

SMALL, LARGE = 2003, 20_011
MOVES_PER_NODE = 25

# `adaptive-bit` is left out, since its state grows with the network.
PROTOCOLS = {
    "random-tree": ["xu-srimani", "tree-contained", "tree-contained-local", "antonoiu-srimani", "alvarado-fernandez"],
    "ring": [
        "ring-max", "ring-contained", "huang", "huang-mutex", "itkis", "beauquier", "beauquier-token",
        "dijkstra", "dijkstra-3", "dijkstra-4", "herman", "israeli-jalfon",
    ],
    "grid": [
        "persistent-bit", "spanning-tree", "spanning-tree-priority", "spanning-tree-contained",
        "colouring", "colouring-superstabilizing",
    ],
}
LOCKSTEP = {"alvarado-fernandez", "herman"}
DAEMONS = ["locally-central", "round-robin", "priority", "greedy"]


def moves(protocol: str, shape: str, daemon: str, nodes: int) -> Work:
    """From a random start, with the same allowance of moves for each node, and as many nodes in all, at both sizes."""
    many_at_once = daemon in ("synchronous", "distributed", "locally-central")
    # A colouring needs about one move for each node.
    repeats = 40 if protocol.startswith("colouring") else 4
    scenario = {
        "protocol": protocol,
        "topology": {"kind": shape, "nodes": nodes},
        "execution": daemon,
        "stop": "settled",
        "horizon": f"{MOVES_PER_NODE * (2 if many_at_once else nodes)}ms",
        "trials": repeats * round(LARGE / nodes),
    }
    return campaign(f"{nodes:,} nodes", scenario, units="moves")


def row(protocol: str, shape: str, daemon: str) -> Row:
    large, small = (moves(protocol, shape, daemon, nodes) for nodes in (LARGE, SMALL))
    return cost(f"A move on ten times the nodes, {protocol}, {daemon}", large, small, at_most=1.5)


def rows() -> Iterator[Row]:
    for shape, protocols in PROTOCOLS.items():
        for protocol in protocols:
            yield row(protocol, shape, "synchronous" if protocol in LOCKSTEP else "central")
    yield row("ring-max", "ring", "distributed")
    for daemon in DAEMONS:
        yield row("xu-srimani", "random-tree", daemon)
