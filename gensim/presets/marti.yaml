# REGED's network on a 32 x 32 array, with calibrants and smooth noise on the training rows.
name: marti
genes:                      # each seed gives a new network
  n_genes: 999
  parents: 2                # the target's neighbourhood
  children: 13
  spouses: 6                # each shares one child with the target
  positive_share: 0.09
target: Target
train_rows: 500
test_rows: 20000
grid:
  height:                   # by default the smallest square: 32 x 32
  width:
  calibrant_spacing: 10     # gives the 25 published calibrants; 0 for none
  amplitude: 6.3            # the noise's spread across the array, over the signal's
  bumps: 10                 # the noise is a sum of so many round bumps
  bump_sd: [2.5, 4.5]       # their widths in cells: wider is smoother
quantise: {top: 999999, scale: global}

test_sets:
  - {}                      # marti0: natural, blanket of 21
  - pick: {parents: 1, children_with_spouses: 2, children_without_spouses: 3, others: 9.6%}
    disclosed: true         # marti1: blanket of 14
  - pick: {parents: 1, children: all, others: 8.7%}
    disclosed: false        # marti2: blanket of 2
