name: multipath-vote
description: A value crosses links that garble it, over one path or over several with a vote.
trials: 300

protocol: {kind: multipath-vote, relays: 4}

sweep:
  protocol.paths: [1, 3, 7]
  protocol.corrupting: [0, 1]
  network.corrupt: [0, 0.5%, 1%, 2%, 4%]

expect:
  - {metric: correct, equals: 1, where: {protocol.paths: [3, 7], network.corrupt: 0}}
  - {metric: deceived, equals: 1, where: {protocol.paths: 1, protocol.corrupting: 1}}
  - {metric: deceived, equals: 0, where: {protocol.paths: [3, 7]}}

report:
  charts:
    - {x: network.corrupt, y: correct, series: protocol.paths}
