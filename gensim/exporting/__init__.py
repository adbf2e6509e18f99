"""Releases in the formats of Codabench, CausalBench and Croissant."""
