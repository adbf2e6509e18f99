"""Reading a sheet of an xlsx workbook, with each cell in its own type."""

import io
import re
import warnings
import zipfile
import zlib
from typing import Any
from xml.etree import ElementTree

import pandas as pd

from causal_gensim.formats.delimited import SNIFFED_LINES, find_header
from causal_gensim.formats.table_rows import tidy
from causal_gensim.formats.text import MIB
from causal_gensim.noise.errors import GensimError, listing, match

Rows = dict[int, dict[int, Any]]
"""The cells that hold anything, by row and then by column, both counted from 1."""


def read_sheet(
    content: bytes, *, sheet: str | None, header: int | None, limit: int
) -> pd.DataFrame:
    """Return a sheet's table. `limit` is on the bytes that the workbook unpacks to."""
    from openpyxl.utils import range_boundaries

    try:
        with warnings.catch_warnings():  # openpyxl names the styling that it could not write back.
            warnings.simplefilter("ignore", UserWarning)
            rows, xml = _read(content, sheet, limit)
        merged = {name: range_boundaries(name) for name in _merged_ranges(xml)}
    except GensimError:
        raise
    except (zipfile.BadZipFile, zlib.error, LookupError, OSError, SyntaxError, ValueError) as error:
        raise GensimError(f"it is not a whole xlsx workbook ({error}).") from None
    if not rows:
        raise GensimError("the sheet holds no rows. Check that it is the right one.")
    last = max(rows)
    for left, top, right, bottom in merged.values():
        if left == right and left in rows.get(top, {}):
            for number in range(top + 1, min(bottom, last) + 1):
                if number in rows:
                    rows[number][left] = rows[top][left]

    columns = sorted({column for row in rows.values() for column in row})
    first = [
        (number, [str(rows[number].get(column, "")) for column in columns])
        for number in list(rows)[: (header or 0) + SNIFFED_LINES]
    ]
    skipped, names = find_header(first, len(columns), header)
    for name, (left, top, right, bottom) in merged.items():
        filled = left in rows.get(top, {})
        if filled and ((left < right and bottom >= skipped) or top <= skipped < bottom):
            raise GensimError(
                f"the merged cells {name} span several columns, or several rows of the header. "
                "Unmerge them, or set the option header to the row that names each column."
            )
    numbers = [number for number in rows if number > skipped]
    cells = [[rows[number].get(column) for column in columns] for number in numbers]
    frame = pd.DataFrame(cells, columns=range(len(columns)), dtype=object).infer_objects()
    return tidy(frame, names, lambda k: f"row {numbers[k]}")


def _read(content: bytes, sheet: str | None, limit: int) -> tuple[Rows, bytes]:
    """Return the cells of the sheet, and its XML."""
    from openpyxl.reader.excel import ExcelReader

    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(info.file_size for info in archive.infolist()) > limit:
            raise GensimError(f"it unpacks to more than the limit of {limit // MIB:,} MiB.")
    reader = ExcelReader(io.BytesIO(content), read_only=True, data_only=True)
    reader.read()
    pages = {page.title: page for page in reader.wb.worksheets}
    for page in pages.values():
        page.reset_dimensions()  # Some programs state them wrongly.
    if sheet is None:
        filled = [title for title, page in pages.items() if any(map(_filled, page.values))]
        if len(filled) > 1:
            raise GensimError(
                f"it has data in the sheets [{listing(filled)}]. Set the option sheet."
            )
        sheet = (filled or list(pages))[0]
    title = match("sheet", sheet, pages)
    rows = {
        number: cells
        for number, row in enumerate(pages[title].values, 1)
        if row and (cells := _filled(row))
    }
    parts = {found.name: part.target for found, part in reader.parser.find_sheets()}
    return rows, reader.archive.read(parts[title])


def _filled(row: tuple[Any, ...]) -> dict[int, Any]:
    return {k: cell for k, cell in enumerate(row, 1) if cell is not None and str(cell).strip()}


def _merged_ranges(xml: bytes) -> list[str]:
    """Return a sheet's merged ranges, and refuse a formula that has no stored value.

    openpyxl's streaming reader shows both as empty cells.
    """
    if not re.search(rb"[<:](mergeCell|f)[\s/>]", xml):
        return []
    ranges = []
    for _, element in ElementTree.iterparse(io.BytesIO(xml)):
        tag = element.tag.rpartition("}")[2]
        if tag == "mergeCell":
            ranges.append(element.attrib["ref"])
        elif tag == "row":
            element.clear()
        elif tag == "c" and element.find("{*}f") is not None:
            value = element.findtext("{*}v")
            if value is None or (not value and element.get("t") != "str"):
                raise GensimError(
                    f"cell {element.get('r')} holds a formula with no stored value. Open the "
                    "workbook in a spreadsheet program, and save it again."
                )
    return ranges
