"""Printing a result as aligned tables, or as JSON."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from causal_gensim.reports.words import spelled, title_of


def show(result: Any, printer: Callable[[Any], None], *, as_json: bool) -> None:
    if as_json:
        print(json.dumps(result, indent=2, allow_nan=False))
    else:
        printer(result)


def print_table(rows: Sequence[Sequence[object]]) -> None:
    """Print aligned columns."""
    cells = [list(map(spelled, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


def print_rows(rows: Sequence[Mapping[str, object]]) -> None:
    """Print a table under headings made from its keys."""
    if rows:
        print_table([list(map(title_of, rows[0])), *(list(row.values()) for row in rows)])
