"""Printing a result as aligned tables, or as JSON."""

import json
import shutil
import sys
import textwrap
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from causal_gensim.reports.words import spelled, title_of


def show(result: Any, printer: Callable[[Any], None], *, as_json: bool) -> None:
    if as_json:
        print(json.dumps(result, indent=2, allow_nan=False))
    else:
        printer(result)


def print_table(rows: Sequence[Sequence[object]], *, wrap: bool = False) -> None:
    """Print aligned columns. With `wrap`, the last one is folded to fit a terminal."""
    cells = [list(map(spelled, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    indent = sum(widths[:-1]) + 2 * len(widths[:-1])
    room = max(shutil.get_terminal_size().columns - indent - 1, 30)
    for row in cells:
        if wrap and sys.stdout.isatty():
            lines = textwrap.wrap(row[-1], room, break_long_words=False, break_on_hyphens=False)
            row[-1] = f"\n{' ' * indent}".join(lines)
        print("  ".join(map(str.ljust, row, widths)).rstrip())


def print_rows(rows: Sequence[Mapping[str, object]], *, wrap: bool = False) -> None:
    """Print a table under headings made from its keys."""
    if rows:
        print_table(
            [list(map(title_of, rows[0])), *(list(row.values()) for row in rows)], wrap=wrap
        )
