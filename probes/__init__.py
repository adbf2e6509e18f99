"""Artificial non-causes added to a model or a real table, and their manipulations."""
