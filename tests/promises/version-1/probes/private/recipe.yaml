format_version: 1
name: probes
seed: 1
format: challenge
phase: development
table: ../../table.csv
hidden: []
confounders: 0
probes:
  n_random: 2
  n_confounders: 2
  n_effects: 2
  real_parents: [2, 5]
  probe_parents: [2, 3]
  nonlinearity: 2.0
  noise: 0.05
  flips: 0.1
  ideal_rows: [20000, 10000]
  share_rows: false
  design: probes.json
target: Ill
positive: ['1']
train_rows: 14
test_rows: 14
test_sets:
- disclosed: false
  rows: 14
  twins: false
  probes: random
  strength: 0.39
- disclosed: false
  rows: 14
  twins: false
  probes: adversarial
  strength: 0.39
experiments: []
shuffle_columns: true
show_names: false
one_hot: false
private_test_data: false
