"""Forecasting a time series while disclosed clamps hold."""
