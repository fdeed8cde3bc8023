"""Links with more to them than latency and loss, and long lists of them."""

from collections.abc import Iterator

from harness import Row, Work, campaign, command, cost
from workloads import GOSSIP_NETWORK, gossip_scenario, ring_gossip

NETWORKS: dict[str, dict[str, object]] = {
    "jitter": {"jitter": "500us"},
    "a bandwidth and a queue": {"bandwidth": "1Mbit/s", "queue": 100, "message_size": 125},
}


def overridden(entries: int, cells: int) -> Work:
    """`validate` on a ring in which every edge has a latency and a loss of its own, and one of them is swept."""
    links = [{"between": [node, (node + 1) % entries], "latency": f"{node + 1}us", "loss": node / 1e6} for node in range(entries)]
    sweep = {"network.links.0.latency": [f"{cell + 1}ms" for cell in range(cells)]}
    scenario = gossip_scenario(entries, 100, network={"links": links}, sweep=sweep)
    return Work(f"{entries:,} entries in {cells:,} cells", command("validate", scenario), lambda _: entries * cells)


def rows() -> Iterator[Row]:
    for name, network in NETWORKS.items():
        yield cost(f"Gossip event with {name}", campaign("this", gossip_scenario(network=GOSSIP_NETWORK | network)), ring_gossip())

    def growth(_: int) -> tuple[float, str]:
        one, hundred = (overridden(5000, cells).run().peak_mib for cells in (1, 100))
        return hundred / one, f"{one:.0f} MiB, {hundred:.0f} MiB"

    yield Row("Memory of 5,000 link entries in 100 cells against 1", growth, at_most=2)
    yield cost("Planning a link entry, 50,000 against 5,000", overridden(50_000, 10), overridden(5000, 10), at_most=2)
