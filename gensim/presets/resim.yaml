# A REGED-style release from a model fitted to your table: --set table=FILE --set target=COLUMN.
# The graph is the truth of the simulated data, not of nature, and the data are not anonymous.
name: resim
table: breast_cancer        # scikit-learn's example; or CSV, TSV, .parquet, .xlsx, .data
target:                     # a column; the example and .data files have their own
positive:                   # its positive labels; without this, over two labels are multiclass
read:                       # needed only where the file is ambiguous
  separator:
  decimal:
  header:                   # the header's line number, or 0 for none
  sheet:
  missing:                  # spellings of a missing cell, instead of ?, NA, N/A, NaN and null
  types: {}                 # such as {Zip: category, Notes: ignore}
fit:
  max_parents: 5
  graph:                    # a whole graph: [[cause, effect], ...] or a CSV with those columns
  required:                 # or edges that the search must include
  forbidden:                # and must leave out
  tiers:                    # in the order of time, such as [[Age, Sex], [Smoking], [Cancer]]
  no_causes:                # columns that get no parents
  no_effects:               # columns that get no children
  knowledge:                # a knowledge file of Tetrad's
  rules:                    # rules to add, such as ["remodelled >= built"]
  drop_rules:               # found rules to leave out
train_rows: 500
test_rows: 20000
ordinal:                    # those whose states have an order; by default, up to ten numbers
one_hot: false              # true gives each category a 0/1 column
quantise: {top: 999, scale: column}    # leave it empty to keep the table's units
# grid: {}                  # MARTI's noise on the training rows

# REGED's clamps, scaled to the target's neighbourhood.
test_sets:
  - {}                      # resim0: natural
  - pick: {parents: 50%, children: 38%, others: 10%}
    disclosed: true
  - pick: {parents: 50%, children: all, others: 10%}
    disclosed: false
