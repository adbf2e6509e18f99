"""Tables that must be read, or refused, within seconds."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import openpyxl

import causal_gensim as cg


def slow_tables(folder: Path) -> dict[str, Callable[[], object]]:
    """Write the files, and return a call for each. The last must raise a GensimError."""
    rows = [("a", "b"), *((k + 0.5, k % 3) for k in range(200))]
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.active.cell(1_048_576, 50).number_format = "0.00"
    book.save(folder / "far.xlsx")
    (folder / "commas.csv").write_text("".join(f"{a},{b}{',' * 16_000}\n" for a, b in rows))
    header = ",".join(f"g{k}" for k in range(50_001))
    (folder / "wide.csv").write_text(header + ("\n1.5" + ",2.5" * 50_000) * 40)
    return {
        "xlsx with a formatted cell far below": partial(cg.read_table, folder / "far.xlsx"),
        "CSV with 16,000 trailing commas": partial(cg.read_table, folder / "commas.csv"),
        "refusing 50,001 columns": partial(cg.fit, folder / "wide.csv"),
    }
