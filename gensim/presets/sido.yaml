# A SIDO-style task: a binary table with probes: --set table=FILE --set target=COLUMN.
name: sido
needs: >-
  this needs a table of 0/1 columns, as in --set table=molecules.csv --set target=active. SIDO itself
  is on the Causality Workbench's site, with the data of the 2008 Causation and Prediction Challenge.
table:
target:
probes:
  top_features: 50          # confounders draw on the features most related to the target
  ideal_rows: [12678, 10000]    # training and test rows, shrunk to fit the table

test_sets:
  - {}                      # sido0: natural
  - probes: random          # sido1: every probe drawn on its own
  - probes: adversarial     # sido2: a row's probes are made from another row,
    strength: 0.39          # which with this chance is one of another class
