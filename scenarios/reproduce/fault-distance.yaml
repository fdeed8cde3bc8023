name: fault-distance
description: How far apart must two faults at once be for both to be contained?
trials: 1000

topology: {kind: random-tree, nodes: 128}
execution: central
start: legitimate
faults: [{kind: corrupt, name: hit, nodes: {random: 2, distance: 1}}]

cases:
  xu-srimani: {protocol: xu-srimani}
  tree-contained: {protocol: tree-contained}
  tree-contained-local: {protocol: tree-contained-local}
  ring-contained: {protocol: ring-contained, topology.kind: ring}
sweep:
  faults.hit.nodes.distance: [1, 2, 3, 4, 5, 6]

expect:
  - {metric: settled, equals: 1}
  - {metric: contamination_number, equals: 2, where: {case: [tree-contained, tree-contained-local, ring-contained], faults.hit.nodes.distance: [3, 4, 5, 6]}}

report:
  charts:
    - {x: faults.hit.nodes.distance, y: contamination_number, series: case, title: Nodes changed by the hops between two faults}
    - {x: faults.hit.nodes.distance, y: restored, series: case, title: Old configuration restored by the hops between two faults}
