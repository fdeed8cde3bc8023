"""Ring gossip beside other simulators, in events per CPU second of the whole process."""

import subprocess
from collections.abc import Iterator
from dataclasses import replace

from harness import ROOT, SCRATCH, Row, Work, campaign, cost, memory, speed
from workloads import PEERS, gossip_scenario, simcore


def build_peers() -> dict[str, str]:
    ns3 = SCRATCH / "ns3-gossip"
    source = PEERS / "ns3" / "gossip.cc"
    if not ns3.exists() or ns3.stat().st_mtime < source.stat().st_mtime:
        subprocess.run(["g++", "-std=c++17", "-O3", source, "-lns3-core", "-o", ns3], check=True)
    return {"simcore": simcore("gossip"), "ns-3": str(ns3)}


def handlers_against_kernel() -> Row:
    """Both run in the program of examples/outside."""
    subprocess.run(["cargo", "build", "-q", "--release", "-p", "faultgap-outside"], cwd=ROOT, check=True)
    program = str(ROOT / "target" / "release" / "faultgap-outside")
    works = [campaign("handlers", gossip_scenario()), campaign("kernel", gossip_scenario(protocol="kernel-gossip"))]
    handlers, kernel = (replace(work, command=[program, *work.command[1:]]) for work in works)
    return cost("Gossip event as handlers, against the kernel's own `Process`", handlers, kernel, at_most=1.1)


def rows() -> Iterator[Row]:
    peers = build_peers()
    for nodes, horizon_ms, trials, goal in [
        (64, 540_000, 1, 3),
        (1024, 34_000, 1, 4),
        (100_000, 350, 1, 12),
        (1_000_000, 40, 1, 15),
        (64, 200, 3000, 3),
    ]:
        ours = campaign("faultgap", gossip_scenario(nodes, horizon_ms, trials=trials))
        arguments = [str(nodes), str(horizon_ms), str(trials)]
        theirs = [Work(name, [program, *arguments], lambda usage: float(usage.stdout)) for name, program in peers.items()]
        size = f"{nodes:,} nodes" if trials == 1 else f"{trials:,} short trials"
        yield speed(f"Ring gossip against the fastest peer, {size}", ours, *theirs, at_least=goal)
    yield handlers_against_kernel()
    yield memory("Ring gossip, 1,000,000 nodes", campaign("faultgap", gossip_scenario(1_000_000, 40)), at_most=150)
