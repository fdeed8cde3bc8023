# A triangle with a tail.
Creator "nobody [really]"
graph [
  Note "two lines,
with ] and # in them"
  edge [ source 1 target 2 latency "5 ms" id "e0" ]
  node [ label "R&amp;D" id 1 Longitude 0 Latitude 0 ]
  node [ id 2 label "AT&T" Longitude 90.0 Latitude 0 ]
  node [
    id 3
    label "AT&T"
    Longitude 90
    Latitude 0
    graphics [ x 1.5 y -2 Line [ point [ id 9 ] ] ]
  ]
  node [ id 10 label "None" hyperedge 1 ]
  edge [ source 2 target 3 latency "7 ms" ]
  edge [ source 3 target 1 latency "20 ms" packet_loss 0.5 ]
  edge [ source 3 target 10 latency "1 ms" packet_loss 0.1 ]
]
