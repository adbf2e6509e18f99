"""How a variable follows from its parents and its own noise."""
