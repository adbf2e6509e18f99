"""Models of time series: variables that depend on one another now and at earlier steps."""
