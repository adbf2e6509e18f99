# Your real table with probes, which are known non-causes: --set table=FILE --set target=COLUMN.
name: probes
table: breast_cancer        # scikit-learn's example; or CSV, TSV, .parquet, .xlsx, .data
target:                     # a column; the example and .data files have their own
train_rows:                 # empty sizes fit themselves to the table
test_rows:
ordinal:                    # those whose states have an order; by default, up to ten numbers
one_hot: false              # true gives each category a 0/1 column
probes:
  n_random:                 # for n real columns: n/2 copies from unrelated rows,
  n_confounders:            # n/2 children of real columns,
  n_effects:                # and n children of the target
  probe_parents: [2, 3]     # random probes that are parents of the effects too
  noise: 0.5                # in the links between blocks, as a share of a score's range
  share_rows: false         # true gives larger test sets, and exposes the real columns

test_sets:
  - {}                      # probes0: natural
  - probes: random          # probes1: every probe drawn on its own
  - probes: adversarial     # probes2: a row's probes are made from another row,
    strength: 0.39          # which with this chance is one of another class
