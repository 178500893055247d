# The distributions that a loop starts from, one per surface. docs/generator.md explains each key.
plaster:
  weight: 1
  probability: 0.7
  length_pct: [30, 100]
  roughness_low_mm: [10, 50]
  roughness_high_mm: [2, 6]
  thickness_mm: [2, 8]
  depth_mm: [2, 12]
  distance_m: [0.5, 1.5]
  weathering: [0, 0.7]
  blur_px: [0, 0.9]
masonry:
  weight: 1
  probability: 0.7
  length_pct: [15, 80]
  roughness_low_mm: [10, 50]
  roughness_high_mm: [0.5, 2]
  thickness_mm: [4, 15]
  depth_mm: [10, 50]
  distance_m: [0.25, 1.1]
  weathering: [0, 0.9]
  blur_px: [0, 0.8]
concrete:
  weight: 1
  probability: 0.6
  length_pct: [25, 100]
  roughness_low_mm: [8, 45]
  roughness_high_mm: [2, 6]
  thickness_mm: [2, 9]
  depth_mm: [4, 30]
  distance_m: [0.5, 1.5]
  weathering: [0.1, 1]
  blur_px: [0, 0.6]
asphalt:
  weight: 0.5
  probability: 0.6
  length_pct: [25, 100]
  roughness_low_mm: [15, 60]
  roughness_high_mm: [2, 6]
  thickness_mm: [5, 18]
  depth_mm: [10, 40]
  distance_m: [0.7, 1.8]
  weathering: [0.2, 1]
  blur_px: [0, 0.6]
