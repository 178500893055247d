# The paper's training: each model starts afresh, and real photos are oversampled to match the rendered ones.
# Add `--set seal=false` to mine and report on one test split, as the paper did. Never yet run on a GPU.
size_px: 1088
iterations: 4
train:
  model: yolov8s.pt
  epochs: 50
  warm_start: false
  batch: 16
  learning_rate: 0.001
  real_share: 0.5
  real_finish: 0
render: {frames: 8500, expand: 0} # four kept batches match the paper's 34,000 frames
search: {trials: 10, frames: 192, steps: 60}
