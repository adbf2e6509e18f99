format_version: 1
name: resim
seed: 1
format: challenge
phase: development
model: model.json
hidden: []
confounders: 0
target: Ill
positive: ['1']
train_rows: 16
test_rows: 16
test_sets:
- clamps: [Age, Sex, Dose]
  disclosed: true
  twins: false
  probes: natural
  strength: 0.39
experiments: []
quantise:
  top: 999
  scale: column
shuffle_columns: true
show_names: false
one_hot: false
private_test_data: false
made_with:
  table: ../../table.csv
  read:
    types: {}
  fit:
    max_parents: 5
