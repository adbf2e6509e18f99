python entry.py train "$@"
