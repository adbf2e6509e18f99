"""Finding the lagged graph of a time series."""
