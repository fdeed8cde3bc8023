name: random-tokens
description: Steps to one token for the randomized rings, each under its own daemon.
trials: 200

topology: {kind: ring, nodes: 5}
stop: settled

cases:
  herman: {protocol: herman}
  israeli-jalfon: {protocol: israeli-jalfon}
  beauquier-token: {protocol: beauquier-token, execution: central}
sweep:
  topology.nodes: [5, 9, 17, 33]

expect:
  - {metric: privileges, equals: 1}

report:
  charts:
    - {x: topology.nodes, y: steps, series: case}
