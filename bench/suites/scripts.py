"""Luau scripts beside the native code that does the same work."""

from collections.abc import Iterator

from harness import ROOT, SCRATCH, Row, Work, campaign, command, speed
from workloads import GOSSIP_NETWORK, gossip_scenario, ring_gossip, simcore


def script(path: str, **options: object) -> dict[str, object]:
    return {"kind": "script", "path": str(ROOT / path), **options}


def both(name: str) -> list[tuple[str, object]]:
    """The protocol as a script, and built in."""
    return [("script", script(f"plugins/scripts/{name}.luau")), ("native", name)]


def compiling(name: str) -> Row:
    """One small trial with the compiler, less the same without it."""

    def measure(rounds: int) -> tuple[float, str]:
        scenario: dict[str, object] = {"protocol": name, "topology": {"kind": "ring", "nodes": 4}}
        works = [campaign(name, {**scenario, "limits": {"compile_scripts": compiles}}, units=None) for compiles in (True, False)]
        compiled, interpreted = (1000 * min(work.run().cpu_seconds for _ in range(3 * rounds)) for work in works)
        return compiled - interpreted, f"compiled {compiled:.0f} ms, interpreted {interpreted:.0f} ms"

    return Row(f"Compiling `{name}`", measure, at_most=50, unit=" ms")


def rows() -> Iterator[Row]:
    gossip = campaign("script", gossip_scenario(protocol=script("plugins/scripts/max-gossip.luau")))
    peer = Work("simcore", [simcore("gossip"), "1024", "34000", "1"], lambda usage: float(usage.stdout))
    yield speed("Scripted ring gossip against Rust on simcore, 1,024 nodes", gossip, peer, at_least=2)
    yield speed("Scripted ring gossip against the built-in", gossip, ring_gossip())
    lossless, coin = {"latency": GOSSIP_NETWORK["latency"]}, script("bench/scripts/coin-loss.luau", at="0s")
    faulty = campaign("script", gossip_scenario(network=lossless, faults=[coin]))
    yield speed("A fault script on every message, against ring gossip", faulty, ring_gossip(), at_least=0.5)
    bursty = campaign("script", gossip_scenario(network=lossless, faults=[script("bench/scripts/bursts.luau", at="0s")]))
    yield speed("A fault script that keeps a table by link, against ring gossip", bursty, ring_gossip())

    for size, scenario in [
        ("over atomic, 256 nodes", {"trials": 600, "topology": {"kind": "random-tree", "nodes": 256}}),
        ("over atomic, one fault in 16 nodes",
         {"trials": 30_000, "topology": {"kind": "random-tree", "nodes": 16}, "start": "legitimate", "faults": ["corrupt"]}),
        ("under a daemon, 256 nodes", {"trials": 4000, "topology": {"kind": "random-tree", "nodes": 256}, "execution": "central"}),
    ]:
        works = [campaign(name, {**scenario, "protocol": protocol}, units="moves") for name, protocol in both("xu-srimani")]
        yield speed(f"Scripted Xu-Srimani {size}", *works, at_least=0.5)

    searching = ["--maximize", "moves", "--budget", "30000000", "--jobs", "1", "--out", str(SCRATCH / "worst.yaml"), "--force"]
    for verb, nodes, options in [("search", 12, searching), ("check", 7, ["--json"])]:
        ring = {"topology": {"kind": "ring", "nodes": nodes}, "execution": "central"}
        works = [Work(name, command(verb, {**ring, "protocol": protocol}, *options), lambda _: 1.0) for name, protocol in both("dijkstra")]
        yield speed(f"`{verb}` of Dijkstra's ring as a script, {nodes} nodes", *works, at_least=0.5)

    grid: dict[str, object] = {"topology": {"kind": "grid", "rows": 8, "columns": 8}}
    for name, scenario, units in [
        ("colouring", {"trials": 2000, "execution": "central"}, "moves"),
        ("spanning-tree", {"trials": 200, "execution": "central"}, "moves"),
        ("link-state", {"horizon": "10s", "network": GOSSIP_NETWORK}, "events"),
        ("stop-and-wait", {"horizon": "50s", "network": GOSSIP_NETWORK}, "events"),
    ]:
        scenario = {**grid, **scenario, "protocol": script(f"bench/scripts/{name}.luau")}
        works = [campaign(form, {**scenario, "limits": {"compile_scripts": form == "compiled"}}, units) for form in ("compiled", "interpreted")]
        yield speed(f"`{name}.luau`, compiled against interpreted", *works)

    yield from map(compiling, ["graph-election", "dfs-paths"])
