"""A release on disk: writing it safely, its manifest, and reading its files."""
