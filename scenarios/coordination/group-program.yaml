name: group-program
description: A program finds that a member has failed, rebuilds the chain without it, and counts those that are left.
trials: 5

protocol:
  kind: group-program
  program:
    - {kind: roll-call, into: silent}
    - {kind: jump, to: work, if: silent, equals: 0}
    - {kind: rebuild, into: votes}
    - {kind: label, name: work}
    - hand-over
    - {kind: fold, operation: max, into: largest}
    - count
faults:
  - {kind: crash, at: 0s}

sweep:
  protocol.chain.forwarding: [in-flight, store-and-forward]
  topology.nodes: [4, 16, 64]

expect:
  - {metric: finished, equals: 1}
  - {metric: leaders, equals: 1}
  - {metric: members, equals: 15, where: {topology.nodes: 16}}
  - {metric: result, equals: 15, where: {topology.nodes: 16}}

report:
  charts:
    - {x: topology.nodes, y: completion_time_ms, series: protocol.chain.forwarding}
