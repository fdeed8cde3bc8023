"""networkx graphs as topologies."""

from typing import Any

import networkx as nx
import numpy as np
import pytest

import faultgap

GOSSIP: dict[str, Any] = {"trials": 2, "protocol": "spanning-tree", "start": "legitimate", "faults": ["corrupt"]}


@pytest.mark.parametrize(
    "graph",
    [
        nx.karate_club_graph(),
        nx.grid_2d_graph(3, 4),
        nx.florentine_families_graph(),
        nx.random_geometric_graph(10, 2, seed=1),
        nx.relabel_nodes(nx.path_graph(4), {node: np.int64(10 * node) for node in range(4)}),
        nx.relabel_nodes(nx.path_graph(3), {node: frozenset([node, 7]) for node in range(3)}),
        nx.cycle_graph(5).to_directed(),
        nx.MultiGraph(nx.cycle_graph(5)),
    ],
)
def test_any_graph_serves(graph: nx.Graph) -> None:
    trials = faultgap.run({**GOSSIP, "topology": graph}).trials
    assert (set(trials.nodes), set(trials.edges)) == ({len(graph)}, {nx.Graph(graph).number_of_edges()})


def test_link_attributes_give_the_rows_of_the_same_settings() -> None:
    graph = nx.path_graph(6)
    links = [{"between": edge, "latency": "40ms", "loss": 0.25} for edge in graph.edges]
    plain = faultgap.run({**GOSSIP, "topology": graph, "network": {"links": links}})
    nx.set_edge_attributes(graph, np.float32(40), "latency_ms")
    nx.set_edge_attributes(graph, 0.25, "loss")
    nx.set_edge_attributes(graph, float("nan"), "cost")
    assert faultgap.run({**GOSSIP, "topology": graph}).trials.equals(plain.trials)

    renamed = nx.path_graph(6)
    nx.set_edge_attributes(renamed, "40ms", "lag")
    topology = {"kind": "file", "path": renamed, "latency": {"kind": "attribute", "name": "lag"}}
    assert faultgap.run({**GOSSIP, "topology": topology, "network": {"loss": 0.25}}).trials.equals(plain.trials)


def test_graphs_can_be_swept_and_the_folder_alone_runs_them_again() -> None:
    result = faultgap.run({**GOSSIP, "sweep": {"topology": [nx.path_graph(4), nx.petersen_graph()]}})
    assert list(result.trials.edges) == [3, 3, 15, 15]
    assert faultgap.run(result.folder, "again").trials.equals(result.trials)


def test_a_fault_names_nodes_as_the_graph_does() -> None:
    faults = [{"kind": "corrupt", "nodes": ["Medici"]}]
    result = faultgap.run({**GOSSIP, "topology": nx.florentine_families_graph(), "faults": faults})
    assert set(result.episodes.victims) == {"Medici"}


def test_ids_of_more_than_64_bits_stay_exact() -> None:
    ids = [2**64, 2**64 + 1]
    faults = [{"kind": "corrupt", "nodes": "all"}]
    result = faultgap.run({"trials": 1, "protocol": "colouring", "topology": nx.path_graph(ids), "faults": faults})
    assert result.episodes.victims[0].split() == list(map(str, ids))
