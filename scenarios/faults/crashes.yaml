description: The leader crashes for half a second, and comes back with its memory kept, reset or scrambled.
protocol: tree-contained
topology: {kind: random-tree, nodes: 32}
start: legitimate
faults:
  - {kind: crash, nodes: leader, at: 1s, for: 500ms}

sweep:
  protocol: [xu-srimani, tree-contained]
  faults.0.recover: [stable, reset, arbitrary]

expect:
  - {metric: settled, equals: 1}
  - {metric: leaders, equals: 1}
  - {metric: moves, equals: 0, where: {faults.0.recover: stable}}
