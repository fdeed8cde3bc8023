name: automaton-density
description: Can the cells of a torus, each following the majority of what it reads, all find which value most began with?
trials: 50

protocol: {kind: long-link-automaton, task: density, steps: 100}
topology: {kind: torus, nodes: 400}

sweep:
  protocol.reads: [{kind: long-links, each: 4}, chain, neighbours]
  protocol.task.ones: [51%, 55%, 60%, 70%, 80%, 90%]

expect:
  - {metric: correct, equals: 1, where: {protocol.reads: chain}}
  - {metric: correct, equals: 0, where: {protocol.reads: neighbours, protocol.task.ones: 55%}}

report:
  charts:
    - {x: protocol.task.ones, y: correct, series: protocol.reads}
