"""The files that users bring and get: text, networks, models and data."""
