from pathlib import Path
from typing import Any

import pytest


@pytest.fixture(autouse=True)
def empty_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    """Each test runs in a folder of its own, on the program that was installed with the package."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("FAULTGAP", raising=False)


@pytest.fixture
def scenario() -> dict[str, Any]:
    return {
        "name": "small",
        "trials": 5,
        "protocol": "tree-contained",
        "topology": {"kind": "random-tree", "nodes": 12},
        "start": "legitimate",
        "faults": ["corrupt"],
    }
