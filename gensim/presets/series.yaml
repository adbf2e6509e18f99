# Time series from a random stable lagged model, with its lagged graph and blanket as truth.
name: series
series:                     # or leave this empty, and give your own lagged model as model:
  n_variables: 20
  n_edges:                  # between variables; by default 1.5 for each
  min_lag: 0
  max_lag: 2
  bounded_share: 0          # the share of edges that pass through tanh
  n_hidden: 0
  noise: normal
target: auto                # whose blanket to write: a name, auto for one with causes and effects, or none
forecast:                   # {} asks for forecasts under clamps instead of the graph, with the defaults
#  {episodes: 500, history: 20, horizon: 5, clamp_share: 0.2, clamp_sd: 2}
steps: 2000                 # in each run
show_names: auto            # drawn names and their order are arbitrary;
shuffle_columns: auto       # a model of your own is shuffled, and its names are withheld
test_sets:
  - {}                      # series0: natural
  - pick: {parents: 50%, others: 25%}   # series1; add window: [500, 1500] to limit the clamps
    disclosed: true
    twins: true
  - pick: {children: all}   # series2: secret clamps
    twins: true
