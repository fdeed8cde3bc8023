name: token-ring
description: Dijkstra's K-state ring on 5 nodes. `faultgap check` proves that no run takes more than 24 steps.
protocol: dijkstra
topology: {kind: ring, nodes: 5}
execution: central

expect:
  - {metric: settled, equals: 1}
  - {metric: steps, at_most: 24}
