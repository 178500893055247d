# A two-storey house, 8 m by 6 m: plaster to the south and west, brick to the east and north.
# The lines follow earthquake damage: diagonals from the corners of openings, shear across piers,
# and splits along floor lines and corners. docs/generator.md describes the format.
format: 1
structure: building
components:
  - name: south wall
    surface: plaster
    facing: south
    origin_m: [0, 0, 0]
    size_m: [8, 6]
    openings_m: &long_openings
      - [1, 1, 2.2, 2.4]
      - [3.5, 0.1, 4.5, 2.3]
      - [5.8, 1, 7, 2.4]
      - [1, 3.8, 2.2, 5.1]
      - [5.8, 3.8, 7, 5.1]
    meta_annotations: &long_lines
      - line_m: [[2.2, 2.4], [3.1, 3.3]]
      - line_m: [[1, 2.4], [0.2, 3.3]]
      - line_m: [[2.3, 0.6], [3.3, 1.9]]
      - line_m: [[4.7, 1.9], [5.6, 0.7]]
      - line_m: [[7, 2.4], [7.8, 3.2]]
      - line_m: [[3.6, 3], [5.6, 3.05]]
      - line_m: [[2.5, 5.5], [4.3, 5.45]]
      - line_m: [[3.2, 3.6], [3.3, 5.1]]
      - line_m: [[5.8, 3.8], [4.5, 4.7]]
      - line_m: [[7.5, 3.8], [7.55, 5.6]]
      - line_m: [[0.5, 0.5], [0.45, 2.2]]
  - name: north wall
    surface: masonry
    facing: north
    origin_m: [8, 6, 0]
    size_m: [8, 6]
    openings_m: *long_openings
    meta_annotations: *long_lines
  - name: east wall
    surface: masonry
    facing: east
    origin_m: [8, 0.3, 0]
    size_m: [5.4, 6]
    openings_m: &short_openings
      - [2.1, 1, 3.3, 2.4]
      - [2.1, 3.8, 3.3, 5.1]
    meta_annotations: &short_lines
      - line_m: [[2.1, 2.4], [0.9, 3.4]]
      - line_m: [[3.3, 2.4], [4.6, 3.2]]
      - line_m: [[0.5, 0.6], [1.7, 1.9]]
      - line_m: [[4.4, 0.6], [4.5, 2.3]]
      - line_m: [[1, 3.9], [1.1, 5.5]]
      - line_m: [[3.6, 4.2], [5.1, 4.25]]
      - line_m: [[3.3, 5.1], [4.4, 5.7]]
  - name: west wall
    surface: plaster
    facing: west
    origin_m: [0, 5.7, 0]
    size_m: [5.4, 6]
    openings_m: *short_openings
    meta_annotations: *short_lines
  - {name: roof, surface: concrete, facing: up, origin_m: [-0.3, -0.3, 6.2], size_m: [8.6, 6.6], thickness_m: 0.2}
  - {name: ground, surface: ground, facing: up, origin_m: [-50, -50, 0], size_m: [100, 100]}
