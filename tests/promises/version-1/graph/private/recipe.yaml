format_version: 1
name: random
seed: 1
format: parquet
shard_rows: 10
phase: development
model: model.json
hidden: []
confounders: 0
target: none
train_rows: 16
test_rows: 16
test_sets: []
experiments: []
shuffle_columns: false
show_names: true
one_hot: false
private_test_data: false
made_with:
  random:
    n_variables: 4
    n_edges: 3
    graph: erdos-renyi
    mechanism: linear
    weights: iscm
    noise: normal
    target_states: 2
