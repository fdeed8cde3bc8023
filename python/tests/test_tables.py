"""Results as data frames, and in a notebook."""

import base64
import csv
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

import nbformat
import pytest
from nbclient import NotebookClient

import faultgap

Scenario = dict[str, Any]


def test_numbers_are_read_exactly_and_an_empty_value_is_missing(scenario: Scenario) -> None:
    result = faultgap.run(scenario, trials=300, set={"measure.window": {"from": "0s", "to": "700ms"}})
    with (result.folder / "trials.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    for column in ["availability", "stabilization_time_ms"]:
        assert list(result.trials[column]) == [float(row[column]) for row in rows]
    assert result.trials.steps.isna().all()
    assert list(result.episodes.trial) == list(range(300))
    assert all(isinstance(victims, str) for victims in result.episodes.victims)
    assert "from_ms" in result.table("outages")


def test_swept_values_are_numbers_or_their_own_text(scenario: Scenario) -> None:
    names = ["None", "=1+1", "'quoted", 'a, "b"', "NA", "007", "naïve 😀"]
    cases = {name: {"network.latency": f"{1 + place}ms"} for place, name in enumerate(names)}
    sweep = {"topology.nodes": [10, 9], "horizon": ["30s", "5s"]}
    result = faultgap.run({**scenario, "cases": cases, "sweep": sweep}, trials=1)
    for table in result.trials, result.episodes:
        assert list(table.groupby("case", observed=True).size().items()) == [(name, 4) for name in names]
        assert list(table["horizon"].cat.categories) == ["30s", "5s"]
        assert table["topology.nodes"].sum() == 14 * 19


def test_rows_that_were_cut_or_replaced_are_never_handed_out(scenario: Scenario) -> None:
    first = faultgap.run(scenario, "out")
    second = faultgap.run(scenario, "out", seed=2)
    with pytest.raises(faultgap.BadInput, match="replaced"):
        first.table("trials")
    with pytest.raises(faultgap.BadInput, match="replaced"):
        faultgap.compare(first, second)
    faultgap.run(scenario, "out", seed=2)
    assert len(second.trials) == 5

    episodes = Path("out/episodes.csv")
    episodes.write_text("".join(episodes.read_text().splitlines(keepends=True)[:-1]))
    with pytest.raises(faultgap.BadInput, match=r"episodes\.csv"):
        second.table("episodes")
    with pytest.raises(faultgap.BadInput, match=r"episodes\.csv"):
        faultgap.load("out")


def test_a_folder_of_format_1_loads() -> None:
    result = faultgap.load(Path(__file__).parents[2] / "tests/fixtures/format-1")
    assert (len(result.trials), len(result.episodes), len(result.table("outages"))) == (8, 16, 13)


def test_a_result_shows_its_finding_and_charts_and_keeps_text_as_text(scenario: Scenario) -> None:
    result = faultgap.run({**scenario, "name": "<script>alert(1)</script>"})
    page = result._repr_html_()
    assert "<script>" not in page
    assert "Exactly 1 of 12 nodes" in page
    images = [base64.b64decode(data).decode() for data in re.findall('base64,([^"]*)', page)]
    assert images
    assert sorted(images) == sorted(file.read_text() for file in result.folder.glob("charts/*"))


def test_the_notebook_runs() -> None:
    notebook = nbformat.read(Path(__file__).parents[1] / "tour.ipynb", as_version=4)
    NotebookClient(notebook).execute()
    pages = [
        output.get("data", {}).get("text/html", "") for cell in notebook.cells for output in cell.get("outputs", [])
    ]
    assert any("image/svg" in page for page in pages)


def test_the_examples_in_the_manual_run() -> None:
    checkout = Path(__file__).parents[2]
    for page in [checkout / "README.md", checkout / "docs/python.md"]:
        examples = re.findall(r"^```python\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)
        assert examples
        subprocess.run([sys.executable, "-c", "".join(examples)], check=True)


def test_an_edited_file_leaves_its_earlier_result_to_compare_with() -> None:
    results = []
    for nodes in 5, 30:
        Path("ring.yaml").write_text(
            f"{{protocol: dijkstra, execution: central, topology: {{kind: ring, nodes: {nodes}}}}}"
        )
        results.append(faultgap.run("ring.yaml"))
    assert not faultgap.compare(*results).passed
