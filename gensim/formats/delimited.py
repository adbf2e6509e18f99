"""Finding the table in delimited text: its separator, its header and its cells."""

import collections
import contextlib
import csv
import io
import itertools
import re
from typing import TYPE_CHECKING, Any

from causal_gensim.formats.text import from_inert
from causal_gensim.noise.errors import GensimError

if TYPE_CHECKING:
    import pandas as pd

_SEPARATORS = "\t;|,"
SNIFFED_LINES = 40
_CODE = r"[-+]?(0[0-9xX]|[0-9]{16})"
"""The start of a cell that may lose digits as a number."""


def read_delimited(
    text: str,
    *,
    separator: str | None,
    header: int | None,
    decimal: str | None,
    max_columns: int | None = None,
) -> tuple["pd.DataFrame", str]:
    """Return a table whose columns are numbers or text, and its separator.

    `header` is the header's line number, 0 if it has none, or None to find it.
    """
    import pyarrow as pa

    from causal_gensim.formats.table_rows import refuse_width, tidy

    if "\0" in text:
        raise GensimError("it is not text, or not UTF-8. Save it as CSV in UTF-8.")
    found = separator or find_separator(text)
    text, separator = _without_padding(text, found)
    _refuse_open_quotes(text, separator)
    rows = filled_rows(text, separator, (header or 0) + SNIFFED_LINES)
    if not rows:
        raise GensimError("it holds no rows. Check that it is the right file.")
    overall = collections.Counter(len(row) for _, row in rows)
    later = collections.Counter(len(row) for _, row in rows[len(rows) // 2 :])  # Past any title.
    width = max(later, key=lambda each: (later[each], overall[each]))
    refuse_width(width, max_columns)
    skipped, names = find_header(rows, width, header)
    if found == "," and width == 2 and len(dict(rows).get(skipped, names)) == 1 and names[1]:
        raise GensimError(
            f"line {skipped} has one name for two columns. If its commas mark decimals, set the "
            'option separator to ";". Otherwise name both columns.'
        )
    columns = _parse(text, skipped, separator, width, decimal or ".")
    kept = [k for k in range(width) if names[k] or columns[k].null_count < len(columns[k])]
    table = pa.table([_compact(columns[k]) for k in kept], names=list(map(str, kept)))

    def place(row: int) -> str:
        lines = [number for number, _ in filled_rows(text, separator) if number > skipped]
        return f"line {lines[row]}" if row < len(lines) else f"data row {row + 1}"

    frame = table.to_pandas(split_blocks=True)
    return tidy(frame, [from_inert(names[k]) for k in kept], place), found


def _without_padding(text: str, separator: str) -> tuple[str, str]:
    """Remove spaces before quotes, and separators that end every line. Spaces become tabs."""
    if separator == " ":
        text = re.sub(r"(?m)^ +| +$", "", text)
        if '"' in text:  # R writes a quote inside a cell with a backslash.
            pieces = re.split(r'("(?:[^"\\\n]|\\.)*")', text)
            pieces[::2] = [re.sub(" +", "\t", piece) for piece in pieces[::2]]
            pieces[1::2] = [piece.replace('\\"', '""') for piece in pieces[1::2]]
            return "".join(pieces), "\t"
        return re.sub(" +", "\t", text) if "  " in text else text.replace(" ", "\t"), "\t"
    if ' "' in text:
        text = re.sub(rf'(?m)(^|{re.escape(separator)}) *("[^"]*(?:""[^"]*)*")', r"\1\2", text)
    if separator * 100 + "\n" in text:
        lines = text.split("\n")
        spare = min(len(line) - len(line.rstrip(separator)) for line in lines if line)
        text = "\n".join(line[: len(line) - spare] for line in lines)
    return text, separator


def _refuse_open_quotes(text: str, separator: str) -> None:
    """Refuse a quote that takes the next rows into its cell, whether or not another closes it."""
    if '"' not in text:
        return
    lines = text.split("\n")
    if not any(line.count('"') % 2 for line in lines):
        return
    reader = csv.reader((f"{line}\n" for line in (*lines, "")), delimiter=separator, strict=True)
    while (start := reader.line_num) < len(lines):
        try:
            width = len(next(reader))
        except csv.Error:
            width = 0
        spanned = filter(None, lines[start : reader.line_num])
        if reader.line_num > start + 1 and all(
            line.count(separator) >= width - 1 for line in spanned
        ):
            raise GensimError(
                f"line {start + 1} opens a quote that it does not close, so the next rows would "
                "become part of one cell. Close or remove the quote."
            )


def _parse(text: str, skipped: int, separator: str, width: int, decimal: str) -> list[Any]:
    """Return pyarrow columns: numbers where nothing is lost by that, and otherwise text."""
    import pyarrow as pa
    import pyarrow.compute as pc
    import pyarrow.csv

    keys, strays = list(map(str, range(width))), []
    body = "".join(text.split("\n", skipped)[skipped:]).encode() + b"\n"

    def stray(row: Any) -> str:
        if row.text.strip(f" \t{separator}"):
            strays.append(row)
        return "skip"

    def read(**options: Any) -> Any:
        return pyarrow.csv.read_csv(
            io.BytesIO(body),
            pyarrow.csv.ReadOptions(column_names=keys, use_threads=False, block_size=2**25),
            pyarrow.csv.ParseOptions(
                delimiter=separator, newlines_in_values=True, invalid_row_handler=stray
            ),
            pyarrow.csv.ConvertOptions(
                null_values=[""], true_values=[], false_values=[], **options
            ),
        )

    def holds(cells: Any, pattern: str) -> bool:
        return bool(pc.any(pc.match_substring_regex(cells, pattern)).as_py())

    try:
        columns: list[Any] = read(decimal_point=decimal).columns
    except pa.ArrowInvalid as error:
        raise GensimError(f"it cannot be read as delimited text ({error}).") from None
    if strays:
        line = text.count("\n", 0, text.find(f"\n{strays[0].text}\n") % len(text)) + 2
        raise GensimError(
            f"line {line} has {strays[0].actual_columns} cells where others have {width}. Mend or "
            "remove it, quote cells that hold the separator, or set the option separator."
        )
    codes = holds(pa.array([body], pa.large_binary()), rf"(^|[^0-9{decimal}eE+-]){_CODE}")
    numeric = (pa.int64(), pa.float64())
    doubted = [
        k
        for k, column in enumerate(columns)
        if pa.types.is_temporal(column.type) or (codes and column.type in numeric)
    ]
    if doubted:
        wanted = [keys[k] for k in doubted]
        texts = read(include_columns=wanted, column_types=dict.fromkeys(wanted, pa.string()))
        for k, cells in zip(doubted, texts.columns, strict=True):
            if columns[k].type not in numeric or holds(cells, rf"^\s*{_CODE}"):
                columns[k] = cells
    return columns


def _compact(column: Any) -> Any:
    """Return small whole numbers in a byte each, and an empty column as numbers."""
    import pyarrow as pa

    if column.type in (pa.int64(), pa.null()):
        with contextlib.suppress(pa.ArrowInvalid):
            return column.cast(pa.int8())
    return column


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
        widths = [len(row) for _, row in filled_rows(text, separator, SNIFFED_LINES)]
        most = max((widths.count(width) for width in widths if width > 1), default=0)
        return most if 2 * most >= len(widths) else 0

    if re.match(r'"[^"\n]*"( "[^"\n]*")+\n', text):  # The header of R's write.table.
        return " "
    return max(_SEPARATORS, key=agreement) if any(map(agreement, _SEPARATORS)) else " "


def find_header(
    rows: list[tuple[int, list[str]]], width: int, line: int | None
) -> tuple[int, list[str]]:
    """Return how many lines precede the data, and the names."""
    if line == 0:
        return 0, [f"X{k}" for k in range(1, width + 1)]
    used = max(sum(bool(cell.strip()) for cell in row) for _, row in rows if len(row) == width)
    for number, row in rows:
        names = [cell.strip() for cell in row]
        titled = sum(map(bool, names)) > used / 2 and len(row) >= width - 1
        indexed = len(row) == width > 1 and all(names[1:])  # pandas gives its index no name.
        is_header = number >= line if line else (titled or indexed)
        if is_header:
            if len(row) == width - 1:  # R gives row names no name; others end rows in a comma.
                trailing = not any(other[-1].strip() for _, other in rows[-3:])
                firsts = [other[0] for n, other in rows if n > number]
                if trailing:
                    names.append("")
                elif len(set(firsts)) == len(firsts):
                    names.insert(0, "")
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
    rows = [row for row in rows if list(map(str.strip, row)) != names]
    columns = itertools.zip_longest(*rows, fillvalue="")
    return bool(rows) and all(
        re.fullmatch(r"[-+\d.,eE]*", name) or name in map(str.strip, column)
        for name, column in zip(names, columns, strict=False)
    )
