"""Benchmark contexts in CausalBench's convention, run locally."""
