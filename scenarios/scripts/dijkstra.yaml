description: Dijkstra's token ring as a script, with more and more states.
trials: 100

protocol: {kind: script, path: ../../plugins/scripts/dijkstra.luau}
topology: {kind: ring, nodes: 12}
execution: central
sweep:
  protocol.k: [12, 24, 48]

expect:
  - {metric: settled, equals: 1}
  - {metric: relapses, equals: 0}
