"""Importing compiled kernels on first use, so that numba stays out of work that samples nothing."""

import importlib
from functools import cache
from typing import Any


@cache
def kernels(module: str) -> Any:
    """Return a module of kernels, named from the package's root."""
    return importlib.import_module(f"causal_gensim.{module}")
