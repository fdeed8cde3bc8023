"""`faultgap check` beside Storm, spin and stateright, in CPU time and peak memory of the whole process."""

import json
import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import cache

from harness import ROOT, SCRATCH, Row, Usage, Work, command, cost, python_with, speed
from workloads import PEERS


def check(protocol: object, shape: str, nodes: int, daemon: str | None, jobs: int = 1, **more: object) -> list[str]:
    scenario = {"protocol": protocol, "topology": {"kind": shape, "nodes": nodes}, "execution": daemon, **more}
    return command("check", scenario, "--json", "--jobs", str(jobs))


def transitions(usage: Usage) -> float:
    return json.loads(usage.stdout)["transitions"]


def storm(*arguments: object) -> list[str]:
    return [python_with("stormpy==2.0.0"), str(PEERS / "storm" / "check.py"), *map(str, arguments)]


def growth(protocol: str, shape: str, sizes: tuple[int, int], daemon: str = "central", **more: object) -> Row:
    def work(nodes: int) -> Work:
        return Work(f"{nodes} nodes", check(protocol, shape, nodes, daemon, **more), transitions)

    small, large = sizes
    return cost(f"A transition of `{protocol}`, {large} nodes against {small}", work(large), work(small), at_most=1.5)


def compare(protocol: str, nodes: int, daemon: str, engine: str, goal: float) -> Iterator[Row]:
    """`engine` is the fastest of Storm's on this model."""
    ours = Work("faultgap", check(protocol, "ring", nodes, daemon))

    def agrees(usage: Usage) -> float:
        verdict = json.loads(ours.run().stdout)
        value, theirs = verdict["max_expected_steps"] or verdict["worst_steps"], float(usage.stdout.split()[-1])
        if abs(value - theirs) > 1e-3 * value:
            raise SystemExit(f"{protocol} {nodes}: faultgap finds {value}, and Storm's {engine} engine {theirs}")
        return 1.0

    peer = Work(f"Storm's {engine} engine", storm(protocol, nodes, engine), agrees)

    yield speed(f"Checking `{protocol}` on {nodes} nodes against Storm", ours, peer, at_least=goal)
    yield memory(f"Checking `{protocol}` on {nodes} nodes, Storm's memory over ours", ours, peer, at_least=10)


def spin(name: str, model: str, *flags: str) -> str:
    """Builds the verifier of a Promela model, and gives its program. `-o2` keeps variables that are only written."""
    folder = SCRATCH / f"spin-{name}"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "model.pml").write_text(model)
    subprocess.run(["spin", "-o2", "-a", "model.pml"], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    subprocess.run(["gcc", "-O2", "-DNOREDUCE", *flags, "-o", "pan", "pan.c"], cwd=folder, check=True)
    return str(folder / "pan")


RAFT_BOUNDS = {"timers": 2, "duplicates": 1, "crashes": 1}


@cache
def raft_peers() -> tuple[Work, dict[str, Work]]:
    """Ours and theirs. All find the same states, but for those in which our nodes have yet to start."""
    bounds = [str(bound) for bound in RAFT_BOUNDS.values()]
    ours = Work("faultgap", check("raft", "complete", 3, None, check=RAFT_BOUNDS))
    states = json.loads(ours.run().stdout)["explored"] - 3

    def agrees(usage: Usage) -> float:
        if not re.search(rf"\b{states}( states, stored|$)", usage.stdout, re.MULTILINE):
            raise SystemExit(f"faultgap finds {states} states of Raft, and a peer says:\n{usage.stdout}")
        return 1.0

    model = subprocess.run([sys.executable, PEERS / "spin" / "raft.py", *bounds], check=True, capture_output=True, text=True).stdout
    folder = SCRATCH / "stateright"
    subprocess.run(["cargo", "build", "-q", "--release", "--manifest-path", PEERS / "stateright" / "Cargo.toml", "--target-dir", folder], check=True)
    stateright = str(folder / "release" / "stateright-peer")
    commands = {
        "spin": [spin("raft", model, "-DSAFETY", "-DNOBOUNDCHECK", "-DNOFAIR"), "-w22"],
        "stateright breadth first": [stateright, "bfs", *bounds],
        "stateright depth first": [stateright, "dfs", *bounds],
    }
    return ours, {name: Work(name, peer, agrees) for name, peer in commands.items()}


def raft(peer: str) -> Iterator[Row]:
    """The peers are built only once a row needs them. stateright keeps a hash of each state, and not the state."""

    def row(name: str, kind: Callable[..., Row], at_least: float) -> Row:
        def measure(rounds: int) -> tuple[float, str]:
            ours, peers = raft_peers()
            return kind(name, ours, peers[peer], at_least=at_least).measure(rounds)

        return Row(name, measure, at_least=at_least)

    yield row(f"Checking `raft` on 3 nodes against {peer}", speed, 2)
    yield row(f"Checking `raft` on 3 nodes, the memory of {peer} over ours", memory, 1)


def memory(name: str, ours: Work, peer: Work, at_least: float) -> Row:
    def measure(_: int) -> tuple[float, str]:
        mine, theirs = ours.run().peak_mib, peer.run().peak_mib
        return theirs / mine, f"faultgap {mine:.0f} MiB, {peer.name} {theirs:.0f} MiB"

    return Row(name, measure, at_least=at_least)


def chances(_: int) -> tuple[float, str]:
    models = [("herman", 7, "synchronous", 10), ("beauquier-token", 5, "central", 40)]
    errors = []
    for protocol, nodes, daemon, steps in models:
        ours = json.loads(Work("faultgap", check(protocol, "ring", nodes, daemon, check={"within": steps})).run().stdout)
        theirs = float(Work("Storm", storm(protocol, nodes, "sparse", steps)).run().stdout.split()[-1])
        errors.append(abs(ours["within"]["least_chance"] / theirs - 1))
    return max(errors) * 1e9, " and ".join(f"`{protocol}` within {steps} steps" for protocol, *_, steps in models)


def fairness(_: int) -> tuple[float, str]:
    pan = spin("doors", (PEERS / "spin" / "doors.pml").read_text(), "-DNFAIR=3")
    doors = {"kind": "script", "path": str(ROOT / "bench" / "scripts" / "doors.luau")}
    agreed = 0
    for kind, flags in [("none", []), ("weak", ["-f"])]:
        ours = check(doors, "path", 3, "central", start="initial", check={"fairness": kind})
        verdict = json.loads(subprocess.run([*ours, "--out", SCRATCH / "doors.yaml", "--force"], capture_output=True).stdout)
        for claim, holds in [("converges", verdict["converges"]), ("whistles", verdict["properties"] == "holds")]:
            said = subprocess.run([pan, "-a", *flags, "-N", claim], capture_output=True, text=True, cwd=SCRATCH).stdout
            agreed += holds == ("errors: 0" in said) == (kind == "weak")
    return agreed, "convergence and a recurring step, under unfair and weakly fair daemons"


def seconds(name: str, work: Work, scale: float, unit: str, at_most: float) -> Row:
    def measure(rounds: int) -> tuple[float, str]:
        runs = (work.run() for _ in range(rounds))
        return min(usage.cpu_seconds / work.units(usage) for usage in runs) * scale, "CPU time"

    return Row(name, measure, at_most=at_most, unit=unit)


def threads(protocol: str, shape: str, nodes: int, daemon: str | None, *options: str, **more: object) -> Row:
    two, one = (Work(f"--jobs {jobs}", [*check(protocol, shape, nodes, daemon, jobs, **more), *options]) for jobs in (2, 1))
    name = " ".join([f"Checking `{protocol}` on {nodes} nodes", *options])
    return speed(f"{name}, two threads against one", two, one, at_least=1.6, wall=True)


def rows() -> Iterator[Row]:
    yield threads("dijkstra", "ring", 8, "central")
    levels = {"domain": {"x": [0, 2]}}
    yield threads("xu-srimani", "path", 7, "central", check=levels)
    yield threads("raft", "complete", 3, None)
    yield threads("matching", "complete", 5, "central", "--all-graphs", "6")
    yield seconds("Checking the script `matching` on 6 nodes", Work("faultgap", check("matching", "complete", 6, "central")), 1, " s", 3)
    for shape, nodes in [("path", 6), ("path", 7), ("star", 7)]:
        hashed = Work("faultgap", check("xu-srimani", shape, nodes, "central", check=levels), transitions)
        yield seconds(f"A transition without tables, `xu-srimani` on a {shape} of {nodes}", hashed, 1e9, " ns", 120)
    for peer in ["spin", "stateright breadth first", "stateright depth first"]:
        yield from raft(peer)
    yield Row("The least chance of settling in time, its distance from Storm's", chances, at_most=1, unit=" ppb")
    yield Row("Verdicts on fairness that agree with spin's", fairness, at_least=4, unit=" of 4")
    yield from compare("dijkstra", 7, "central", "sparse", 20)
    yield from compare("dijkstra-3", 12, "central", "sparse", 20)
    yield from compare("beauquier-token", 9, "central", "sparse", 20)
    yield from compare("herman", 15, "synchronous", "hybrid", 20)
    yield growth("dijkstra", "ring", (7, 8))
    yield growth("beauquier-token", "ring", (9, 11))
    yield growth("xu-srimani", "path", (6, 7), check=levels)
