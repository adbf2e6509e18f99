format_version: 1
name: random
seed: 1
format: csv
phase: development
model: model.json
hidden: []
confounders: 0
target: Target
train_rows: 16
test_rows: 16
test_sets:
- clamps: [X2, X3]
  disclosed: true
  twins: true
  probes: natural
  strength: 0.39
experiments:
- clamps: [X3]
  share: 0.3
  one_at_a_time: false
measurement_noise:
  sd: 0.1
  misread: 0.0
missing:
  share: 0.1
  depends_on: nothing
  strength: 1.5
shuffle_columns: false
show_names: true
one_hot: true
private_test_data: false
made_with:
  random:
    n_variables: 7
    graph: erdos-renyi
    mechanism: mixed
    weights: iscm
    noise: normal
    target_states: 3
  confounders: 1
  selection:
    variables: 2
    share: 0.5
    strength: 2.0
