"""Checks `faultgap schema` with an independent validator.

Usage: python3 check.py FAULTGAP FOLDER...   (every .yaml file under the folders must be accepted)
Needs the packages jsonschema and PyYAML.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml
from jsonschema import Draft7Validator
from jsonschema.exceptions import best_match

BASE = {"protocol": "xu-srimani", "topology": {"kind": "path", "nodes": 8}}

# Each replaces keys of BASE. The schema and `faultgap validate` must give the same answer.
ACCEPTED = """
{trials: '1_000', seed: 1e3, name: 2024, horizon: 1500 µs}
{trials: 1000.0, description: null, faults: null, network: null}
{network: {loss: 5%, latency: 2 s, duplicate: '0.1'}}
{network: {loss: {kind: bursty, rate: 20%, burst: 5}, links: [{between: [0, '1'], latency: 80ms}]}}
{protocol: {kind: xu-srimani}, start: {kind: legitimate}, execution: central, watch_failure: 'no'}
{protocol: {kind: tree-contained, threshold: 2}, stop: {kind: held, for: 10s}}
{faults: [corrupt, {kind: crash, name: down, at: settled, for: 1s, nodes: leader, recover: reset}]}
{faults: [{kind: corrupt, at: 0, every: {kind: exponential, mean: 1s}, count: 3, nodes: {random: 2, among: leaves}}]}
{faults: [{kind: corrupt, every: settled, count: 2, nodes: [1, 2], offset: [-1, 3]}]}
{faults: [{kind: partition, groups: [[0, 1, 2], rest], for: 1s}]}
{topology: random-tree, sweep: {topology.nodes: [8, 1_000]}}
{topology: {nodes: 8}, sweep: {topology.kind: [path, star]}}
{protocol: null, sweep: {protocol: [xu-srimani, {kind: tree-contained}]}}
{faults: [{kind: corrupt, name: hit}], sweep: {faults.hit.nodes.random: [1, 2], faults.0.at: [1s, settled]}}
{cases: {plain: null, lossy: {network.loss: 30%}}, expect: [{metric: moves, at_most: 9, where: {case: plain}}]}
{compare: {alpha: 1%, metrics: {moves: {stat: p95, tolerance: 10%}}}}
"""
REFUSED = """
{trails: 10}
{trials: many}
{trials: 1.5}
{trials: -1}
{horizon: 10}
{horizon: 10 sek}
{protocol: xu-srimany}
{protocol: {kind: xu-srimani, threshold: 2}}
{protocol: {knd: xu-srimani}}
{topology: {kind: path, node: 8}}
{topology: {kind: Path, nodes: 8}}
{topology: {path: {nodes: 8}}}
{network: {los: 5%}}
{network: {loss: 5}}
{network: {loss: '0,05'}}
{network: {latency: {_scalar: 5ms}}}
{network: {links: [{between: [0, 1, 2], loss: 5%}]}}
{faults: [corupt]}
{faults: [{kind: corrupt, evry: 1s}]}
{faults: [{kind: corrupt, recover: reset}]}
{faults: [{kind: corrupt, nodes: {randon: 1}}]}
{faults: [{kind: corrupt, at: setled}]}
{sweep: {network.los: [0, 5%]}}
{sweep: {network.loss: 5%}}
{sweep: {protocol: [xu-srimany]}}
{sweep: {trials: [1, 2]}}
{protocol: tree-contained, sweep: {protocol.treshold: [2, 7]}}
{faults: [corrupt], sweep: {faults.0.nodez: [leader]}}
{cases: {lossy: {network.los: 30%}}}
{expect: [{metric: moves, at_mots: 9}]}
{expect: [{metric: moves, at_most: 9, where: {protocl: xu-srimani}}]}
"""


def faultgap_accepts(faultgap: str, scenario: object) -> bool:
    with tempfile.NamedTemporaryFile("w", suffix=".yaml", encoding="utf-8") as file:
        yaml.safe_dump(scenario, file)
        file.flush()
        return subprocess.run([faultgap, "validate", file.name], capture_output=True, check=False).returncode == 0


def main(faultgap: str, *folders: str) -> int:
    schema = json.loads(subprocess.run([faultgap, "schema"], capture_output=True, check=True).stdout)
    Draft7Validator.check_schema(schema)
    validator = Draft7Validator(schema)
    faults = []
    files = [file for folder in folders for file in sorted(Path(folder).rglob("*.yaml"))]
    if not files:
        faults.append("no scenario was found")
    for file in files:
        if error := best_match(validator.iter_errors(yaml.safe_load(file.read_bytes()))):
            faults.append(f"{file}: {error.json_path}: {error.message}")
    cases = [(line, valid) for lines, valid in [(ACCEPTED, True), (REFUSED, False)] for line in lines.strip().splitlines()]
    for line, valid in cases:
        scenario = BASE | yaml.safe_load(line)
        for judge, accepts in [("the schema", validator.is_valid(scenario)), ("faultgap", faultgap_accepts(faultgap, scenario))]:
            if accepts != valid:
                faults.append(f"{judge} {'accepts' if accepts else 'refuses'} {line}")
    print("\n".join(faults) or f"ok: {len(files)} files and {len(cases)} cases")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
