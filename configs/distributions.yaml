# The distributions that a loop starts from, one per surface. docs/generator.md explains each key.
plaster:
  <<: &common
    weight: 1
    probability: [0.2, 0.6]
    unevenness: [0.2, 0.7]
    clutter: [0.1, 0.2]
    motion_px: [0, 1]
    exposure: [0.6, 1.3]
    noise: [0, 2.5]
    padding_pct: 0
    join_pct: 0
  length_pct: [40, 100]
  roughness_low_mm: [10, 50]
  roughness_high_mm: [2, 6]
  thickness_mm: [1.5, 7]
  depth_mm: [2, 12]
  branches_per_m: [0, 3]
  map_pattern: [0.1, 0.4]
  spalls_per_m: [0, 0.8]
  distance_m: [0.5, 1.5]
  weathering: [0, 0.7]
  blur_px: [0, 0.9]
masonry:
  <<: *common
  length_pct: [15, 90]
  roughness_low_mm: [10, 50]
  roughness_high_mm: [0.5, 2]
  thickness_mm: [4, 15]
  depth_mm: [10, 50]
  branches_per_m: [0, 0.8]
  map_pattern: 0
  spalls_per_m: [0, 1]
  distance_m: [0.25, 1.1]
  weathering: [0, 0.9]
  blur_px: [0, 0.8]
concrete:
  <<: *common
  length_pct: [40, 100]
  roughness_low_mm: [8, 45]
  roughness_high_mm: [2, 6]
  thickness_mm: [2, 9]
  depth_mm: [4, 30]
  branches_per_m: [0, 1.2]
  map_pattern: [0, 0.06]
  spalls_per_m: [0, 0.8]
  distance_m: [0.5, 1.5]
  weathering: [0.1, 1]
  blur_px: [0, 0.6]
asphalt:
  <<: *common
  weight: 0.5
  length_pct: [30, 100]
  roughness_low_mm: [15, 60]
  roughness_high_mm: [2, 6]
  thickness_mm: [6, 20]
  depth_mm: [15, 50]
  branches_per_m: [0, 1]
  map_pattern: [0, 0.15]
  spalls_per_m: [0, 0.5]
  distance_m: [0.7, 1.8]
  weathering: [0.2, 1]
  blur_px: [0, 0.6]
