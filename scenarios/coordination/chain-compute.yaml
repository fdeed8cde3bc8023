name: chain-compute
description: A 32-bit sum made in flight, against nodes that each take in the whole packet first.
trials: 5

protocol: {kind: chain-compute, operation: add, bits: 32}

sweep:
  protocol.chain.forwarding: [in-flight, store-and-forward]
  topology.nodes: [4, 16, 64, 256, 1024]

expect:
  - {metric: correct, equals: 1}
  # 32 bits of 10ns, 63 hops of 5ns and 64 switches of 1ns.
  - {metric: completion_time_ms, equals: 699ns, where: {protocol.chain.forwarding: in-flight, topology.nodes: 64}}

report:
  charts:
    - {x: topology.nodes, y: completion_time_ms, series: protocol.chain.forwarding}
