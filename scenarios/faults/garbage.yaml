description: Garbage in the links makes no node move over atomic. A start with garbage everywhere still converges.
protocol: tree-contained
topology: {kind: random-tree, nodes: 32}
start: legitimate

cases:
  garbage in the links: {faults: [{kind: garbage, nodes: all, messages: 2}]}
  garbage everywhere: {start: random}
sweep:
  execution: [atomic, cached]

expect:
  - {metric: settled, equals: 1}
  - {metric: leaders, equals: 1}
  - {metric: moves, equals: 0, where: {case: garbage in the links, execution: atomic}}
