# Every stage of the loop in about a minute on 2 cores. It learns next to nothing: use it to test a set-up.
size_px: 64
iterations: 1
train: {model: yolov8n.yaml, steps: 20, challenger_steps: 10, batch: 8}
render: {frames: 24}
fit: {rounds: 1, frames: 16}
search: {trials: 2, duels: 1, frames: 8, steps: 2}
