description: An election converges while every link replays a pattern of losses.
trials: 100

protocol: xu-srimani
topology: {kind: random-tree, nodes: 24}
faults:
  - {kind: script, path: ../../plugins/scripts/loss-trace.luau, at: 0s, trace: losses.txt}

expect:
  - {metric: settled, equals: 1}
  - {metric: dropped, at_least: 1}
