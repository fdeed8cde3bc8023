name: mutual-exclusion
description: Do the token rings keep one privilege, and serve every node, over links that lose a fifth of their messages?
trials: 30

topology: {kind: ring, nodes: 7}
network: {loss: 20%}
start: legitimate
stop: {kind: held, for: 30s}

sweep:
  protocol: [dijkstra, dijkstra-3, dijkstra-4, huang-mutex, beauquier-token]
  execution: [atomic, cached]

expect:
  - {metric: most_privileges, equals: 1, where: {execution: atomic}}
  - {metric: fewest_grants, at_least: 1, where: {execution: atomic}}

report:
  charts:
    - {x: protocol, y: most_privileges, series: execution, stat: max}
    - {x: protocol, y: fewest_grants, series: execution}
