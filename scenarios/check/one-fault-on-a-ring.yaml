name: one-fault-on-a-ring
description: One corrupted node on a ring. `faultgap check --containment` proves these bounds, and reaches each.
protocol: {kind: ring-contained, ids: [3, 1, 5, 2, 4]}
topology: {kind: ring, nodes: 5}
execution: central
start: legitimate
faults: [corrupt]

expect:
  - {metric: contamination_number, at_most: 1}
  - {metric: contamination_number_all, at_most: 3}
  - {metric: containment_time_ms, at_most: 5}
  - {metric: moves, at_most: 9}
  - {metric: rounds, at_most: 5}
