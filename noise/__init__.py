"""Random streams, distributions and measurement effects. Knows nothing of graphs."""
