name: elections-under-loss
description: Every election that can run over links, from a random state on 13 nodes, as loss grows.
trials: 100

topology: {kind: ring, nodes: 13}
stop: settled

cases:
  xu-srimani: {protocol: xu-srimani, topology.kind: random-tree}
  tree-contained: {protocol: tree-contained, topology.kind: random-tree}
  tree-contained-local: {protocol: tree-contained-local, topology.kind: random-tree}
  antonoiu-srimani: {protocol: antonoiu-srimani, topology.kind: random-tree}
  ring-max: {protocol: ring-max}
  ring-contained: {protocol: ring-contained}
  huang: {protocol: huang}
  itkis: {protocol: itkis}
  beauquier: {protocol: beauquier}
sweep:
  network.loss: [0, 10%, 30%, 50%]

expect:
  - {metric: settled, equals: 1}
  - {metric: leaders, equals: 1}

report:
  charts:
    - {x: case, y: stabilization_time_ms, series: network.loss, y_scale: log, title: Time to elect a leader}
    - {x: case, y: sent_and_heartbeats, series: network.loss, y_scale: log, title: Messages to elect a leader}
