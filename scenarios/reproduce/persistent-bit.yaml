name: persistent-bit
description: Does the recovery of the probabilistic bit depend on the degree, and not on the size of the network?
trials: 2000

protocol: persistent-bit
topology: {kind: ring, nodes: 64}
execution: central
start: legitimate
faults: [{kind: corrupt, variables: [v]}]
horizon: 10s

cases:
  ring: {topology.kind: ring}
  torus: {topology.kind: torus}
  hypercube: {topology.kind: hypercube}
sweep:
  topology.nodes: [16, 64, 256, 1024]

expect:
  - {metric: moves, stat: median, at_most: 100}

report:
  charts:
    - {x: topology.nodes, y: moves, series: case, stat: p95}
    - {x: topology.nodes, y: contamination_number, series: case, stat: p95}
