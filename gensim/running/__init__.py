"""Running entrants' code within limits. This is no sandbox."""
