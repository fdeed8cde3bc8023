description: Twenty corruptions arrive at random, at three mean intervals.
trials: 30
protocol: tree-contained
topology: {kind: random-tree, nodes: 32}
start: legitimate
faults:
  - {kind: corrupt, at: 0s, every: {kind: exponential, mean: 1s}, count: 20}

sweep:
  faults.0.every.mean: [100ms, 1s, 10s]

expect:
  - {metric: settled, equals: 1}
  - {metric: leaders, equals: 1}
  - {metric: faults_applied, equals: 20}
