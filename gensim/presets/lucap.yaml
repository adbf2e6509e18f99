# LUCAS among 132 binary probes, as in the 2008 LUCAP task.
name: lucap
model: lucas
target: Lung_Cancer
train_rows: 2000
test_rows: 10000
probes: {n_random: 66, n_confounders: 55, n_effects: 11, noise: 0.4}

test_sets:
  - {}                      # lucap0: natural
  - probes: random          # lucap1: every probe drawn on its own
  - probes: adversarial     # lucap2: a row's probes are made from another row,
    strength: 0.76          # which with this chance is one of another class
