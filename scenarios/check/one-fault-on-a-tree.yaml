name: one-fault-on-a-tree
description: One corrupted node on a small tree. `faultgap check` proves that it alone moves, and only once.
protocol: tree-contained
topology: {kind: path, nodes: 5}
execution: central
start: legitimate
faults: [corrupt]
check:
  domain: {x: [0, 2]}

expect:
  - {metric: contamination_number, at_most: 1}
  - {metric: moves, at_most: 1}
