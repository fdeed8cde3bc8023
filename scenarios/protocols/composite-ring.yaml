name: composite-ring
description: Huang's election always works on a ring of prime size. How often does it on other rings?
trials: 200

protocol: huang
topology: {kind: ring, nodes: 4}
execution: central
watch_failure: true

sweep:
  topology.nodes: [4, 5, 6, 7, 8, 9, 10, 11, 12, 13]

expect:
  - {metric: settled, equals: 1, where: {topology.nodes: [5, 7, 11, 13]}}
  - {metric: settled, stat: min, equals: 0, where: {topology.nodes: [4, 6, 8, 9, 10, 12]}}

report:
  charts:
    - {x: topology.nodes, y: settled}
