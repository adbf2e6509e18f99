"""Recipes: what to build, read from YAML and checked."""
