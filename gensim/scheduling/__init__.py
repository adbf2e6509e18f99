"""Sharing jobs out: among threads, or among the workers of a Dask cluster."""
