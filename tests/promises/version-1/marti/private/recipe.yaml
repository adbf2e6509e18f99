format_version: 1
name: marti
seed: 1
format: hdf5
phase: development
model: model.json
hidden: []
confounders: 0
target: Target
positive: ['1']
train_rows: 16
test_rows: 16
test_sets:
- clamps: [G2, G3, G4, G6, G7, G12]
  disclosed: true
  twins: false
  probes: natural
  strength: 0.39
experiments: []
grid:
  height: 4
  width: 4
  calibrant_spacing: 3
  amplitude: 6.3
  bumps: 10
  bump_sd: [2.5, 4.5]
quantise:
  top: 999999
  scale: global
shuffle_columns: true
show_names: false
one_hot: false
private_test_data: false
made_with:
  genes:
    n_genes: 12
    parents: 1
    children: 2
    spouses: 1
    positive_share: 0.5
