name: adaptive-bit
description: Do the outputs of the adaptive bit recover in time that follows the faults, and its tables in time that follows the diameter?
trials: 50

protocol: adaptive-bit
topology: {kind: path, nodes: 41}
start: legitimate
faults: [{kind: corrupt, name: hit, nodes: {random: 1}}]

cases:
  path: {topology.kind: path}
  ring: {topology.kind: ring}
  random-tree: {topology.kind: random-tree}
  random: {topology.kind: random}
sweep:
  faults.hit.nodes.random: [1, 2, 4, 8, 20]

expect:
  - {metric: restored, equals: 1}

report:
  charts:
    - {x: faults.hit.nodes.random, y: containment_time_ms, series: case, stat: max, title: Time until the outputs are right (a round takes 1 ms)}
    - {x: faults.hit.nodes.random, y: rounds, series: case, stat: max, title: Rounds until the tables are right}
