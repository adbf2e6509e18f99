"""Threads, clusters, and the processes that run other people's code."""
