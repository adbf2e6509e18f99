"""Causal models: mechanisms, manipulations, the sampler and Markov blankets."""
