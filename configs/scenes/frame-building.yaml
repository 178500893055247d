# Concrete columns and beams, with infill panels of this surface.
# A seed draws each length from its range, and picks one of every other list.
layout: frame
structure: building
surface: plaster
storeys: [1, 2]
bays: [2, 3]
side_bays: [1, 2]
storey_m: [3.1, 3.6]
bay_m: [3.6, 5]
column_m: [0.45, 0.7]
beam_m: [0.5, 0.7]
window_width_m: [0.9, 1.6]
window_height_m: [1, 1.3]
