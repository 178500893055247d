# For a machine without a GPU, and close-up photos whose cracks still show at 224 px.
size_px: 224
iterations: 3
train:
  model: yolov8n.pt # pretrained; downloaded when the run starts
  offline_model: yolov8n.yaml # random weights, if that download fails; the run says so
  steps: 2000
  challenger_steps: 1000
  batch: 16
render: {frames: 900}
search: {trials: 6, frames: 96, steps: 40}
