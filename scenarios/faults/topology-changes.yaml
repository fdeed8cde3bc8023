description: Edges and nodes go and come. Each part elects a leader, and the parts merge again.
trials: 50
protocol: xu-srimani
topology: {kind: path, nodes: 16}
start: legitimate

cases:
  an edge goes and returns: {faults: [{kind: link-down, for: 2s}]}
  an edge appears: {faults: [{kind: link-up, between: [7, 8]}]}
  the leader leaves and returns: {faults: [{kind: leave, nodes: leader, for: 2s}]}
  two nodes join: {faults: [{kind: join, nodes: {random: 2}}]}

expect:
  - {metric: settled, equals: 1}
  - {metric: leaders, equals: 1}
