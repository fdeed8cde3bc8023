description: A scripted plain process whose nodes switch to a shorter period, one after another.
trials: 20
horizon: 1s

protocol: {kind: script, path: ../../plugins/scripts/max-gossip.luau, period: 100ms}
topology: {kind: ring, nodes: 64}
faults:
  - {kind: mode-change, at: 200ms, stagger: 1ms, options: {period: 10ms}}

expect:
  - {metric: informed, equals: 64}
