"""Repair over real sockets beside the simulator's, on scenarios/live.yaml. These rows need an idle machine."""

import json
from collections.abc import Iterator
from functools import cache, partial
from typing import Any

from harness import FAULTGAP, SCRATCH, Row, Work


@cache
def summary() -> dict[str, Any]:
    """The run fails unless every live trial settles with at most one node changed."""
    folder = SCRATCH / "live"
    Work("live", [FAULTGAP, "live", "scenarios/live.yaml", "--out", str(folder), "--force"]).run()
    return json.loads((folder / "summary.json").read_text())


def repair_ratio(case: str, _rounds: int) -> tuple[float, str]:
    live, simulated = (
        next(cell["metrics"] for cell in summary()[side] if cell["values"]["case"] == case)
        for side in ["cells", "simulation"]
    )
    ours, theirs = (metrics["stabilization_time_ms"]["median"]["value"] for metrics in [live, simulated])
    return ours / theirs, (
        f"live {ours:.0f} ms, simulated {theirs:.0f} ms, at most {live['contamination_number']['max']:g} node changed, "
        f"events {live['mean_lateness_ms']['mean']['value']:.2f} ms late"
    )


def rows() -> Iterator[Row]:
    for case in ["tree", "ring"]:
        name = f"Median repair time, live over simulated: `{case}-contained`, 256 nodes, 30% loss"
        yield Row(name, partial(repair_ratio, case), at_least=0.75, at_most=1.25)
