format_version: 1
name: series
seed: 1
format: challenge
phase: development
model: model.json
hidden: []
confounders: 0
target: X4
train_rows: 16
test_rows: 16
test_sets:
- clamps:
    X2: null
  disclosed: false
  twins: false
  probes: natural
  strength: 0.39
  window: [4, 9]
experiments: []
shuffle_columns: false
show_names: true
one_hot: false
private_test_data: false
made_with:
  series:
    n_variables: 4
    min_lag: 0
    max_lag: 2
    bounded_share: 0.5
    n_hidden: 0
    noise: normal
