description: A node is corrupted while the network around it is in trouble. Repair waits, and then nothing else moves.
protocol: tree-contained
topology: {kind: path, nodes: 12}
start: legitimate
faults:
  - {kind: corrupt, nodes: [5], at: 100ms}
  - {kind: cut, between: [5, 6], at: 100ms, for: 1s}

cases:
  cut: {}
  one-way cut: {faults.1: {kind: cut, from: 6, to: 5, at: 100ms, for: 1s}}
  partition: {faults.1: {kind: partition, groups: [[4, 5], rest], at: 100ms, for: 1s}}
  flapping link: {faults.1: {kind: flap, between: [5, 6], down: 90ms, up: 20ms, at: 100ms, for: 1s}}
  latency spike: {faults.1: {kind: spike, delay: 200ms, at: 100ms, for: 1s}}
  heavy loss: {faults.1: {kind: degrade, loss: 80%, at: 100ms, for: 1s}}
  paused neighbour: {faults.1: {kind: pause, nodes: [6], at: 100ms, for: 1s}}
  drifting clocks: {faults.1: {kind: drift, nodes: all, spread: 50%, at: 0s}}

expect:
  - {metric: settled, equals: 1}
  - {metric: leaders, equals: 1}
  - {metric: contamination_number, at_most: 1}
