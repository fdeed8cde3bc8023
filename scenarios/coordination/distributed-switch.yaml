name: distributed-switch
description: Rounds until every source has had its connection, against an omega network on the same demands.
trials: 20

protocol: distributed-switch

sweep:
  protocol.fabric: [distributed, omega]
  protocol.demand: [permutation, uniform, bit-reversal]
  topology.nodes: [4, 16, 64, 256]

expect:
  - {metric: correct, equals: 1}
  - {metric: rounds, equals: 1, where: {protocol.fabric: distributed, protocol.demand: [permutation, bit-reversal]}}
  - {metric: rounds, equals: 16, where: {protocol.fabric: omega, protocol.demand: bit-reversal, topology.nodes: 256}}

report:
  charts:
    - {x: topology.nodes, y: rounds, series: protocol.fabric}
