name: hostile-daemons
description: How do moves to converge grow on a path when the daemon does not pick at random?
trials: 100

protocol: tree-contained
topology: {kind: path, nodes: 8}

sweep:
  execution: [central, round-robin, priority, greedy]
  topology.nodes: [8, 16, 32, 64, 128]

expect:
  - {metric: settled, equals: 1}

report:
  charts:
    - {x: topology.nodes, y: moves, series: execution, stat: max}
