name: superstabilization
description: A link appears in a coloured graph. Do two neighbours ever share a colour, and how many nodes change?
trials: 500

topology: {kind: random, nodes: 16, degree: 4}
execution: central
start: legitimate
faults: [link-up]

sweep:
  protocol: [colouring, colouring-superstabilizing]
  topology.nodes: [16, 64, 256]

expect:
  - {metric: passage_violations, equals: 0, where: {protocol: colouring-superstabilizing}}
  - {metric: adjustment, equals: 1, where: {protocol: colouring-superstabilizing}}

report:
  charts:
    - {x: topology.nodes, y: adjustment, series: protocol, stat: max}
    - {x: topology.nodes, y: passage_violations, series: protocol}
