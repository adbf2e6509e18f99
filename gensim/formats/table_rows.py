"""Which rows and columns of a table hold data, and which way round it is."""

import logging
import math
import re
import unicodedata
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from causal_gensim.formats.numerals import number
from causal_gensim.generators.mechanisms.base import refuse_repeats
from causal_gensim.noise.errors import GensimError

log = logging.getLogger(__name__)

_RULE = "[-=_*:+~\u2013\u2014]*[-=_*\u2013\u2014][-=_*:+~\u2013\u2014]*"
_SUMMARIES = ("total", "subtotal", "mean", "average", "median")
_NAMES_VARIABLES = re.compile(
    r"(?i)(gene|probe|probe.?set|transcript|protein|feature|variable|ensembl|hugo)s?"
    r"(.?(id|name|symbol))?|id_ref|symbol"
)
_GENE = re.compile(r"ENS[A-Z]*[GT]\d+.*|.+_at|ILMN_\d+|(?i:gene).?\d+")
_SAMPLE = re.compile(r"(?i)(GSM|SRR|sample|patient|subject).?\d+|TCGA-.+")


def column_name(name: object) -> str:
    return unicodedata.normalize("NFC", " ".join(str(name).split()))


def refuse_width(columns: int, limit: int | None) -> None:
    if limit is not None and columns > limit:
        raise GensimError(
            f"it has {columns:,} columns, above the limit of {limit:,}. Leave some out."
        )


def tidy(
    frame: pd.DataFrame, names: list[str], place: Callable[[int], str] | None = None
) -> pd.DataFrame:
    """Name the columns, and drop empty rows, and empty columns that have no name.

    In a file that people edit, `place` names the line of the k-th row that holds anything, and a
    row that is no data is refused. The result is indexed by each row's position in `frame`.
    """
    blank = frame.isna().to_numpy(bool, copy=True)
    texts = [k for k, dtype in enumerate(frame.dtypes) if pd.api.types.is_string_dtype(dtype)]
    for k in texts:
        blank[:, k] |= (_words(frame.iloc[:, k]) == "").to_numpy(bool, na_value=True)
    kept = [k for k, name in enumerate(names) if name.strip() or not blank[:, k].all()]
    titles = [column_name(names[k]) or f"column {k + 1}" for k in kept]
    refuse_repeats("the header", titles)
    rows = np.flatnonzero(~blank.all(axis=1))
    if not len(rows):
        raise GensimError("it holds no rows of data. Check that it is the right file.")
    if len(kept) < frame.shape[1] or len(rows) < len(frame):
        frame, blank = frame.iloc[rows, kept], blank[rows][:, kept]
    frame = frame.set_axis(titles, axis=1).set_axis(rows)
    if texts and _ends_in_totals(frame):
        log.warning("Left out the last row, as it holds the totals of the others.")
        frame, blank = frame.iloc[:-1].infer_objects(), blank[:-1]
    if place is not None and texts:
        _refuse_other_rows(frame, blank, place)
    return frame


def _words(cells: pd.Series) -> pd.Series:
    return cells.astype(str).str.strip(" \t\n\xa0\ufeff")


def _refuse_other_rows(frame: pd.DataFrame, blank: Any, place: Callable[[int], str]) -> None:
    """Refuse a repeated header, a ruled line, a summary or a note, which would be an example."""

    def refusal(row: int, what: str) -> GensimError:
        return GensimError(f"{place(int(row))} {what}. Remove it.")

    named = [k for k, name in enumerate(frame.columns) if not re.fullmatch(r"column \d+", name)]
    repeats = np.arange(len(frame))
    for k in named:
        if len(repeats):
            cells = _words(frame.iloc[repeats, k]).str.lower()
            repeats = repeats[(cells == frame.columns[k].lower()).to_numpy(bool, na_value=False)]
    if named and len(repeats):
        raise refusal(repeats[0], "repeats the header")

    ruled = np.arange(len(frame))
    for k in range(frame.shape[1]):
        if len(ruled):
            dashes = _words(frame.iloc[ruled, k]).str.fullmatch(_RULE)
            ruled = ruled[dashes.to_numpy(bool, na_value=False) | blank[ruled, k]]
    if len(ruled):
        # In a table of nothing but + and -, a row of single dashes is an example.
        digits = any(re.search(r"\d", str(cell)) for cell in frame.iloc[:5].to_numpy().flat)
        longest = _words(frame.iloc[ruled[0]].dropna()).str.len().max()
        if digits or longest > 2:
            raise refusal(ruled[0], "is a row of dashes")

    labels = _words(frame.iloc[:, 0]).str.lower()
    if len(frame) > 10 and labels.iloc[-1] in _SUMMARIES and not labels.duplicated().iloc[-1]:
        raise refusal(len(frame) - 1, "seems to sum up the other rows")

    if frame.shape[1] > 2:
        alone = np.flatnonzero(blank[:, 1:].all(axis=1))
        for row in alone[:100]:
            first = frame.iloc[row, 0]
            sentence = isinstance(first, str) and bool(re.search(r"^#|\w:? +\w", first))
            if sentence and (frame.iloc[:, 0] == first).sum() == 1:
                raise refusal(row, f"holds only the note {first!r:.40}")


def _ends_in_totals(frame: pd.DataFrame) -> bool:
    """Say whether the last row is called a total, and some column sums to it."""
    words = (str(cell).strip(" :").lower() for cell in frame.iloc[-1])
    if len(frame) < 4 or not {"total", "totals", "grand total", "sum"}.intersection(words):
        return False
    for _, column in frame.items():
        for mark in ".," if column.dtype.kind == "O" else ".":
            *parts, total = (number(str(cell).strip(), mark) or 0 for cell in column)
            if total and math.isclose(sum(parts), total, rel_tol=1e-4):
                return True
    return False


def transposed(frame: pd.DataFrame) -> pd.DataFrame:
    """Turn a table whose first column names the variables, and whose other columns are examples."""
    names = ["" if pd.isna(name) else str(name) for name in frame.iloc[:, 0]]
    cells = frame.iloc[:, 1:]
    plain = all(dtype.kind == "f" or dtype == np.int8 for dtype in cells.dtypes)
    return tidy(pd.DataFrame(cells.to_numpy(None if plain else object).T), names)


def refuse_variables_in_rows(frame: pd.DataFrame) -> None:
    """Refuse a table whose own labels say that its rows are genes, or its columns samples."""
    first = frame.iloc[:, 0]
    if frame.shape[1] < 3 or not pd.api.types.is_string_dtype(first.dtype):
        return
    if (
        _NAMES_VARIABLES.fullmatch(frame.columns[0])
        or all(_GENE.fullmatch(str(cell)) for cell in first[:20])
        or (frame.columns[0] in ("column 1", "Unnamed: 0") and _are_gene_symbols(first[:200]))
        or all(map(_SAMPLE.fullmatch, frame.columns[1:]))
    ) and _words(first).nunique() > 0.9 * len(first):
        raise GensimError(
            f"its first column, {frame.columns[0]!r}, seems to name a variable in each row. Set "
            "the option transpose to true if so, or to false if each row is an example."
        )


def _are_gene_symbols(labels: pd.Series) -> bool:
    """Say whether labels are like TP53, BRCA1 and EGFR, and not like S1, S2 and S3."""
    symbols = [re.fullmatch(r"([A-Z][A-Za-z]*)(\d[-\w]*)?", str(label)) for label in labels]
    stems = [symbol[1] for symbol in symbols if symbol]
    numbered = sum(1 for symbol in symbols if symbol and symbol[2])
    return len(stems) > 0.8 * len(labels) and numbered > len(labels) / 4 and len(set(stems)) > 8
