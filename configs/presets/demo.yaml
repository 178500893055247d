# `crackloop demo`: offline, on a rendered stand-in survey, within 10 minutes on 2 cores.
stand_in_frames: 400
size_px: 96
iterations: 2
train: {model: yolov8n.yaml, steps: 400, challenger_steps: 250}
render: {frames: 240}
search: {trials: 2, duels: 1, frames: 32, steps: 15}
