# Causal video in the See.4C format: a lagged model moves a head, and clamps disturb it.
name: video
phase: development          # validation has Xm4 to Xm1, and a new stream
steps:                      # 600; the validation phase has twice as many
train_clips:                # in each folder: 100
video:
  footage:                  # a folder of video files, to use instead of a model
  scene: head               # or linear, whose oracle has a closed form
  size: 32
  clip_frames: 125
  horizon: 8                # frames in a forecast; the last three horizons of a clip are scored
  activity_sd: 0.85         # of the log of how much a clip moves
  camera_noise: 0.002
  field_sd: 0               # MARTI's smooth noise, new in each frame
  rollouts: 64              # futures that the oracle averages
  clamps:                   # each on one factor, in a share of the clips; sd is in the factor's unit
    - {kind: hold, share: 0.4, frames: 16, sd: 6, disclosed: true}
    - {kind: shift, share: 0.2, frames: 4, sd: 2, disclosed: true}
    - {kind: hold, share: 0.1, frames: 16, sd: 1}
    - {kind: shift, share: 0.1, frames: 8, sd: 0.2}
  clamp_training: true      # clamp the training clips too, and list all those clamps in public/
