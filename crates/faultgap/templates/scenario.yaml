description: How far does one corrupted node disturb an elected tree, as links lose more messages?
trials: 200

# `faultgap list` shows the other protocols and faults, with their options.
protocol: tree-contained
topology: {kind: random-tree, nodes: 32}
network:
  latency: {kind: uniform, min: 5ms, max: 15ms}
start: legitimate
faults:
  - {kind: corrupt, nodes: {random: 1}}

# Every combination of these values is a cell, with its own trials.
sweep:
  protocol: [xu-srimani, tree-contained]
  network.loss: [0%, 10%, 30%]

# If one of these does not hold, `faultgap run` exits with status 1.
expect:
  - {metric: settled, equals: 1}
  - {metric: contamination_number, at_most: 1, where: {protocol: tree-contained}}
