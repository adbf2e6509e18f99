format_version: 1
name: reged
seed: 13757669021845696850477785648432916237
format: challenge
phase: development
model: model.json
hidden: []
confounders: 0
target: Target
positive: ['1']
train_rows: 60
test_rows: 60
test_sets:
- clamps: []
  disclosed: false
  twins: false
  probes: natural
  strength: 0.39
- clamps: [G1, G9, G19, G23, G24, G30, G31, G40]
  disclosed: true
  twins: false
  probes: natural
  strength: 0.39
- clamps: [G2, G9, G15, G16, G19, G20, G21, G23, G24, G25, G30, G31, G32, G35, G38, G40]
  disclosed: false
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
  genes:
    n_genes: 40
    parents: 2
    children: 13
    spouses: 6
    positive_share: 0.09
