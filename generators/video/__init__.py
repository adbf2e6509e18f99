"""Video as a lagged model plus a measurement that draws frames."""
