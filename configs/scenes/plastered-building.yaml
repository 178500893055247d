# Plastered load-bearing walls with windows and a door.
# A seed draws each length from its range, and picks one of every other list.
layout: walls
structure: building
surface: plaster
storeys: [1, 2, 2, 3]
bays: [2, 3, 4]
side_bays: [1, 2]
storey_m: [2.9, 3.4]
bay_m: [2.6, 3.6]
window_width_m: [0.8, 1.4]
window_height_m: [1.1, 1.5]
