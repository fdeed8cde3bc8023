name: techniques
description: The containment techniques side by side, after one corrupted node on tori of growing size.
trials: 200

topology: {kind: torus, nodes: 16}
execution: central
start: legitimate
faults: [corrupt]

cases:
  persistent-bit: {protocol: persistent-bit}
  spanning-tree: {protocol: spanning-tree}
  spanning-tree-priority: {protocol: spanning-tree-priority}
  spanning-tree-contained: {protocol: spanning-tree-contained}
  adaptive-bit: {protocol: adaptive-bit, execution: synchronous}
  colouring-superstabilizing: {protocol: colouring-superstabilizing}
sweep:
  topology.nodes: [16, 36, 64, 144]

expect:
  - {metric: contamination_number, at_most: 1, where: {case: [spanning-tree-priority, spanning-tree-contained]}}

report:
  charts:
    - {x: topology.nodes, y: contamination_number_output, series: case, title: Nodes whose output changed}
    - {x: topology.nodes, y: contamination_number_all, series: case, title: Nodes that changed any variable}
    - {x: topology.nodes, y: rounds, series: case, title: Rounds until all is quiet}
