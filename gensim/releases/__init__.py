"""Releases: planned from a recipe, written, opened and verified."""
