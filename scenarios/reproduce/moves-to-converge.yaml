name: moves-to-converge
description: Moves to elect a leader from a random state, with and without containment, on trees of 8 to 1,024 nodes.
trials: 300

topology: {kind: random-tree, nodes: 8}
execution: central

cases:
  xu-srimani: {protocol: xu-srimani}
  tree-contained: {protocol: tree-contained}
  threshold 0: {protocol: {kind: tree-contained, threshold: 0}}
  tree-contained-local: {protocol: tree-contained-local}
sweep:
  topology.nodes: [8, 16, 32, 64, 128, 256, 512, 1024]

expect:
  - {metric: leaders, equals: 1}
  - {metric: settled, equals: 1}

report:
  charts:
    - {x: topology.nodes, y: moves, series: case, title: Moves to converge}
    - {kind: box, x: topology.nodes, y: moves, series: case, title: Moves to converge at each size}
