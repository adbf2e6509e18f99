format_version: 1
name: lucas
seed: 1
format: challenge
phase: development
model: model.json
hidden: []
confounders: 0
target: Lung_Cancer
positive: ['1']
train_rows: 16
test_rows: 16
test_sets:
- clamps: [Yellow_Fingers, Genetics, Attention_Disorder, Car_Accident, Fatigue]
  disclosed: true
  twins: false
  probes: natural
  strength: 0.39
experiments: []
shuffle_columns: false
show_names: true
one_hot: false
private_test_data: false
