name: fault-count
description: Containment is promised for one fault. How far do several at once spread?
trials: 500

topology: {kind: random-tree, nodes: 256}
execution: central
start: legitimate
faults: [{kind: corrupt, name: hit, nodes: {random: 1}}]

sweep:
  protocol: [xu-srimani, tree-contained, tree-contained-local]
  faults.hit.nodes.random: [1, 2, 4, 8, 16, 32, 64]

expect:
  - {metric: settled, equals: 1}

report:
  charts:
    - {x: faults.hit.nodes.random, y: contamination_number, series: protocol, title: Nodes changed by the number of faults}
    - {x: faults.hit.nodes.random, y: restored, series: protocol, title: Old configuration restored by the number of faults}
