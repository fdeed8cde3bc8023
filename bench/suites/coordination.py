"""The cost of one bit at one station, which must not grow with the number of stations."""

from collections.abc import Iterator

from harness import Row, Work, campaign, cost, memory
from workloads import ring_gossip

BITS = 32
CONTEST: dict[str, object] = {"kind": "bitwise-arbitration", "bits": BITS}
CHAIN: dict[str, object] = {"kind": "chain-compute", "bits": BITS, "operation": "multiply"}


def line(protocol: dict[str, object], stations: int, station_bits: int, **changes: object) -> Work:
    """Enough trials for that many bits in all. The units are worked out here, so that no count in the program is trusted."""
    trials = station_bits // (stations * BITS)
    scenario = {"protocol": protocol, "topology": {"kind": "path", "nodes": stations}, "trials": trials, **changes}
    work = campaign(f"{stations:,} stations", scenario)
    return Work(work.name, work.command, lambda _: trials * stations * BITS)


def rows() -> Iterator[Row]:
    short_slot: dict[str, object] = {**CONTEST, "channel": {"slot": "20ns"}}
    workloads: list[tuple[str, dict[str, object], int, dict[str, object]]] = [
        ("a contest", CONTEST, 64_000_000, {}),
        ("a contest with flipped bits", CONTEST, 32_000_000, {"network": {"corrupt": "0.1%"}}),
        ("a contest with too short a slot", short_slot, 64_000_000, {"watch_failure": True}),
        ("a chain pass", CHAIN, 12_800_000, {}),
    ]
    for name, protocol, bits, changes in workloads:
        small = line(protocol, 100, bits, **changes)
        for stations in [3_000, 100_000]:
            large = line(protocol, stations, bits, **changes)
            yield cost(f"A bit of {name}, {stations:,} stations against 100", large, small, at_most=1.5)
    yield cost("A bit of a contest against an event of ring gossip", line(CONTEST, 1000, 64_000_000), ring_gossip(), at_most=1)
    yield memory("A contest of 1,000,000 stations", line(CONTEST, 1_000_000, 32_000_000), at_most=150)
