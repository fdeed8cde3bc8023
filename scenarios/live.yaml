# For `faultgap live`, which sets real sockets beside the simulator.
name: one-in-256
description: One corrupted node among 256, with 30% of messages lost.
trials: 60
horizon: 1min

network: {loss: 30%}
start: legitimate
faults:
  - {kind: corrupt, nodes: {random: 1}}

cases:
  tree: {protocol: tree-contained, topology: {kind: random-tree, nodes: 256}}
  ring: {protocol: ring-contained, topology: {kind: ring, nodes: 256}}

expect:
  - {metric: settled, equals: 1}
  - {metric: contamination_number, at_most: 1}
