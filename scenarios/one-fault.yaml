name: one-fault
description: One corrupted node in a small tree, with and without containment. Small enough to watch in a replay.
trials: 20

protocol: xu-srimani
topology: {kind: random-tree, nodes: 32}
network: {loss: 5%}
start: legitimate
faults:
  - {kind: corrupt, at: 0s}

sweep:
  protocol: [xu-srimani, tree-contained]

expect:
  - {metric: settled, equals: 1}
  - {metric: contamination_radius, at_most: 0, where: {protocol: tree-contained}}
