"""Finding the table in delimited text: its separator, its header and its cells."""

import collections
import contextlib
import csv
import io
import itertools
import re
from typing import Any, NamedTuple

from causal_gensim.noise.errors import GensimError

_SEPARATORS = "\t;|,"
_SNIFFED_LINES = 40


class Cells(NamedTuple):
    """Named pyarrow columns, each of numbers or of text."""

    names: list[str]
    columns: list[Any]


def split_table(
    text: str, *, separator: str | None, header: int | None, decimal: str | None
) -> Cells:
    """Parse text. `header` is the header's line number, 0 if it has none, or None to find it."""
    import pyarrow.csv

    if "\0" in text:
        raise GensimError("it is not text, or not UTF-8. Save it as CSV in UTF-8.")
    separator = separator or find_separator(text)
    if separator == " ":
        text, separator = re.sub(r"(?m)^ +| +$", "", text), "\t"
        text = text.replace(" ", "\t") if "  " not in text else re.sub(" +", "\t", text)
    text = re.sub(rf'(^|[{re.escape(separator)}]) +"', r'\1"', text) if ' "' in text else text
    rows = filled_rows(text, separator, (header or 0) + _SNIFFED_LINES)
    if not rows:
        raise GensimError("it holds no rows. Check that it is the right file.")
    width = collections.Counter(len(row) for _, row in rows[len(rows) // 2 :]).most_common(1)[0][0]
    skipped, names = _header(rows, width, header)
    strays = []

    def stray(row: Any) -> str:
        strays.extend([row] if row.text.strip(f" \t{separator}") else [])
        return "skip"

    keys = list(map(str, range(width)))
    body = text.split("\n", skipped)[skipped:] or [""]
    table = pyarrow.csv.read_csv(
        io.BytesIO(f"{body[0]}\n".encode()),
        pyarrow.csv.ReadOptions(column_names=keys, use_threads=False, block_size=2**25),
        pyarrow.csv.ParseOptions(
            delimiter=separator, newlines_in_values=True, invalid_row_handler=stray
        ),
        pyarrow.csv.ConvertOptions(
            null_values=[""], true_values=[], false_values=[], decimal_point=decimal or "."
        ),
    )
    if strays:
        line = text.count("\n", 0, text.find(f"\n{strays[0].text}\n") % len(text)) + 2
        raise GensimError(
            f"line {line} has {strays[0].actual_columns} cells where others have {width}. Mend or "
            "remove it, quote cells that hold the separator, or set the option separator."
        )
    return Cells(names, list(map(_compact, table.columns)))


def _compact(column: Any) -> Any:
    """Return numbers or text, with small whole numbers in a byte each."""
    import pyarrow as pa

    if column.type == pa.int64():
        with contextlib.suppress(pa.ArrowInvalid):
            return column.cast(pa.int8())
    return column if column.type in (pa.int64(), pa.float64()) else column.cast(pa.string())


def filled_rows(text: str, separator: str, count: int | None = None) -> list[tuple[int, list[str]]]:
    """Return the first rows that hold anything, each with the number of its last line."""
    lines = (line[0] for line in re.finditer(r".*\n|.+", text))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    filled = ((reader.line_num, row) for row in reader if "".join(row).strip())
    try:
        return list(itertools.islice(filled, count))
    except csv.Error:  # With the wrong separator, a long line is one huge cell.
        return []


def find_separator(text: str) -> str:
    def agreement(separator: str) -> int:
        widths = [len(row) for _, row in filled_rows(text, separator, _SNIFFED_LINES)]
        most = max((widths.count(width) for width in widths if width > 1), default=0)
        return most if 2 * most >= len(widths) else 0

    return max(_SEPARATORS, key=agreement) if any(map(agreement, _SEPARATORS)) else " "


def _header(
    rows: list[tuple[int, list[str]]], width: int, line: int | None
) -> tuple[int, list[str]]:
    """Return how many lines precede the data, and the names."""
    if line == 0:
        return 0, [f"X{k}" for k in range(1, width + 1)]
    used = max(sum(bool(cell.strip()) for cell in row) for _, row in rows if len(row) == width)
    for number, row in rows:
        names = [cell.strip() for cell in row]
        titled = sum(map(bool, names)) > used / 2 and len(row) >= width - 1
        if number >= line if line else titled:
            if (
                len(row) == width - 1
            ):  # R leaves out the name of the row names; others a last comma.
                trailing = not any(other[-1].strip() for _, other in rows[-3:])
                names.insert(len(names) * trailing, "")
            if any(names[width:]) or len(names) < width:
                raise GensimError(
                    f"line {number} has {len(row)} names for {width} columns. If it is not the "
                    "header, set the option header to the header's line number."
                )
            if not line and _is_data(names, [other for n, other in rows if n > number]):
                raise GensimError(
                    f"line {number} looks like data and not like a header. Set the option header "
                    f"to {number} if it does name the columns, or to 0 if nothing does."
                )
            return number, names[:width]
    raise GensimError("found no header. Set the option header to its line number.")


def _is_data(names: list[str], rows: list[list[str]]) -> bool:
    """Say whether every supposed name is a number, or a label that recurs in its column."""
    if names[-3:] == [str(k) for k in range(len(names) - 3, len(names))]:  # pandas' default names
        return False
    columns = itertools.zip_longest(*rows, fillvalue="")
    return bool(rows) and all(
        re.fullmatch(r"[-+\d.,eE]*", name) or name in map(str.strip, column)
        for name, column in zip(names, columns, strict=False)
    )
