name: fault-place
description: Does it matter whether a fault hits the leader, a leaf or an internal node?
trials: 1000

topology: {kind: random-tree, nodes: 128}
execution: central
start: legitimate
faults: [{kind: corrupt, name: hit}]

cases:
  leader: {faults.hit.nodes: leader}
  leaf: {faults.hit.nodes: {random: 1, among: leaves}}
  internal: {faults.hit.nodes: {random: 1, among: internal}}
sweep:
  protocol: [xu-srimani, tree-contained, tree-contained-local]

expect:
  - {metric: contamination_radius, equals: 0, where: {protocol: [tree-contained, tree-contained-local]}}

report:
  charts:
    - {x: case, y: moves, series: protocol, title: Moves by the place of the fault}
    - {x: case, y: contamination_number, series: protocol, title: Nodes changed by the place of the fault}
