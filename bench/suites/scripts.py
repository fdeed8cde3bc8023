"""Luau scripts beside the native code that does the same work."""

from collections.abc import Iterator

from harness import ROOT, Row, campaign, speed
from workloads import GOSSIP_NETWORK, gossip_scenario, ring_gossip


def script(path: str, **options: object) -> dict[str, object]:
    return {"kind": "script", "path": str(ROOT / path), **options}


def rows() -> Iterator[Row]:
    lossless = {"latency": GOSSIP_NETWORK["latency"]}
    for name, changes in [
        ("A fault script on every message", {"network": lossless, "faults": [script("bench/scripts/coin-loss.luau", at="0s")]}),
        ("A scripted plain process", {"protocol": script("plugins/scripts/max-gossip.luau")}),
    ]:
        yield speed(f"{name}, against ring gossip", campaign("script", gossip_scenario(**changes)), ring_gossip(), at_least=0.2)

    for size, goal, scenario in [
        ("over atomic, 256 nodes", 0.1, {"trials": 200, "topology": {"kind": "random-tree", "nodes": 256}}),
        ("over atomic, one fault in 16 nodes", 0.1,
         {"trials": 10_000, "topology": {"kind": "random-tree", "nodes": 16}, "start": "legitimate", "faults": ["corrupt"]}),
        ("under a daemon, 256 nodes", None, {"trials": 400, "topology": {"kind": "random-tree", "nodes": 256}, "execution": "central"}),
    ]:
        protocols = [("script", script("plugins/scripts/xu-srimani.luau")), ("native", "xu-srimani")]
        works = [campaign(name, {**scenario, "protocol": protocol}, units="moves") for name, protocol in protocols]
        yield speed(f"Scripted Xu-Srimani {size}", *works, at_least=goal)
