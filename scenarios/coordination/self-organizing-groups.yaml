name: self-organizing-groups
description: Nodes in conflict on a grid sort themselves into chains, against leaders that poll every address.
trials: 10

protocol: {kind: self-organizing-groups, conflicts: 25%, federate: true}
topology: {kind: grid, nodes: 16}

sweep:
  protocol.roll_call: [arbitration, polling]
  topology.nodes: [16, 64, 256]

expect:
  - {metric: correct, equals: 1}

report:
  charts:
    - {x: topology.nodes, y: completion_time_ms, series: protocol.roll_call}
