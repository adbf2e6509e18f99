"""Tables for stdout, and a progress bar for stderr."""

import json
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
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


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yield a function of the work done and the total. It draws only on a terminal."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
