"""Reading a graph file, beside networkx."""

import random
from collections.abc import Iterator
from pathlib import Path

from harness import FAULTGAP, SCRATCH, Row, Work, cost, python_with, speed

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


def read(extension: str, edges: int) -> Work:
    return Work(f"{edges:,} edges", [FAULTGAP, "topology", str(graph_file(extension, edges)), "--json"], lambda _: edges)


def rows() -> Iterator[Row]:
    python = python_with("networkx", "pydot")
    for extension, (*_, function) in FORMATS.items():
        # networkx takes minutes over a million edges, so it reads fewer. Its start-up then weighs a little more.
        edges = {"txt": 1_000_000, "dot": 2000}.get(extension, 100_000)
        code = f"import networkx; networkx.{function}({str(graph_file(extension, edges))!r})"
        theirs = Work("networkx", [python, "-c", code], lambda _, edges=edges: edges)
        yield speed(f"Reading an edge of `.{extension}` against networkx", read(extension, 1_000_000), theirs, at_least=10)
    yield cost("Reading an edge of `.gml`, 1,000,000 against 100,000", read("gml", 1_000_000), read("gml", 100_000))
