# Masonry arches under an asphalt deck.
# A seed draws each length from its range, and picks one of every other list.
layout: arches
structure: bridge
spans: [1, 2, 3]
span_m: [5, 8]
pier_m: [1.6, 2.6]
width_m: [5, 7]
clearance_m: [1, 2.5]
rise_m: [1.8, 3]
cover_m: [1.1, 1.8]
