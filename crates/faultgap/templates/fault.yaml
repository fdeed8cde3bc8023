description: An elected tree under a fault of my own.
trials: 100

protocol: tree-contained
topology: {kind: random-tree, nodes: 32}
start: legitimate
faults:
  - {kind: script, path: SCRIPT, at: 1s}

# A script's options are swept like any others.
sweep:
  faults.0.silence: [100ms, 500ms, 2s]

expect:
  - {metric: settled, equals: 1}
