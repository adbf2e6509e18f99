# A CINA-style task: probes on a one-hot mixed table: --set table=FILE --set target=COLUMN.
name: cina
needs: >-
  this needs a table, as in --set table=adult.csv --set target=Income. CINA was made from the Adult
  census data (Becker and Kohavi, 1996), which the UCI Machine Learning Repository has as "Adult".
table:
target:
one_hot: true
quantise: {top: 999}
probes:
  effects_per_feature: 2    # so that probes outweigh the real columns, as they did in CINA
  noise: 1                  # in the links between blocks; so many rows show weak ones
  ideal_rows: [16033, 10000]    # training and test rows, shrunk to fit the table

test_sets:
  - {}                      # cina0: natural
  - probes: random          # cina1: every probe drawn on its own
  - probes: adversarial     # cina2: a row's probes are made from another row,
    strength: 0.36          # which with this chance is one of another class
