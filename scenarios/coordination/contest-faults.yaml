name: contest-faults
description: What one fault does to a contest of 16 stations and 12 slots, with and without a check of the result.
trials: 500

protocol: {kind: bitwise-arbitration, bits: 12}

cases:
  no fault: {}
  one station misreads a bit: {faults: [{kind: glitch, at: 400ns}]}
  all misread a bit: {faults: [{kind: glitch, at: 400ns, nodes: all}]}
  noise of 1% for 2us: {faults: [{kind: noise, at: 0s, rate: 1%, for: 2us}]}
  stuck at 1 for 1us: {faults: [{kind: stuck, at: 400ns, for: 1us}]}
  the front runners crash: {faults: [{kind: crash, at: 1us, nodes: leader}]}
  late start: {faults: [{kind: crash, at: 0s, for: 1us}]}
sweep:
  protocol.retries: [0, 3]

expect:
  - {metric: correct, equals: 1, where: {case: no fault}}
  - {metric: no_winner, equals: 1, where: {case: the front runners crash, protocol.retries: 0}}
  - {metric: correct, equals: 1, where: {protocol.retries: 3}}

report:
  charts:
    - {x: case, y: correct, series: protocol.retries}
    - {x: case, y: completion_time_ms, series: protocol.retries, stat: mean}
