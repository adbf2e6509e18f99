"""`python -m causal_gensim` is the `gensim` command."""

from causal_gensim.cli import main

if __name__ == "__main__":
    main()
