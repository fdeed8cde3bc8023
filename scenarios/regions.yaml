description: >-
  An election on a ring that runs through three regions, while a nemesis corrupts nodes, restarts them, and cuts off the
  leader or a whole region. How much of the time is there one leader?
trials: 20
topology: {kind: ring, nodes: 48}
groups: {eu: {from: 0, to: 15}, us: {from: 16, to: 31}, ap: rest}
network:
  matrix: {path: regions.csv, unit: ms, round_trip: true}
  jitter: 500us
  loss: 1%
start: legitimate
faults:
  - kind: nemesis
    at: 1s
    every: {kind: exponential, mean: 10s}
    count: 12
    mix:
      - {kind: corrupt, weight: 4}
      - {kind: crash, for: {kind: uniform, min: 100ms, max: 500ms}, recover: reset}
      - {name: leader cut off, kind: partition, groups: [leader, rest], for: 2s}
      - {name: region cut off, kind: partition, groups: [ap, rest], for: {kind: exponential, mean: 2s}}
      - {kind: spike, between: [eu, us], delay: 100ms, for: 3s}
measure:
  window: {to: 2min}
sweep:
  protocol: [ring-max, ring-contained]
expect:
  - {metric: settled, equals: 1}
  - {metric: leaders, equals: 1}
