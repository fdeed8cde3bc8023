description: Every node fails and is repaired at random for a minute. How much of the time is there a leader?
trials: 20
protocol: tree-contained
topology: {kind: random-tree, nodes: 32}
start: legitimate
faults:
  - {kind: churn, mttf: 1min, mttr: 200ms, recover: arbitrary, for: 1min}
measure:
  window: {to: 1min}

sweep:
  protocol: [xu-srimani, tree-contained]
  faults.0.mttf: [30s, 1min, 5min]

expect:
  - {metric: settled, equals: 1}
  - {metric: leaders, equals: 1}
