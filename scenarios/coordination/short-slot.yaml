name: short-slot
description: The round trip of these 21 stations is 200ns. How much shorter than that can a slot be?
trials: 500

protocol: {kind: bitwise-arbitration, bits: 11}
topology: {kind: path, nodes: 21}
watch_failure: true

sweep:
  protocol.channel.slot: [25ns, 50ns, 75ns, 100ns, 125ns, 150ns, 175ns, 200ns, 250ns]

expect:
  - {metric: correct, equals: 1, where: {protocol.channel.slot: [200ns, 250ns]}}
  - {metric: wrong_winner, stat: mean, at_least: 5%, where: {protocol.channel.slot: 50ns}}

report:
  charts:
    - {x: protocol.channel.slot, y: correct}
    - {x: protocol.channel.slot, y: wrong_winner}
