"""Deciding what each column of a real table is, from its own cells alone, and converting it.

A converted column is an array of floats with NaN for missing, or a Categorical.
"""

import datetime
import logging
import re
import unicodedata
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from causal_gensim.formats import numerals
from causal_gensim.formats.numerals import FEW_VALUES
from causal_gensim.formats.text import from_inert
from causal_gensim.generators.mechanisms.base import MAX_STATES
from causal_gensim.noise.errors import GensimError, listing

log = logging.getLogger(__name__)

TYPES = ("continuous", "integer", "category", "ignore")
MISSING = frozenset(("", "?", "na", "n/a", "nan", "null", "#n/a", "<na>"))

_DASHES = ("-", "--", ".", "\u2013", "\u2014")
_FORMULA_ERROR = re.compile(r"#(DIV/0!|VALUE!|REF!|NAME\?|NUM!|NULL!|SPILL!|CALC!|###+)")
_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|key|index))$|[a-z]I[dD]$")
_ROW_NAMES = ("column 1", "Unnamed: 0")
_DATE = re.compile(
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d\d(\d\d)?"
    r"|\d\d?[-. ]+[^\W\d]{3,9}[-., ]+\d{2,4}"
    r"|[^\W\d]{3,9}\.? \d\d?(st|nd|rd|th)?,? \d{4})([T ,]+\d\d?:.*)?"
)


class Spelling(NamedTuple):
    """How a table's source and the user's options say that its cells are written."""

    separator: str | None
    """None where cells have types of their own, so that text is text."""
    decimal: str | None
    missing: frozenset[str]
    """In lower case."""


class Converted(NamedTuple):
    kind: str
    """One of TYPES, or why the column is left out: "id", "date" or "empty"."""
    cells: Any = None
    decimal_comma: bool = False


def convert(name: str, column: pd.Series, wanted: str | None, spelling: Spelling) -> Converted:
    """Return a column's type, and its cells unless it is to be left out."""
    if wanted == "ignore":
        return Converted(wanted)
    if column.dtype.kind == "M" and wanted is None:
        return Converted("date")
    if column.dtype.kind == "m":
        column = pd.Series(pd.to_timedelta(column).dt.total_seconds())
    if column.dtype.kind in "iuf":
        values = column.to_numpy(np.float64, na_value=np.nan)
        if column.dtype.kind == "f" or not (abs(values) >= 2**53).any():
            return _numeric(name, values, wanted, spelling)
    european = spelling.separator not in (None, ",") and spelling.decimal != "."
    if european and wanted != "category" and pd.api.types.is_string_dtype(column):
        values = numerals.plain_decimal_commas(column, spelling.missing)
        if values is not None:
            return _numeric(name, values, wanted, spelling)._replace(decimal_comma=True)
    declared = column.dtype == "category"
    try:
        if declared:
            codes, found = column.array.codes, column.dtype.categories
        else:
            codes, found = pd.factorize(column)
    except (TypeError, NotImplementedError):
        raise _not_single("lists or records") from None
    cells = [_cell(cell, spelling) for cell in found.tolist()]
    # Stata and SPSS label a few values of a numeric column, such as 99 for "refused".
    if declared and wanted is None and len(set(map(type, cells)) - {type(None)}) == 1:
        wanted = "category"
    return _from_cells(name, cells, codes, wanted, spelling, ordered=declared)


def _cell(cell: Any, spelling: Spelling) -> Any:
    """Return a cell as text, a bool, a float or a date, or None if it is missing."""
    if isinstance(cell, str):
        text = unicodedata.normalize("NFC", cell.strip())
        if text.lower() in spelling.missing:
            return None
        return text if spelling.separator is None else from_inert(text)
    if isinstance(cell, np.generic):
        cell = cell.item()
    if isinstance(cell, bool | datetime.date):
        return cell
    if isinstance(cell, int) and numerals.is_code(str(abs(cell))):
        return str(cell)
    if isinstance(cell, int | float | Decimal):
        return float(cell)
    if isinstance(cell, datetime.timedelta):
        return cell.total_seconds()
    if isinstance(cell, datetime.time):  # A workbook holds a duration under a day in this way.
        return cell.hour * 3600 + cell.minute * 60 + cell.second + cell.microsecond / 1e6
    if isinstance(cell, tuple | frozenset | bytes | complex):
        raise _not_single(f"values of the type {type(cell).__name__}")
    return str(cell)


def _not_single(what: str) -> GensimError:
    return GensimError(
        f"it holds {what}, where each cell must be one number or label. Convert it, or give it "
        "the type ignore in the option types."
    )


def _from_cells(
    name: str, cells: list[Any], codes: Any, wanted: str | None, spelling: Spelling, ordered: bool
) -> Converted:
    """Convert a column that is given as its distinct cells, and each row's place among them."""

    def refusal(cell: Any, cause: str) -> GensimError:
        row = int(np.argmax(codes == cells.index(cell))) + 1
        return GensimError(
            f"{_label(cell)!r:.40} in data row {row:,} {cause}. Mend it, list it in the option "
            "missing, or give the column a type in the option types."
        )

    present = [cell for cell in cells if cell is not None]
    if not present:
        return Converted("empty")
    if wanted in (None, "category") and all(isinstance(cell, bool) for cell in present):
        return _category(cells, codes, sorted(present))
    texts = list(dict.fromkeys(cell for cell in present if isinstance(cell, str)))
    dates = [cell for cell in present if isinstance(cell, datetime.date)]
    if wanted == "category" and (texts or dates):
        return _labels(name, cells, codes, ordered)
    if error := next(filter(_FORMULA_ERROR.fullmatch, texts), None):
        raise refusal(error, "is a spreadsheet's error")
    words = [text for text in texts if text not in _DASHES and text.lower() not in MISSING]
    typed = len(present) - len(dates) - sum(isinstance(cell, str) for cell in present)
    if wanted is None and not typed and (dates or words) and all(map(_DATE.fullmatch, words)):
        return Converted("date")
    if dates:
        raise refusal(dates[0], "is a date")

    coded = wanted is None and all(word.isdecimal() for word in words)
    if not (coded and any(map(numerals.is_code, words))):
        mark = spelling.decimal or "."
        if spelling.decimal is None and (spelling.separator or wanted):
            mark = numerals.decimal_mark(words, comma_separated=spelling.separator == ",")
        numbers = {word: numerals.number(word, mark) for word in words}
        strays = [word for word in words if numbers[word] is None]
        if strays and (wanted or _mostly_numbers(numbers, strays, typed)):
            odd = next(filter(numerals.DECORATED.fullmatch, strays), strays[0])
            raise refusal(odd, "is not a plain number, in a column of numbers")
        if not strays and (words or typed):
            if spelling.separator or wanted or not words:
                numerals.refuse_mixed_units(words)
                values = [numbers.get(cell) if isinstance(cell, str) else cell for cell in cells]
                rows = np.array([*values, None], np.float64)[codes]
                return _numeric(name, rows, wanted, spelling)._replace(decimal_comma=mark == ",")
            if typed or (len(words) > FEW_VALUES and not (coded and len(words) == len(codes))):
                raise refusal(words[0], "is a number stored as text")
    distinct = len(set(present))
    if distinct > max(0.9 * np.count_nonzero(codes >= 0), FEW_VALUES):
        return Converted("id")
    if name in _ROW_NAMES and distinct == len(codes):
        return Converted("id")
    return _labels(name, cells, codes, ordered)


def _mostly_numbers(numbers: dict[str, float | None], strays: list[str], typed: int) -> bool:
    """Say whether a column would be misread as labels, though some of its cells are no numbers."""
    plain = typed + len(numbers) - len(strays)
    decorated = [
        word for word in strays if word.count(",") < 2 and numerals.DECORATED.fullmatch(word)
    ]
    if decorated and any(value is not None and value % 1 for value in numbers.values()):
        return True
    if any(word.startswith("(") for word in decorated) and plain:
        return True
    count = plain + len(decorated)
    lists = any(re.fullmatch(r"\d\d?(,\d\d?){2,}", word) for word in strays)
    return count > FEW_VALUES and count >= len(strays) - len(decorated) and not lists


def _label(cell: Any) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def _labels(name: str, cells: list[Any], codes: Any, ordered: bool) -> Converted:
    labels = [None if cell is None else _label(cell) for cell in cells]
    used = (labels[code] for code in np.unique(codes) if code >= 0)
    states = [label for label in dict.fromkeys(used) if label is not None]
    if len({state.lower() for state in states}) < len(states):
        log.warning(
            "%s has labels that differ only in case; they stay apart: %s.", name, listing(states)
        )
    return _category(labels, codes, states if ordered else sorted(states))


def _category(cells: list[Any], codes: Any, states: list[Any]) -> Converted:
    place = {state: k for k, state in enumerate(states)}
    return _categorical(np.array([place.get(cell, -1) for cell in (*cells, None)])[codes], states)


def _numeric(name: str, values: Any, wanted: str | None, spelling: Spelling) -> Converted:
    spelled = (
        numerals.number(word, spelling.decimal or ".") for word in spelling.missing - MISSING
    )
    if absent := [number for number in spelled if number is not None]:
        values = np.where(np.isin(values, absent), np.nan, values)
    if np.isinf(values).any():
        row = int(np.isinf(values).argmax()) + 1
        raise GensimError(f"data row {row:,} is infinite. Make it a number, or leave it empty.")
    distinct = np.sort(pd.unique(values))
    if not len(distinct := distinct[~np.isnan(distinct)]):
        return Converted("empty")
    integer = bool((distinct % 1 == 0).all() and abs(distinct).max() < 2**53)
    if wanted == "integer" and not integer:
        raise GensimError(
            "it holds fractions or huge numbers, so it cannot be an integer. Make it continuous."
        )
    if wanted is None and integer and len(distinct) == len(values) and _is_id(name, values):
        return Converted("id")
    if wanted == "category" or (wanted is None and integer and len(distinct) <= FEW_VALUES):
        codes = np.where(np.isnan(values), -1, np.searchsorted(distinct, values))
        return _categorical(
            codes, distinct.astype(np.int64) if integer else list(map(str, distinct))
        )
    return Converted(wanted or ("integer" if integer else "continuous"), values)


def _is_id(name: str, values: Any) -> bool:
    """Say whether whole numbers, all distinct, are named as an ID or count the rows."""
    if len(values) <= FEW_VALUES:
        return name in _ROW_NAMES
    counts = np.ptp(values) < 1.2 * len(values)
    return bool(counts or name in _ROW_NAMES or _ID_NAME.search(name))


def _categorical(codes: Any, states: Any) -> Converted:
    if not len(states):
        return Converted("empty")
    if len(states) >= MAX_STATES:
        raise GensimError(f"it has over {MAX_STATES:,} categories. Set its type to ignore.")
    return Converted("category", pd.Categorical.from_codes(codes, states, validate=False))
