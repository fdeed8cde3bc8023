name: too-few-values
description: With two values on four nodes, a central daemon keeps three privileges going round Dijkstra's ring for ever.
trials: 1

protocol: {kind: dijkstra, k: 2}
topology: {kind: ring, nodes: 4}
execution: {kind: schedule, steps: [2, 1, 0, 3], repeat_from: 0}
start: {kind: states, states: [0, 1, 0, 0]}
watch_failure: true
horizon: 1s

expect:
  - {metric: settled, equals: 0}
