description: Chang and Roberts' election as a scripted plain process. It sends about n ln n messages.
trials: 200

protocol: {kind: script, path: ../../plugins/scripts/chang-roberts.luau}
topology: ring
sweep:
  topology.nodes: [8, 32, 128]

expect:
  - {metric: leaders, equals: 1}
  - {metric: informed, equals: 128, where: {topology.nodes: 128}}
report:
  charts: [{x: topology.nodes, y: sent}]
