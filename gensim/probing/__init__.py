"""Probes for users: on a model, on a table, and in a release."""
