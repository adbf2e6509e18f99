"""Deciding what each column of a real table is, and converting it.

A converted column is an array of floats with NaN for missing, or a Categorical.
"""

import logging
import re
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from causal_gensim.generators.mechanisms.base import MAX_STATES
from causal_gensim.noise.errors import GensimError, listing

log = logging.getLogger(__name__)

TYPES = ("continuous", "integer", "category", "ignore")
MISSING = ("", "?", "na", "n/a", "nan", "null", "#n/a", "<na>")
FEW_VALUES = 10
"""A column of whole numbers with at most so many values is a category."""

_DASHES = ("-", "--", ".", "\u2013", "\u2014")
_UNITS = " \xa0\u202f%$\u20ac\u00a3"
_DATE = re.compile(
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d\d(\d\d)?"
    r"|\d\d?[-. ]+[^\W\d]{3,9}[-., ]+\d{2,4}"
    r"|[^\W\d]{3,9}\.? \d\d?(st|nd|rd|th)?,? \d{4})([T ,]+\d\d?:.*)?"
)


def _spelling(point: str, group: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{group} \xa0\u202f']\d{{3}})+"
    return re.compile(rf"[-+]?(?:(?:{grouped}|\d+)(?:[{point}]\d*)?|[{point}]\d+)(?:[eE][-+]?\d+)?")


_NUMBER = {".": _spelling(".", ","), ",": _spelling(",", ".")}


def decimal_evidence(labels: Collection[str]) -> str | None:
    """Return the decimal mark that a column of numbers proves, "?" if either would do, or None."""
    words = [_bare(label) for label in labels if label.strip().lower() not in (*MISSING, *_DASHES)]
    if not any("," in word for word in words):
        return None
    fits = [
        mark
        for mark in ".,"
        if sum(bool(_NUMBER[mark].fullmatch(w)) for w in words) >= 0.9 * len(words)
    ]
    if len(fits) == 2:
        fits = [mark for mark in fits if all(_NUMBER[mark].fullmatch(w) for w in words if "," in w)]
    return "?" if len(fits) == 2 else fits[0] if fits else None


def convert(
    name: str, column: pd.Series, wanted: str | None, *, decimal: str, missing: Collection[str]
) -> tuple[str, Any]:
    """Return a column's type, and its cells unless it is to be left out.

    A type that is inferred to be left out is "id", "date" or "empty".
    """
    if wanted == "ignore":
        return wanted, None
    if column.dtype.kind in "mM" and wanted is None:
        return "date", None
    if column.dtype.kind in "iuf":
        values = column.to_numpy(np.float64, na_value=np.nan)
        codes = [number for word in missing if (number := _number(word, decimal)) is not None]
        return _numeric(
            name, np.where(np.isin(values, codes), np.nan, values) if codes else values, wanted
        )
    ordered = column.dtype == "category"
    codes, found = (
        (column.array.codes, column.dtype.categories) if ordered else pd.factorize(column)
    )
    absent = {word.strip().lower() for word in missing}
    labels = [None if (text := str(label).strip()).lower() in absent else text for label in found]
    present = [label for label in labels if label is not None]
    numbers = {label: _number(label, decimal) for label in present if label not in _DASHES}
    strays = [label for label, number in numbers.items() if number is None]
    keep_text = wanted == "category" or (ordered and wanted is None)
    if numbers and not strays and not (keep_text and found.dtype.kind not in "iuf"):
        values = np.array([numbers.get(label or "") for label in (*labels, None)], np.float64)[
            codes
        ]
        return _numeric(name, values, "category" if keep_text else wanted)
    if not keep_text:
        if strays and (wanted or (len(numbers) > FEW_VALUES and len(strays) <= 0.2 * len(numbers))):
            row = int(np.argmax(codes == labels.index(strays[0]))) + 1
            raise GensimError(
                f"{strays[0]!r:.40} in data row {row:,} is not a number like the rest. Mend it, "
                "list it in the option missing, or make the column a category in the option types."
            )
        if not present or all(map(_DATE.fullmatch, present)):
            return "date" if present else "empty", None
        if len(set(present)) > max(0.9 * np.count_nonzero(codes >= 0), FEW_VALUES):
            return "id", None
    used = {labels[code] for code in np.unique(codes) if code >= 0}
    states = [label for label in dict.fromkeys(present) if label in used]
    if len({state.lower() for state in states}) < len(states):
        log.warning(
            "%s has labels that differ only in case; they stay apart: %s.", name, listing(states)
        )
    place = {state: k for k, state in enumerate(states if ordered else sorted(states))}
    return _category(
        np.array([place.get(label or "", -1) for label in (*labels, None)])[codes], list(place)
    )


def _bare(word: str) -> str:
    return word.replace("\u2212", "-").strip(_UNITS)


def _number(word: str, decimal: str) -> float | None:
    if not _NUMBER[decimal].fullmatch(word := _bare(word)):
        return None
    return float(re.sub(rf"[^-+\deE{decimal}]", "", word).replace(",", "."))


def _numeric(name: str, values: Any, wanted: str | None) -> tuple[str, Any]:
    if np.isinf(values).any():
        row = int(np.isinf(values).argmax()) + 1
        raise GensimError(f"data row {row:,} is infinite. Make it a number, or leave it empty.")
    distinct = np.sort(pd.unique(values))
    if not len(distinct := distinct[~np.isnan(distinct)]):
        return "empty", None
    integer = bool((distinct % 1 == 0).all() and abs(distinct).max() < 2**53)
    if wanted == "integer" and not integer:
        raise GensimError("it holds fractions, so it cannot be an integer. Make it continuous.")
    if wanted is None and integer and len(distinct) == len(values) > FEW_VALUES:
        counter = distinct[-1] - distinct[0] < 1.2 * len(values) or (np.diff(values) > 0).all()
        if counter or re.search(r"(?i:(^|[\W_])(id|key|index))$|[a-z]I[dD]$", name):
            return "id", None
    if wanted == "category" or (wanted is None and integer and len(distinct) <= FEW_VALUES):
        codes = np.where(np.isnan(values), -1, np.searchsorted(distinct, values))
        return _category(codes, distinct.astype(np.int64) if integer else list(map(str, distinct)))
    return wanted or ("integer" if integer else "continuous"), values


def _category(codes: Any, states: Any) -> tuple[str, Any]:
    if len(states) >= MAX_STATES:
        raise GensimError(f"it has over {MAX_STATES:,} categories. Set its type to ignore.")
    return "category", pd.Categorical.from_codes(codes, states, validate=False)
