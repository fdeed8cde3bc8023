description: Two faults at once are contained only if they are far enough apart.
protocol: tree-contained
topology: {kind: random-tree, nodes: 32}
start: legitimate
faults:
  - {kind: corrupt, nodes: {random: 2, distance: 1}}

sweep:
  faults.0.nodes.distance: [1, 2, 3, 4, 5]

expect:
  - {metric: settled, equals: 1}
  - {metric: leaders, equals: 1}
  - {metric: contamination_radius, at_most: 0, where: {faults.0.nodes.distance: 5}}
