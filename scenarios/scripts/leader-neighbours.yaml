description: An adversary corrupts the leader's neighbours five times, each time once the network has settled.
trials: 100

protocol: tree-contained
topology: {kind: random-tree, nodes: 32}
start: legitimate
faults:
  - {kind: script, path: ../../plugins/scripts/leader-neighbours.luau, every: settled, count: 5}
sweep:
  faults.0.most: [1, 2, 4]

expect:
  - {metric: faults_applied, equals: 5}
  - {metric: leaders, equals: 1}
  - {metric: leader_changes, equals: 0, where: {faults.0.most: 1}}
