description: Repair time under seven distributions of latency, each with a mean near 10 ms.
protocol: tree-contained
topology: {kind: random-tree, nodes: 32}
start: legitimate
faults: [{kind: corrupt}]

cases:
  constant: {network.latency: 10ms}
  uniform: {network.latency: {kind: uniform, min: 5ms, max: 15ms}}
  exponential: {network.latency: {kind: exponential, base: 2ms, mean: 8ms}}
  normal: {network.latency: {kind: normal, mean: 10ms, deviation: 3ms}}
  log-normal: {network.latency: {kind: log-normal, median: 8ms, sigma: 0.67}}
  pareto: {network.latency: {kind: pareto, min: 5ms, shape: 2}}
  empirical: {network.latency: {kind: empirical, samples: [4ms, 5ms, 5ms, 6ms, 30ms]}}

expect:
  - {metric: settled, equals: 1}
  - {metric: leaders, equals: 1}
  - {metric: contamination_radius, at_most: 0}
