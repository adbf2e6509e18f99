# The LUCAS toy lung-cancer task, with its published tables, columns, sizes and clamps.
name: lucas                 # the prefix of every file
model: lucas                # a built-in model, or a file: .bif .xmlbif .net .xdsl .json
target: Lung_Cancer
train_rows: 2000
test_rows: 10000
format: challenge           # or csv, parquet, hdf5
shuffle_columns: auto       # LUCAS keeps its published order and names;
show_names: auto            # a model of your own is shuffled, and its names are withheld

# A listed variable is cut from its causes and drawn from its natural marginal in each row.
test_sets:
  - {}                      # lucas0: natural
  - clamps: [Smoking, Yellow_Fingers, Attention_Disorder, Fatigue]
    disclosed: true         # public/ lists the clamped columns
  - clamps: all             # every variable but the target
    disclosed: true
