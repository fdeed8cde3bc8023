description: An independent set on a ring recovers from wider and wider blasts.
trials: 100

protocol: independent-set
topology: {kind: ring, nodes: 40}
start: legitimate
faults:
  - {kind: blast, nodes: [20], radius: 0}
sweep:
  execution: [central, atomic]
  faults.0.radius: [0, 2]

expect:
  - {metric: settled, equals: 1}
  - {metric: moves, at_least: 1, where: {faults.0.radius: 0}}
