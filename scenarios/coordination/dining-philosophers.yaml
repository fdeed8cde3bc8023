name: dining-philosophers
description: Philosophers who take one fork and then the other, with three ways to deal with a long wait.
trials: 20

protocol: {kind: deadlock-breaking, duration: 10ms}
topology: {kind: ring, nodes: 5}

sweep:
  protocol.handling: [arbitration, back-off, none]
  protocol.think: [0s, 1us, 2us, 5us]

expect:
  - {metric: clashes, equals: 0}
  - {metric: starved, equals: 5, where: {protocol.handling: none, protocol.think: 0s}}
  - {metric: starved, equals: 0, where: {protocol.handling: arbitration}}
  - {metric: overtaken, equals: 0, where: {protocol.handling: arbitration}}

report:
  charts:
    - {x: protocol.think, y: longest_wait_ms, series: protocol.handling}
    - {x: protocol.think, y: fewest_uses, series: protocol.handling}
