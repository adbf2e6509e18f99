"""The tasks, models and metrics of benchmarks, in CausalBench's convention."""
