description: A protocol of my own, from an arbitrary start and then after a fault.
trials: 100

protocol: {kind: script, path: SCRIPT}
topology: {kind: random-tree, nodes: 32}
faults: [corrupt]

sweep:
  execution: [central, atomic]

expect:
  - {metric: settled, equals: 1}
