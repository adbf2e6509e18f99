"""Finding the causal graph of a table."""
