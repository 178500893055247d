# A 16 m concrete girder bridge on two wall piers, with an asphalt deck.
# The lines follow flexure at mid-span, shear near the supports, and shear and lift joints on the piers.
format: 1
structure: bridge
components:
  - name: south girder
    surface: concrete
    facing: south
    origin_m: [0, 0, 4]
    size_m: [16, 2]
    thickness_m: 0.6
    meta_annotations: &girder_lines
      - line_m: [[0.6, 0.3], [1.9, 1.7]]
      - line_m: [[3.4, 0.2], [4.6, 1.6]]
      - line_m: [[6.2, 0.1], [6.4, 1.6]]
      - line_m: [[7.5, 0.1], [7.5, 1.8]]
      - line_m: [[8.6, 0.1], [8.5, 1.5]]
      - line_m: [[9.4, 0.9], [11.3, 1]]
      - line_m: [[12.8, 0.2], [11.8, 1.7]]
      - line_m: [[15.4, 0.4], [13.9, 1.5]]
  - name: north girder
    surface: concrete
    facing: north
    origin_m: [16, 6, 4]
    size_m: [16, 2]
    thickness_m: 0.6
    meta_annotations: *girder_lines
  - name: west pier
    surface: concrete
    facing: west
    origin_m: [0, 6, 0]
    size_m: [6, 4]
    thickness_m: 1.2
    meta_annotations: &pier_lines
      - line_m: [[0.6, 0.8], [1.9, 2.3]]
      - line_m: [[5.4, 0.8], [4.2, 2.2]]
      - line_m: [[3, 0.7], [3.1, 2.4]]
      - line_m: [[0.8, 3], [2.7, 3.1]]
      - line_m: [[3.6, 3.3], [5.4, 2.9]]
  - name: east pier
    surface: concrete
    facing: east
    origin_m: [16, 0, 0]
    size_m: [6, 4]
    thickness_m: 1.2
    meta_annotations: *pier_lines
  - name: deck
    surface: asphalt
    facing: up
    origin_m: [0, 0, 6.25]
    size_m: [16, 6]
    thickness_m: 0.25
    meta_annotations:
      - line_m: [[1.5, 1], [1.7, 3]]
      - line_m: [[3, 4], [5, 4.2]]
      - line_m: [[6, 1.2], [7.4, 2.6]]
      - line_m: [[8.2, 3], [8.1, 5]]
      - line_m: [[10, 2], [12, 1.7]]
      - line_m: [[14.5, 3], [13.2, 4.6]]
  - {name: south kerb, surface: concrete, facing: up, origin_m: [0, 0, 6.45], size_m: [16, 0.4], thickness_m: 0.2}
  - {name: north kerb, surface: concrete, facing: up, origin_m: [0, 5.6, 6.45], size_m: [16, 0.4], thickness_m: 0.2}
  - {name: ground, surface: ground, facing: up, origin_m: [-50, -50, 0], size_m: [100, 100]}
