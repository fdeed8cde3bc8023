description: A leader dies for good. Each half elects another once its detector gives up. A patient one takes longer; a hasty one also suspects the living.
trials: 20
horizon: 20s
protocol: xu-srimani
topology: {kind: path, nodes: 16}
execution: {kind: atomic, detector: {kind: timeout, heartbeats: 20}}
network: {loss: 20%}
start: legitimate
faults:
  - {kind: crash, nodes: leader, at: 1s}
measure:
  window: {to: 20s}

sweep:
  execution.detector.heartbeats: [3, 5, 10, 20]

expect:
  - {metric: false_suspicions, equals: 0, where: {execution.detector.heartbeats: 20}}
  - {metric: leaders, equals: 2, where: {execution.detector.heartbeats: 20}}
