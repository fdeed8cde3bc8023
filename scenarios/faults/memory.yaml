description: Each way to damage one node's memory is repaired by that node alone.
protocol: tree-contained
topology: {kind: random-tree, nodes: 32}
start: legitimate

cases:
  any value: {faults: [{kind: corrupt}]}
  level, slightly: {faults: [{kind: corrupt, variables: [x], offset: 3, scope: state}]}
  pointer of the leader: {faults: [{kind: corrupt, variables: [P], nodes: leader}]}
  a leaf: {faults: [{kind: corrupt, nodes: {random: 1, among: leaves}}]}
  one bit: {faults: [{kind: bit-flip}]}
  wiped: {faults: [{kind: wipe, nodes: {random: 1, among: leaves}}]}

expect:
  - {metric: settled, equals: 1}
  - {metric: leaders, equals: 1}
  - {metric: contamination_radius, at_most: 0}
