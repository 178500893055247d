# Concrete girders on wall piers, under an asphalt deck.
# A seed draws each length from its range, and picks one of every other list.
layout: girders
structure: bridge
spans: [1, 2]
span_m: [10, 18]
width_m: [6, 9]
clearance_m: [3.5, 6]
girder_m: [1.3, 2.2]
