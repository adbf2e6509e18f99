format_version: 1
name: video
seed: 1
format: challenge
phase: development
model: model.json
video:
  scene: head
  size: 4
  clip_frames: 8
  horizon: 2
  activity_sd: 0.85
  camera_noise: 0.002
  field_sd: 0.0
  rollouts: 2
  clamps:
  - kind: hold
    share: 1.0
    frames: 3
    sd: 1.0
    disclosed: false
hidden: []
confounders: 0
train_rows: 2000
test_rows: 10000
steps: 2
train_clips: 1
test_sets:
- disclosed: false
  twins: false
  probes: natural
  strength: 0.39
experiments: []
shuffle_columns: true
show_names: false
one_hot: false
private_test_data: false
