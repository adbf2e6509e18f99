format_version: 1
name: lucap
seed: 1
format: challenge
phase: development
model: model.json
hidden: []
confounders: 0
probes:
  n_random: 2
  n_confounders: 2
  n_effects: 2
  ideal_rows: [20000, 10000]
  share_rows: false
  design: probes.json
target: Lung_Cancer
positive: ['1']
train_rows: 16
test_rows: 16
test_sets:
- clamps: []
  disclosed: false
  twins: false
  probes: adversarial
  strength: 0.39
experiments: []
shuffle_columns: true
show_names: false
one_hot: false
private_test_data: false
