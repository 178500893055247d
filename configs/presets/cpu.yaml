# For a machine without a GPU, and close-up photos whose cracks still show at 224 px.
size_px: 224
iterations: 2
train:
  model: yolov8n.pt # pretrained; downloaded when the run starts
  offline_model: yolov8n.yaml # random weights, if that download fails; the run says so
  steps: 1500
  challenger_steps: 2500
  batch: 16
render: {frames: 1500}
search: {trials: 6, frames: 96, steps: 40}
