"""What users do with a real table: fit a model, judge that fit, or add probes."""
