name: can-contest
description: Five CAN stations at 1 Mbit/s. The lowest 11-bit identifier wins. Replay it to see the waveform.
trials: 1

protocol:
  kind: bitwise-arbitration
  codes: [0x65D, 0x676, 0x659, 0x7F0, 0x65B]
  bits: 11
  wins: lowest
  channel: {spacing: 50ns, slot: 1us}

expect:
  - {metric: winner, equals: 2}
  - {metric: informed, equals: 5}
  - {metric: completion_time_ms, equals: 11us}
