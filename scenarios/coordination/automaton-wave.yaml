name: automaton-wave
description: A wave crosses a grid from one corner, with and without long links.
trials: 5

protocol: {kind: long-link-automaton, task: wave}

sweep:
  protocol.reads: [long-links, chain, neighbours]
  topology.nodes: [16, 64, 256, 1024]

expect:
  - {metric: correct, equals: 1}
  - {metric: steps, equals: 62, where: {protocol.reads: neighbours, topology.nodes: 1024}}
  - {metric: steps, at_most: 12, where: {protocol.reads: long-links}}
  - {metric: steps, equals: 1, where: {protocol.reads: chain}}

report:
  charts:
    - {x: topology.nodes, y: steps, series: protocol.reads}
    - {x: topology.nodes, y: completion_time_ms, series: protocol.reads}
