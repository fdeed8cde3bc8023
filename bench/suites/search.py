"""What a unit of `search`'s budget costs, beside a move or an event of `run` on the same scenario."""

from collections.abc import Iterator

from harness import SCRATCH, Row, Work, campaign, command, cost

BUDGET = 10_000_000


def row(method: str, scenario: dict[str, object], metric: str, units: str, trials: int, place: str) -> Row:
    options = ["--maximize", metric, "--budget", str(BUDGET), "--jobs", "1", "--out", str(SCRATCH / "worst.yaml"), "--force"]
    search = Work("search", command("search", scenario, *options), lambda _: BUDGET)
    return cost(f"{method} search against `run`, {place}", search, campaign("run", {**scenario, "trials": trials}, units), at_most=3)


def rows() -> Iterator[Row]:
    for nodes, trials in [(12, 100_000), (120, 5000)]:
        ring: dict[str, object] = {"protocol": "dijkstra", "topology": {"kind": "ring", "nodes": nodes}, "execution": "central", "stop": "settled"}
        yield row("Guided", ring, "steps", "moves", trials, f"`dijkstra` on {nodes} nodes")
    for nodes, trials in [(16, 10_000), (256, 100)]:
        tree: dict[str, object] = {"protocol": "xu-srimani", "topology": {"kind": "random-tree", "nodes": nodes}}
        yield row("Sampled", tree, "moves", "events", trials, f"`xu-srimani` over `atomic` on {nodes} nodes")
