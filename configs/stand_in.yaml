# The demo's stand-in survey: dirtier, softer, closer and with wider, wilder cracks than
# distributions.yaml, so that the loop has a gap to close.
plaster: &survey
  weight: 1
  probability: 0.1
  length_pct: [70, 100]
  roughness_low_mm: [40, 80]
  roughness_high_mm: [3, 7]
  thickness_mm: [9, 18]
  unevenness: 0.25
  depth_mm: [8, 30]
  branches_per_m: 0
  map_pattern: 0
  spalls_per_m: [0, 0.5]
  distance_m: [0.7, 1.1]
  weathering: [0.7, 1]
  clutter: 0.05
  blur_px: [0.6, 1]
  motion_px: 0
  exposure: [0.6, 1.3]
  noise: [0, 2.5]
  padding_pct: 0
  join_pct: 0
masonry:
  <<: *survey
  thickness_mm: [12, 22]
  depth_mm: [30, 60]
concrete: *survey
