# The demo's stand-in survey: dirtier, softer, closer and with wider, wilder cracks than
# distributions.yaml, so that the loop has a gap to close.
plaster: &survey
  weight: 1
  probability: 0.4
  length_pct: [25, 60]
  roughness_low_mm: [40, 80]
  roughness_high_mm: [3, 7]
  thickness_mm: [7, 16]
  depth_mm: [8, 30]
  distance_m: [0.7, 1.3]
  weathering: [0.7, 1]
  blur_px: [0.6, 1]
masonry:
  <<: *survey
  thickness_mm: [12, 22]
  depth_mm: [30, 60]
concrete: *survey
