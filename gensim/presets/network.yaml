# A challenge from your own Bayesian network: --set model=FILE --set target=NAME.
name: network               # the prefix of every file
model:                      # a file: .bif .xmlbif .net .xdsl .json, gzipped or not
target:                     # the variable to predict
positive:                   # its positive states; without this, over two states are multiclass
hidden: []                  # variables that act but are left out of the data
train_rows: 2000
test_rows: 10000
format: challenge           # or csv, parquet, hdf5
shuffle_columns: true
show_names: false           # public/ calls the columns F1, F2, ...
ordinal:                    # those whose states have an order; by default, up to ten numbers
one_hot: false              # true gives each state a 0/1 column

# A clamped variable is cut from its causes and drawn from its natural marginal in each row.
# Name the variables (clamps: [A, B]), or pick them by role: a count, a share (rounded up) or all.
# Roles: parents, children, children_with_spouses, children_without_spouses, spouses, others.
test_sets:
  - {}                      # network0: natural
  - pick: {parents: 50%, children: 50%, others: 10%}
    disclosed: true         # public/ lists the clamped columns
  - pick: {parents: 50%, children: all, others: 10%}
    disclosed: false
