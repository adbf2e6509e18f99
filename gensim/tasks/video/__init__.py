"""Forecasting video frames, as in the See.4C challenge of 2017."""
