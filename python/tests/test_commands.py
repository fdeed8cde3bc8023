"""`check`, `search`, `compare` and `replay`."""

from pathlib import Path
from typing import Any

import networkx as nx
import pytest

import faultgap

Scenario = dict[str, Any]
RING: Scenario = {"protocol": "dijkstra", "topology": {"kind": "ring", "nodes": 4}, "execution": "central"}


def test_check_and_search_agree_on_the_worst_case() -> None:
    proof = faultgap.check(RING)
    assert proof.passed
    assert proof["configurations"] == 4**4
    assert faultgap.search(RING, "steps", budget=10**6)["best"] == proof["worst_steps"] > 0


def test_a_refutation_comes_with_a_scenario_that_stands_alone(scenario: Scenario) -> None:
    claim = {"metric": "contamination_number", "at_most": 1}
    settings = {"protocol": "xu-srimani", "topology": nx.path_graph(4), "execution": "central", "expect": [claim]}
    assert not faultgap.check(scenario, set=settings, containment=True, out="found.yaml").passed
    assert not faultgap.run("found.yaml").passed


def test_compare_fails_on_slower_links(scenario: Scenario) -> None:
    old = faultgap.run(scenario, trials=30)
    slow = faultgap.run(scenario, trials=30, set={"network.latency": "50ms"})
    assert faultgap.compare(old, old.folder).passed
    assert not faultgap.compare(old, slow, markdown="changes.md").passed
    assert Path("changes.md").exists()


def test_a_replay_ends_with_the_row_of_its_trial(scenario: Scenario) -> None:
    result = faultgap.run(scenario)
    replay = faultgap.replay(result, result.trials.trial[3], from_="0s")
    assert replay.events.row.iloc[-1]["stabilization_time_ms"] == result.trials.stabilization_time_ms[3]
    assert "space-time" in replay.charts
    with pytest.raises(faultgap.BadInput, match="no trial 5"):
        faultgap.replay(result, 5)
