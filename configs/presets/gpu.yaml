# For one CUDA GPU and a many-core processor, which does the rendering. Never yet run on a GPU.
size_px: 640
iterations: 5
train:
  model: yolov8s.pt
  steps: 8000
  challenger_steps: 6000
  batch: 32
render: {frames: 3000}
search: {trials: 10, frames: 192, steps: 60}
