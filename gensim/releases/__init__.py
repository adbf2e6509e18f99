"""A finished release: its manifest, and reading its files."""
