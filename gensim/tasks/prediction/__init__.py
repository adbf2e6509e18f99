"""Predicting a target under interventions, as in the challenge of 2008."""
