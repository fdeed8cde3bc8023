description: Nodes switch to another threshold one by one, while a node is corrupted.
protocol: tree-contained
topology: {kind: random-tree, nodes: 32}
start: legitimate
faults:
  - {kind: mode-change, options: {threshold: 0}, at: 0s, stagger: 20ms}
  - {kind: corrupt, at: 300ms}

expect:
  - {metric: settled, equals: 1}
  - {metric: leaders, equals: 1}
  - {metric: contamination_number, at_most: 1}
