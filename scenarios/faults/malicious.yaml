description: A node lies for a while. Its forged echoes void containment, but the tree recovers once it stops.
trials: 50
protocol: tree-contained
topology: {kind: random-tree, nodes: 32}
start: legitimate
faults:
  - {kind: malicious, for: 1s}

sweep:
  faults.0.for: [100ms, 500ms, 2s]

expect:
  - {metric: settled, equals: 1}
  - {metric: leaders, equals: 1}
