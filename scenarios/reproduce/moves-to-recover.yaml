name: moves-to-recover
description: The fault gap in moves after one corrupted node, with and without containment, on trees of 8 to 1,024 nodes.
trials: 1000

topology: {kind: random-tree, nodes: 8}
execution: central
start: legitimate
faults: [corrupt]

sweep:
  protocol: [xu-srimani, tree-contained, tree-contained-local]
  topology.nodes: [8, 16, 32, 64, 128, 256, 512, 1024]

expect:
  - {metric: moves, equals: 1, where: {protocol: tree-contained}}
  - {metric: restored, equals: 1, where: {protocol: [tree-contained, tree-contained-local]}}
  - {metric: contamination_radius_all, at_most: 1, where: {protocol: tree-contained-local}}

report:
  charts:
    - {x: topology.nodes, y: moves, series: protocol, title: The fault gap in moves}
    - {kind: ecdf, y: moves, series: protocol, title: The fault gap at each size}
    - {x: topology.nodes, y: leader_changes, series: protocol}
