"""Reading a graph file, beside networkx."""

import random
from collections.abc import Iterator
from pathlib import Path

from harness import FAULTGAP, SCRATCH, Row, Work, command, cost, python_with, speed

GRAPHML = '<graphml xmlns="http://graphml.graphdrawing.org/xmlns"><graph edgedefault="undirected">'
# The file's opening, a node, an edge, its closing, and the function of networkx that reads it.
FORMATS: dict[str, tuple[str, str, str, str, str]] = {
    "txt": ("", "", "{} {}\n", "", "read_edgelist"),
    "gml": ("graph [\n", 'node [ id {0} label "{0}" ]\n', "edge [ source {} target {} ]\n", "]\n", "read_gml"),
    "graphml": (GRAPHML, '<node id="{}"/>\n', '<edge source="{}" target="{}"/>\n', "</graph></graphml>\n", "read_graphml"),
    "dot": ("graph {\n", "", "{} -- {};\n", "}\n", "nx_pydot.read_dot"),
}


def graph_file(extension: str, edges: int) -> Path:
    path = SCRATCH / f"graph-{edges}.{extension}"
    if not path.exists():
        opening, node, edge, closing, _ = FORMATS[extension]
        draws, nodes = random.Random(1), edges // 5
        pairs = ((a, b) for a in range(5, nodes + 5) for b in draws.sample(range(a), 5))
        body = "".join(node.format(n) for n in range(nodes + 5)) + "".join(edge.format(*pair) for pair in pairs)
        path.write_text(opening + body + closing)
    return path


def matrix_file(size: int) -> Path:
    path = SCRATCH / f"matrix-{size}.csv"
    if not path.exists():
        draws = random.Random(1)
        lines = (",".join("0" if a == b else f"{draws.uniform(1, 300):.2f}" for b in range(size)) for a in range(size))
        path.write_text("\n".join(lines) + "\n")
    return path


def read(extension: str, edges: int) -> Work:
    return Work(f"{edges:,} edges", [FAULTGAP, "topology", str(graph_file(extension, edges)), "--json"], lambda _: edges)


def rows() -> Iterator[Row]:
    python = python_with("networkx", "numpy", "pydot")
    for extension, (*_, function) in FORMATS.items():
        # networkx takes minutes over a million edges, so it reads fewer. Its start-up then weighs a little more.
        edges = {"txt": 1_000_000, "dot": 2000}.get(extension, 100_000)
        code = f"import networkx; networkx.{function}({str(graph_file(extension, edges))!r})"
        theirs = Work("networkx", [python, "-c", code], lambda _, edges=edges: edges)
        yield speed(f"Reading an edge of `.{extension}` against networkx", read(extension, 1_000_000), theirs, at_least=10)
    yield cost("Reading an edge of `.gml`, 1,000,000 against 100,000", read("gml", 1_000_000), read("gml", 100_000))

    matrix, entries = str(matrix_file(3000)), 3000 * 3000
    loadtxt = Work("numpy.loadtxt", [python, "-c", f"import numpy; numpy.loadtxt({matrix!r}, delimiter=',')"], lambda _: entries)
    described = Work("`topology`", [FAULTGAP, "topology", matrix], lambda _: entries)
    yield cost("Reading an entry of a 3,000 by 3,000 matrix, against NumPy", described, loadtxt, at_most=2)
    topology = {"kind": "file", "path": matrix, "latency": {"kind": "matrix", "unit": "ms", "round_trip": True}}
    validated = Work("`validate`", command("validate", {"protocol": "max-gossip", "topology": topology}), lambda _: entries)
    yield cost("The same matrix as a scenario's links, against NumPy", validated, loadtxt, at_most=3)
