name: arbitration
description: >-
  Election on a wired-OR channel against Chang and Roberts' on a ring of the same stations, a metre apart. A ring
  message takes 5ns of cable and 32 bits of 10ns.
trials: 20

topology: {kind: ring, nodes: 16}
network: {latency: 325ns}

sweep:
  protocol: [bitwise-arbitration, chang-roberts]
  topology.nodes: [4, 16, 64, 256, 1024]

expect:
  - {metric: correct, equals: 1}
  - {metric: completion_time_ms, equals: 600ns, where: {protocol: bitwise-arbitration, topology.nodes: 16}}
  - {metric: completion_time_ms, equals: 10.4us, where: {protocol: chang-roberts, topology.nodes: 16}}

report:
  charts:
    - {x: topology.nodes, y: completion_time_ms, series: protocol}
