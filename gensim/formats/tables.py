"""The one reader of real tables: delimited text, Parquet, xlsx, challenge data or a DataFrame."""

import csv
import io
import logging
import re
import zipfile
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from causal_gensim.formats import causalbench
from causal_gensim.formats.column_types import MISSING, TYPES, convert, decimal_evidence
from causal_gensim.formats.delimited import split_table
from causal_gensim.formats.text import MIB, as_path, decode, from_inert, read_bytes
from causal_gensim.generators.mechanisms.base import refuse_repeats, sequence
from causal_gensim.noise.errors import GensimError, listing, located, match
from causal_gensim.noise.records import whole

log = logging.getLogger(__name__)

MAX_BYTES = 1024 * MIB
MAX_CELLS = 500_000_000
EXAMPLE = "breast_cancer"
_LEFT_OUT = {
    "id": "they look like row IDs",
    "date": "they hold dates",
    "empty": "they are empty",
}


class RealTable(NamedTuple):
    frame: pd.DataFrame
    """Floats and Categoricals, indexed by each row's position in the source."""

    types: dict[str, str]
    target: str | None


def read_table(
    source: Any,
    *,
    separator: str | None = None,
    decimal: str | None = None,
    header: int | None = None,
    sheet: str | None = None,
    missing: Sequence[str] | None = None,
    types: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    """Read a real table, as `fit` and `add_probes` do, with a type for each column.

    Categories become Categoricals and numbers floats. Row IDs, dates and empty columns are left
    out, with a warning. The options are needed only where a file is ambiguous.

    Parameters
    ----------
    source
        A DataFrame, or a .csv, .tsv or other text file (also .gz), .parquet, .xlsx, a CausalBench
        dataset, or a challenge .data file, whose .targets becomes the column ``target``.
    separator, decimal
        The character between cells (or ``"tab"``, ``"space"``), and ``"."`` or ``","``.
    header
        The header's line number, or 0 if there is none.
    sheet
        The name of a workbook's sheet.
    missing
        The spellings of a missing cell, instead of ?, NA, N/A, NaN, null and #N/A.
    types
        For any column: continuous, integer, category or ignore.
    """
    dialect = {"separator": separator, "decimal": decimal, "header": header, "sheet": sheet}
    table = load_table(source, None, missing=missing, types=types, **dialect)
    return table.frame.reset_index(drop=True)


def load_table(
    source: Any,
    target: str | None,
    *,
    missing: Sequence[str] | None = None,
    types: Mapping[str, str] | None = None,
    **dialect: Any,
) -> RealTable:
    """Read a table and find its target, which defaults to the file's own. Rows without one go."""
    with located("the table" if isinstance(source, pd.DataFrame) else source):
        raw, decimal, own_target = raw_table(source, **dialect)
        target = own_target if target is None else match("target column", target, raw.columns)
        wanted = {
            match("column", name, raw.columns): match("type", kind, TYPES)
            for name, kind in (types or {}).items()
        }
        absent = MISSING if missing is None else ("", *map(str, sequence("missing", missing)))
        kinds, columns = {}, {}
        for name, column in raw.items():
            with located(f"column {name!r}"):
                kinds[name], cells = convert(
                    name, column, wanted.get(name), decimal=decimal, missing=absent
                )
            if cells is not None:
                columns[name] = cells
        for kind, reason in _LEFT_OUT.items():
            if names := [name for name in kinds if kinds[name] == kind]:
                log.warning("Left out, as %s: %s. Giving a type keeps one.", reason, listing(names))
        if not columns:
            raise GensimError("it has no usable column. Check that it is the right file.")
        frame = pd.DataFrame(columns, index=raw.index, copy=False)
        return RealTable(
            frame if target is None else _with_target(frame, target, kinds), kinds, target
        )


def describe_types(types: Mapping[str, str]) -> str:
    """Say each column's type, a line for each type. Only a very wide table's lists are cut."""
    groups = {
        kind: [n for n in types if types[n] == kind] for kind in dict.fromkeys(types.values())
    }
    spell = listing if len(types) > 200 else ", ".join
    return "\n".join(f"{kind} ({len(names):,}): {spell(names)}" for kind, names in groups.items())


def _with_target(frame: pd.DataFrame, target: str, kinds: dict[str, str]) -> pd.DataFrame:
    if target not in frame:
        raise GensimError(
            f"the target {target} has the type {kinds[target]}. Give it another type."
        )
    if frame[target].nunique() < 2:
        raise GensimError(f"the target {target} has one class only. Pick a column that varies.")
    if (unlabelled := frame[target].isna()).any():
        log.warning("Left out %s rows in which %s is missing.", f"{unlabelled.sum():,}", target)
        return frame[~unlabelled].dropna(axis=1, how="all")
    return frame


def raw_table(
    source: Any,
    *,
    separator: str | None = None,
    decimal: str | None = None,
    header: int | None = None,
    sheet: str | None = None,
) -> tuple[pd.DataFrame, str, str | None]:
    """Return a table before any typing, its decimal mark, and its own target if it has one."""
    if isinstance(source, pd.DataFrame):
        return _tidy(source, list(map(str, source.columns))), decimal or ".", None
    if source == EXAMPLE:
        from sklearn.datasets import load_breast_cancer

        data = load_breast_cancer(as_frame=True)
        return data.data.assign(diagnosis=data.target_names[data.target]), ".", "diagnosis"
    path = as_path(source)
    if causalbench.is_package(path):
        frame, target = causalbench.read_dataset(path).table()
        return raw_table(frame, decimal=decimal)[0], decimal or ".", target
    stem = path.with_suffix("") if path.suffix.lower() == ".gz" else path
    content, suffix = read_bytes(path, MAX_BYTES), stem.suffix.lower()
    if suffix in (".parquet", ".pq"):
        return raw_table(_parquet(content), decimal=decimal)
    if suffix in (".xls", ".ods"):
        raise GensimError(f"{suffix} files are not read. Save it as .xlsx or CSV.")
    if separator is not None:
        separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(separator.lower(), separator)
        if len(separator) != 1 or not separator.isascii() or separator in '"\r\n':
            raise GensimError(f"separator is {separator!r}; use one character, tab or space.")
    decimal = decimal and match("decimal mark", decimal, ".,")
    header = None if header is None else whole("header", header)
    if suffix in (".xlsx", ".xlsm"):
        return *_delimited(_sheet_text(content, sheet), ",", header, decimal), None
    targets = stem.with_suffix(".targets")
    challenge = suffix == ".data" and not re.search(rb"[,;]", content[:4096])
    frame, decimal = _delimited(
        decode(content), separator, header or 0 if challenge else header, decimal
    )
    if not (challenge and targets.exists()):
        return frame, decimal, None
    with located(targets):
        labels = _delimited(decode(read_bytes(targets, MAX_BYTES)), None, 0, None)[0]
        if labels.shape != (len(frame), 1):
            raise GensimError(
                f"it needs one value on each of {len(frame):,} lines, as the data have."
            )
    return pd.concat([frame, labels.set_axis(["target"], axis=1)], axis=1), decimal, "target"


def _delimited(
    text: str, separator: str | None, header: int | None, decimal: str | None
) -> tuple[pd.DataFrame, str]:
    import pyarrow as pa

    names, columns = split_table(text, separator=separator, header=header, decimal=decimal)
    if decimal is None:
        texts = {
            n: c.unique().drop_null().to_pylist()
            for n, c in zip(names, columns, strict=True)
            if c.type == pa.string()
        }
        evidence = {decimal_evidence(labels): name for name, labels in texts.items()}
        if "," in evidence and "." not in evidence:
            return _delimited(text, separator, header, ",")
        pointed = "." in evidence or any(column.type == pa.float64() for column in columns)
        if "," in evidence or ("?" in evidence and not pointed):
            raise GensimError(
                f"in column {evidence.get(',') or evidence['?']!r} a comma could mark decimals or "
                'thousands. Set the option decimal to "," or ".".'
            )
    frame = pa.table(columns, names=list(map(str, range(len(names))))).to_pandas(split_blocks=True)
    return _tidy(frame, list(map(from_inert, names))), decimal or "."


def _tidy(frame: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Name the columns, and drop empty rows, and empty columns that have no name."""
    blank = frame.isna().to_numpy(copy=True)
    for k in np.flatnonzero([dtype.kind == "O" and dtype != "category" for dtype in frame.dtypes]):
        blank[:, k] |= (frame.iloc[:, k].astype(str).str.strip() == "").to_numpy(
            bool, na_value=True
        )
    kept = [k for k, name in enumerate(names) if name.strip() or not blank[:, k].all()]
    names = [" ".join(names[k].split()) or f"column {k + 1}" for k in kept]
    refuse_repeats("the header", names)
    filled = ~blank.all(axis=1)
    if not filled.any():
        raise GensimError("it holds no rows of data. Check that it is the right file.")
    if _is_total(frame, rows := np.flatnonzero(filled)):
        log.warning("Left out the last row, as it holds the totals of the others.")
        filled[rows[-1]] = False
    if len(kept) < frame.shape[1] or not filled.all():
        frame = frame.iloc[filled, kept]
    return frame.set_axis(names, axis=1).set_axis(np.flatnonzero(filled))


def _is_total(frame: pd.DataFrame, rows: Any) -> bool:
    """Say whether the last of these rows is called a total, and some column sums to it."""
    words = (str(cell).strip(" :").lower() for cell in frame.iloc[rows[-1]])
    if len(rows) < 4 or not {"total", "totals", "grand total", "sum"}.intersection(words):
        return False
    numbers = frame.iloc[rows].select_dtypes("number").astype(float)
    sums = numbers.iloc[:-1].sum()
    return bool((np.isclose(sums, numbers.iloc[-1], 1e-4, 0) & (sums != 0)).any())


def _parquet(content: bytes) -> pd.DataFrame:
    import pyarrow as pa
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(io.BytesIO(content))
        if file.metadata.num_rows * file.metadata.num_columns > MAX_CELLS:
            raise GensimError(f"it holds more than the limit of {MAX_CELLS:,} cells.")
        return file.read().to_pandas()
    except (pa.ArrowException, OSError) as error:
        raise GensimError(f"it is not a whole Parquet file ({error}).") from None


def _sheet_text(content: bytes, sheet: str | None) -> str:
    """Return a sheet as CSV, so that titles and empty rows are handled as in any other file."""
    import openpyxl

    text = io.StringIO()
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(info.file_size for info in archive.infolist()) > MAX_BYTES:
                raise GensimError(f"it unpacks to more than the limit of {MAX_BYTES // MIB:,} MiB.")
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        filled = [
            page.title
            for page in book
            if any(map(any, page.iter_rows(max_row=200, values_only=True)))
        ]
        if sheet is None and len(filled) != 1:
            raise GensimError(
                f"it has data in the sheets [{listing(filled)}]. Set the option sheet."
            )
        page = book[filled[0] if sheet is None else match("sheet", sheet, book.sheetnames)]
        page.reset_dimensions()  # Some programs state them wrongly.
        rows = list(page.iter_rows(values_only=True))
    except (zipfile.BadZipFile, KeyError, OSError, SyntaxError) as error:
        raise GensimError(f"it is not a whole xlsx workbook ({error}).") from None
    width = max(map(len, rows), default=0)
    csv.writer(text, lineterminator="\n").writerows((*r, *[None] * (width - len(r))) for r in rows)
    return text.getvalue()
