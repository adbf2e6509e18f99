python entry.py test "$@"
