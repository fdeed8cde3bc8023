description: Loss, duplication and reordering slow repair down. Only corrupted messages can break containment.
protocol: tree-contained
topology: {kind: random-tree, nodes: 32}
start: legitimate
faults: [{kind: corrupt}]

cases:
  clean: {}
  independent loss: {network.loss: 30%}
  bursty loss: {network.loss: {kind: bursty, rate: 30%, burst: 8}}
  duplication: {network.duplicate: 30%}
  reordering: {network.reorder: 30%}
  delays in order: {network.reorder: 30%, network.fifo: true}
  corrupted messages: {network.corrupt: 1%}

expect:
  - {metric: settled, equals: 1}
  - {metric: leaders, equals: 1}
  - metric: contamination_radius
    at_most: 0
    where: {case: [clean, independent loss, bursty loss, duplication, reordering, delays in order]}
