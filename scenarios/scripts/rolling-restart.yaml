description: Every node restarts in turn, with its variables kept, reset or scrambled.
trials: 50

protocol: tree-contained
topology: {kind: random-tree, nodes: 16}
start: legitimate
faults:
  - {kind: script, path: ../../plugins/scripts/rolling-restart.luau, down: 100ms}
sweep:
  faults.0.recover: [stable, reset, arbitrary]

expect:
  - {metric: settled, equals: 1}
  - {metric: leaders, equals: 1}
