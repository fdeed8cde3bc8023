"""What a unit of `search`'s budget costs, on a small network and on one of ten times the nodes."""

from collections.abc import Iterator

from harness import SCRATCH, Row, Work, command, cost

BUDGET = 10_000_000


def search(protocol: str, shape: str, nodes: int, execution: str) -> Work:
    scenario: dict[str, object] = {"protocol": protocol, "topology": {"kind": shape, "nodes": nodes}, "execution": execution}
    options = ["--maximize", "moves", "--budget", str(BUDGET), "--jobs", "1", "--out", str(SCRATCH / "worst.yaml"), "--force"]
    return Work(f"{nodes} nodes", command("search", scenario, *options), lambda _: BUDGET)


def rows() -> Iterator[Row]:
    for method, protocol, shape, nodes, execution in [
        ("guided", "dijkstra", "ring", 12, "central"),
        ("guided", "xu-srimani", "random-tree", 16, "central"),
        ("sampled", "xu-srimani", "random-tree", 16, "atomic"),
    ]:
        large, small = (search(protocol, shape, size, execution) for size in (10 * nodes, nodes))
        yield cost(f"A unit of {method} search on ten times the nodes, `{protocol}`", large, small)
