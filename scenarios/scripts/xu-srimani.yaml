description: Xu and Srimani's election as a script, under a daemon and over both transports.
trials: 100

protocol: {kind: script, path: ../../plugins/scripts/xu-srimani.luau}
topology: {kind: random-tree, nodes: 24}
faults: [corrupt]
sweep:
  execution: [central, atomic, cached]

expect:
  - {metric: settled, equals: 1}
  - {metric: leaders, equals: 1}
