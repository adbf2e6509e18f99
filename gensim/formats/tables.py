"""The one reader of real tables, whatever file or object holds them."""

import logging
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from causal_gensim.formats import causalbench, table_rows, typed_tables
from causal_gensim.formats.column_types import MISSING, TYPES, Spelling, convert
from causal_gensim.formats.delimited import read_delimited
from causal_gensim.formats.table_rows import column_name, refuse_width, tidy
from causal_gensim.formats.text import MIB, as_path, decode, read_bytes
from causal_gensim.formats.workbooks import read_sheet
from causal_gensim.generators.frames import MAX_COLUMNS
from causal_gensim.generators.mechanisms.base import sequence
from causal_gensim.noise.errors import GensimError, listing, located, match
from causal_gensim.noise.records import flag, whole

log = logging.getLogger(__name__)

MAX_BYTES = 1024 * MIB
MAX_CELLS = 500_000_000
EXAMPLE = "breast_cancer"
_ONLY_FOR = {
    "separator": "a file of delimited text",
    "header": "a workbook or a file of delimited text",
    "sheet": "a workbook",
}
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


class _RawTable(NamedTuple):
    """A table before its columns are given types."""

    frame: pd.DataFrame
    separator: str | None = None
    """None unless it is delimited text."""
    missing: frozenset[str] = frozenset({""})
    """The spellings of a missing cell, unless the user gives others."""
    target: str | None = None
    categories: Sequence[str] = ()
    text: str = ""
    options: Sequence[str] = ()
    """Those of separator, header and sheet that its type of file has."""


def read_table(
    source: Any,
    *,
    separator: str | None = None,
    decimal: str | None = None,
    header: int | None = None,
    sheet: str | None = None,
    missing: Sequence[str] | None = None,
    types: Mapping[str, str] | None = None,
    transpose: bool | None = None,
) -> pd.DataFrame:
    """Read a real table, as `fit` and `add_probes` do, with a type for each column.

    Categories become Categoricals and numbers floats. Row IDs, dates and empty columns are left
    out, with a warning. The options are needed only where a file is ambiguous.

    Parameters
    ----------
    source
        A DataFrame or an array; delimited text (also .gz), .xlsx, Parquet, .arff, .dta, .sav or
        .npy; a CausalBench dataset; or a challenge .data file, whose .targets becomes the column
        ``target``.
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
    transpose
        Whether each row is a variable, named in the first column, as genes often are.
    """
    table = load_table(
        source,
        None,
        separator=separator,
        decimal=decimal,
        header=header,
        sheet=sheet,
        missing=missing,
        types=types,
        transpose=transpose,
        max_columns=None,
    )
    return table.frame.reset_index(drop=True).copy()  # pyarrow's memory is read-only.


def load_table(
    source: Any,
    target: Any,
    *,
    decimal: str | None = None,
    missing: Sequence[str] | None = None,
    types: Mapping[str, str] | None = None,
    transpose: bool | None = None,
    max_columns: int | None = MAX_COLUMNS,
    refuse_unused: bool = True,
    **layout: Any,
) -> RealTable:
    """Read a table and find its target, which defaults to the file's own. Rows without one go.

    `target` is a column's name or its values. `layout` is the separator, header and sheet.
    """
    if not isinstance(source, str | os.PathLike | pd.DataFrame | np.ndarray):
        raise GensimError(
            f"the table is a {type(source).__name__}. Give a DataFrame, an array or a path."
        )
    if not isinstance(types, Mapping | None):
        raise GensimError(f"types is {types!r:.60}. Give a type for each name, as a mapping.")
    with located(source if isinstance(source, str | os.PathLike) else "the table"):
        decimal = None if decimal is None else match("decimal mark", decimal, ".,")
        transpose = None if transpose is None else flag("transpose", transpose)
        raw = _raw_table(source, decimal, bool(transpose), max_columns, **layout)
        if refuse_unused:
            _refuse_unused(layout, raw.options)
        cells = raw.frame
        if transpose:
            refuse_width(len(cells), max_columns)
            cells = table_rows.transposed(cells)
        elif transpose is None:
            table_rows.refuse_variables_in_rows(cells)
        if isinstance(target, pd.Series | pd.DataFrame | np.ndarray | list | tuple):
            cells, target = _join_target(cells, target, None if transpose else source)
        target = raw.target if target is None else _column("target column", target, cells)
        wanted = dict.fromkeys(raw.categories, "category")
        for name, kind in (types or {}).items():
            wanted[_column("column", name, cells)] = match("type", kind, TYPES)
        absent = raw.missing
        if missing is not None:
            words = (str(word).strip().lower() for word in sequence("missing", missing))
            absent = frozenset(("", *words))
        if refuse_unused and decimal and raw.separator is None and not _has_text(cells):
            raise GensimError("the option decimal has no effect, as no cell is text. Remove it.")
        frame, kinds = _typed(cells, raw, wanted, Spelling(raw.separator, decimal, absent))
        return RealTable(
            frame if target is None else _with_target(frame, target, kinds), kinds, target
        )


def _refuse_unused(layout: Mapping[str, Any], used: Sequence[str]) -> None:
    for option, value in layout.items():
        if value is not None and option not in used:
            raise GensimError(
                f"the option {option} has no effect, as it is only for {_ONLY_FOR[option]}. "
                "Remove it."
            )


def _has_text(cells: pd.DataFrame) -> bool:
    columns = (column for _, column in cells.items() if column.dtype.kind in "OU")
    return any(isinstance(cell, str) for column in columns for cell in column)


def _column(what: str, name: object, frame: pd.DataFrame) -> str:
    return str(match(what, column_name(name), frame.columns))


def _typed(
    cells: pd.DataFrame, raw: _RawTable, wanted: Mapping[str, str], spelling: Spelling
) -> tuple[pd.DataFrame, dict[str, str]]:
    """Return the columns that are kept, and the type of every column."""
    converted = {}
    for name, column in cells.items():
        with located(f"column {name!r}"):
            converted[name] = convert(name, column, wanted.get(name), spelling)
    commas = [name for name, column in converted.items() if column.decimal_comma]
    if commas and spelling.decimal is None:
        _refuse_two_marks(commas[0], raw)
    kinds = {name: column.kind for name, column in converted.items()}
    for kind, reason in _LEFT_OUT.items():
        if names := [name for name in kinds if kinds[name] == kind]:
            log.warning("Left out, as %s: %s. Giving a type keeps one.", reason, listing(names))
    columns = {name: column.cells for name, column in converted.items() if column.cells is not None}
    if not columns:
        raise GensimError("it has no usable column. Check that it is the right file.")
    return pd.DataFrame(columns, index=cells.index, copy=False), kinds


def _refuse_two_marks(column: str, raw: _RawTable) -> None:
    """Refuse a cell such as 1.234 beside decimal commas, where its point may mark thousands."""
    edge = rf'[\s"{re.escape(raw.separator or "")}]'
    if found := re.search(rf"{edge}\W?([1-9]\d{{0,2}}\.\d{{3}})(?={edge}|\Z)", raw.text):
        raise GensimError(
            f"column {column!r} has decimal commas, so the point in {found[1]!r} could mark "
            'decimals or thousands. Set the option decimal to "," or ".".'
        )


def _join_target(cells: pd.DataFrame, given: Any, source: Any) -> tuple[pd.DataFrame, str]:
    """Add a target that is given as values. A Series meets a DataFrame by its index."""
    if isinstance(given, pd.DataFrame) and given.shape[1] == 1:
        given = given.iloc[:, 0]
    if np.asarray(given, object).ndim != 1:
        raise GensimError("the target must be a column's name, or one value for each row.")
    values = pd.Series(given)
    labelled = isinstance(source, pd.DataFrame) and isinstance(given, pd.Series)
    if labelled and not values.index.equals(source.index):
        if not (values.index.is_unique and source.index.isin(values.index).all()):
            raise GensimError(
                "the target's index does not match the table's. Give them one index, or pass "
                "target.to_numpy() to match rows by position."
            )
        values = values.loc[source.index]
    in_memory = isinstance(source, pd.DataFrame | np.ndarray)
    rows = len(source) if in_memory else len(cells)
    if len(values) != rows:
        raise GensimError(f"the target has {len(values):,} values for {rows:,} rows.")
    values = (values.iloc[cells.index] if in_memory else values).set_axis(cells.index)
    name = "target" if values.name is None else column_name(values.name)
    if name not in cells:
        return pd.concat([cells, values.rename(name)], axis=1), name
    if not cells[name].astype(object).equals(values.astype(object)):
        raise GensimError(f"it has a column {name!r} that differs from the target. Rename one.")
    return cells, name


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


def _raw_table(
    source: Any,
    decimal: str | None,
    transpose: bool,
    max_columns: int | None,
    *,
    separator: str | None = None,
    header: int | None = None,
    sheet: str | None = None,
) -> _RawTable:
    def typed(frame: pd.DataFrame) -> _RawTable:
        refuse_width(frame.shape[1], max_columns)
        if transpose and frame.index.names == [None] and frame.index.dtype.kind == "O":
            frame = frame.reset_index()
        frame = typed_tables.with_index(frame)
        return _RawTable(tidy(frame, list(map(str, frame.columns))))

    if transpose:
        max_columns = None
    if isinstance(source, pd.DataFrame):
        return typed(source)
    if isinstance(source, np.ndarray):
        if transpose:  # The names of the rows go in the first column.
            return typed(typed_tables.array_frame(source.T).T)
        return typed(typed_tables.array_frame(source))
    if source == EXAMPLE:
        from sklearn.datasets import load_breast_cancer

        data = load_breast_cancer(as_frame=True)
        frame = data.data.assign(diagnosis=data.target_names[data.target])
        return _RawTable(frame, target="diagnosis")
    path = as_path(source)
    if causalbench.is_package(path):
        frame, target, nominal = causalbench.read_dataset(path).table(max_columns)
        return _RawTable(frame, ",", MISSING, target, nominal)
    if path.is_dir():
        return typed(typed_tables.read_parquet(path, MAX_CELLS, max_columns))
    stem = path.with_suffix("") if path.suffix.lower() == ".gz" else path
    content = read_bytes(path, MAX_BYTES)
    header = None if header is None else whole("header", header)
    match suffix := stem.suffix.lower():
        case ".parquet" | ".pq":
            return typed(typed_tables.read_parquet(content, MAX_CELLS, max_columns))
        case ".arff":
            return typed(typed_tables.read_arff(content))
        case ".dta":
            return typed(typed_tables.read_stata(content))
        case ".sav" | ".zsav":
            return typed(typed_tables.read_spss(path))
        case ".npy":
            return _raw_table(typed_tables.read_npy(content), decimal, transpose, max_columns)
        case ".xlsx" | ".xlsm":
            frame = read_sheet(content, sheet=sheet, header=header, limit=MAX_BYTES)
            return _RawTable(frame, missing=MISSING, options=("header", "sheet"))
        case ".xls" | ".ods" | ".npz" | ".pkl" | ".rds" | ".rdata" | ".mat" | ".h5" | ".json":
            raise GensimError(f"{suffix} files are not read. Save it as CSV, .xlsx or Parquet.")
    challenge = suffix == ".data" and not re.search(rb"[,;]", content[:4096])
    text = decode(content)
    frame, separator = read_delimited(
        text,
        separator=_separator(separator),
        header=0 if challenge and header is None else header,
        decimal=decimal,
        max_columns=max_columns,
    )
    raw = _RawTable(frame, separator, MISSING, text=text, options=("separator", "header"))
    if challenge and (targets := stem.with_suffix(".targets")).exists():
        frame = pd.concat([frame, _challenge_targets(targets, frame.index)], axis=1)
        return raw._replace(frame=frame, target="target")
    return raw


def _separator(given: str | None) -> str | None:
    if given is None:
        return None
    separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(str(given).lower(), str(given))
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n':
        raise GensimError(f"separator is {given!r}; use one character, tab or space.")
    return separator


def _challenge_targets(path: Path, rows: pd.Index) -> pd.Series:
    with located(path):
        text = decode(read_bytes(path, MAX_BYTES))
        labels, _ = read_delimited(text, separator=None, header=0, decimal=None)
        if labels.shape != (len(rows), 1):
            raise GensimError(
                f"it needs one value on each of {len(rows):,} lines, as the data have."
            )
    return labels.iloc[:, 0].set_axis(rows).rename("target")
