name: tree-elections
description: Moves and rounds to elect a leader on a random tree, for each tree protocol under its own daemon.

topology: {kind: random-tree, nodes: 8}
execution: central

cases:
  xu-srimani: {protocol: xu-srimani}
  tree-contained: {protocol: tree-contained}
  tree-contained-local: {protocol: tree-contained-local}
  antonoiu-srimani: {protocol: antonoiu-srimani}
  alvarado-fernandez: {protocol: alvarado-fernandez, execution: synchronous}
sweep:
  topology.nodes: [8, 32, 128]

expect:
  - {metric: settled, equals: 1}
  - {metric: leaders, equals: 1}

report:
  charts:
    - {x: topology.nodes, y: moves, series: case}
    - {x: topology.nodes, y: rounds, series: case}
