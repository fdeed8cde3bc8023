"""The cost of a gossip event with each fault model in force, and with all of them waiting for their time."""

from collections.abc import Iterator

from harness import Row, campaign, cost
from workloads import GOSSIP_NETWORK, gossip_scenario, ring_gossip

OFTEN: dict[str, object] = {"every": "10ms"}
BRIEFLY: dict[str, object] = {"every": "10ms", "for": "5ms"}
FAULTS: dict[str, dict[str, object]] = {
    "corrupt": OFTEN,
    "bit-flip": OFTEN,
    "wipe": OFTEN,
    "garbage": OFTEN,
    "cut": {},
    "partition": {"groups": [[0, 1, 2], "rest"]},
    "flap": {"down": "10ms", "up": "10ms"},
    "spike": {"delay": "5ms"},
    "degrade": {"loss": "1%"},
    "crash": BRIEFLY,
    "pause": BRIEFLY,
    "churn": {"mttf": "10s", "mttr": "100ms"},
    "drift": {"nodes": "all", "spread": "5%"},
    "malicious": {"for": "33s"},
    "link-down": BRIEFLY,
    "leave": BRIEFLY,
}
# These hold edges back from the start, so what costs is the wait.
AWAITED = ["link-up", "join"]
NETWORKS: dict[str, dict[str, object]] = {
    "bursty loss": {"loss": {"kind": "bursty", "rate": "5%", "burst": 4}},
    "duplication, reordering and FIFO": {"duplicate": "5%", "reorder": "5%", "fifo": True},
}


def rows() -> Iterator[Row]:
    yardstick = ring_gossip()
    waiting = [{"kind": kind, **options, "at": "33999ms"} for kind, options in FAULTS.items()]
    yield cost("Gossip event, faults not yet struck", campaign("this", gossip_scenario(faults=waiting)), yardstick, at_most=1.1)
    for kind, options in FAULTS.items():
        scenario = gossip_scenario(faults=[{"kind": kind, "at": "0s", **options}])
        yield cost(f"Gossip event under `{kind}`", campaign("this", scenario), yardstick)
    for kind in AWAITED:
        scenario = gossip_scenario(faults=[{"kind": kind, "at": "33999ms"}])
        yield cost(f"Gossip event, awaiting `{kind}`", campaign("this", scenario), yardstick)
    for name, network in NETWORKS.items():
        yield cost(f"Gossip event with {name}", campaign("this", gossip_scenario(network=GOSSIP_NETWORK | network)), yardstick)
