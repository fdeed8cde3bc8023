name: containment-under-loss
description: One node of a 256-node tree is corrupted. How far does the damage go, and how long does repair take, as links lose more?
trials: 200

protocol: tree-contained
topology: {kind: random-tree, nodes: 256}
network:
  latency: {kind: uniform, min: 5ms, max: 15ms}
  loss: 0
start: legitimate
faults:
  - {kind: corrupt, at: 100ms, nodes: {random: 1}}

sweep:
  protocol: [xu-srimani, tree-contained]
  network.loss: [0, 10%, 30%, 50%]

expect:
  - {metric: settled, equals: 1}
  - {metric: contamination_radius, at_most: 0, where: {protocol: tree-contained}}
