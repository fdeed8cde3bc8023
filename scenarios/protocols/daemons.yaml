name: daemons
description: Moves, steps and rounds to one privilege on Dijkstra's three-state ring, under each daemon.

protocol: dijkstra-3
topology: {kind: ring, nodes: 32}

sweep:
  execution: [central, locally-central, distributed, synchronous, round-robin, priority, greedy]

expect:
  - {metric: settled, equals: 1}
  - {metric: most_privileges, equals: 1}
  - {metric: fewest_grants, at_least: 1}

report:
  charts:
    - {x: execution, y: moves}
    - {x: execution, y: steps}
    - {x: execution, y: rounds}
