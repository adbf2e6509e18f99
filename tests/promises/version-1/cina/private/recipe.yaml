format_version: 1
name: cina
seed: 284768143337471690750985354277226336658
format: challenge
phase: development
table: ../../census.csv
hidden: []
confounders: 0
probes:
  top_features: 22
  ideal_rows: [16033, 10000]
  share_rows: false
  design: probes.json
target: Income
positive: [high]
train_rows: 700
test_rows: 300
test_sets:
- disclosed: false
  rows: 300
  twins: false
  probes: natural
  strength: 0.39
- disclosed: false
  rows: 300
  twins: false
  probes: random
  strength: 0.39
- disclosed: false
  rows: 300
  twins: false
  probes: adversarial
  strength: 0.39
experiments: []
quantise:
  top: 999
  scale: column
shuffle_columns: true
show_names: false
one_hot: true
private_test_data: false
needs: this needs a table, as in --set table=adult.csv --set target=Income. CINA was made from the Adult
  census data (Becker and Kohavi, 1996), which the UCI Machine Learning Repository has as "Adult".
