"""Scores of numbers and graphs, which know nothing of releases."""
