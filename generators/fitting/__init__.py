"""Learning a model from a real table."""
