"""Numbers as people spell them. A column's own cells decide its decimal mark."""

import re
from collections.abc import Collection
from decimal import Decimal
from typing import Any

from causal_gensim.noise.errors import GensimError

FEW_VALUES = 10
"""A column of whole numbers with at most so many values is a category."""

_UNITS = "%$\u20ac\u00a3"
_GAPS = " \xa0\u202f"
_PAIR = re.compile(r"([1-9]\d?),([1-9]\d?)")
DECORATED = re.compile(r"(?:[A-Z]{3} |R\$)?\W{0,4}\d[\d.,' ]*(?:[dD][-+]\d+)?[^\d_]{0,6}")
"""A number with something around it, such as (0.13), <5, 0.13- or 70 kg."""


def _spelling(point: str, group: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{group}{_GAPS}'\u2019]\d{{3}})+"
    return re.compile(rf"[-+]?(?:(?:\d+|{grouped})(?:[{point}]\d*)?|[{point}]\d+)(?:[eE][-+]?\d+)?")


_NUMBER = {".": _spelling(".", ","), ",": _spelling(",", ".")}
_PLAIN = {
    ".": str.maketrans("", "", f",{_GAPS}'\u2019"),
    ",": str.maketrans(",", ".", f".{_GAPS}'\u2019"),
}


def number(word: str, decimal: str) -> float | None:
    """Return the number that a word spells, or None."""
    if not _NUMBER[decimal].fullmatch(word := word.replace("\u2212", "-").strip(_UNITS + _GAPS)):
        return None
    return float(word.translate(_PLAIN[decimal]))


def decimal_mark(words: Collection[str], *, comma_separated: bool) -> str:
    """Return the decimal mark of a column with these distinct cells, or refuse to guess it."""
    commas = [word for word in words if "," in word and number(word, ",") is not None]
    proofs = [word for word in commas if number(word, ".") is None]
    if not commas:
        return "."
    if not proofs:
        if any(number(word, ",") is None and number(word, ".") is not None for word in words):
            return "."
        raise _ambiguous(commas[0], "thousands")
    if comma_separated and all(map(_may_be_two_codes, commas)):
        if len(words) <= FEW_VALUES or any(word.count(",") > 1 for word in words):
            return "."
        raise _ambiguous(commas[0], "a list of codes")
    return ","


def _may_be_two_codes(word: str) -> bool:
    """Say whether a cell reads as the answers ticked in a survey, such as 1,3."""
    pair = _PAIR.fullmatch(word)
    return pair is not None and int(pair[1]) < int(pair[2])


def _ambiguous(word: str, other: str) -> GensimError:
    return GensimError(
        f"in {word!r} the comma could mark decimals or {other}. Set the option decimal to "
        '"," or ".", or make the column a category in the option types.'
    )


def is_code(word: str) -> bool:
    """Say whether a word is digits that a float would not keep: a leading zero, or too many."""
    if not word.isdecimal() or len(word) == 1:
        return False
    if word[0] == "0" or len(word) > 300:
        return True
    # A float is written either exactly or in its fewest digits.
    return len(word) > 15 and int(word) not in (float(word), Decimal(repr(float(word))))


def plain_decimal_commas(cells: Any, missing: Collection[str]) -> Any:
    """Return a Series of text as floats, if it plainly has decimal commas, or else None.

    This gives what `number` does for each cell, many times faster.
    """
    import pyarrow as pa
    import pyarrow.compute as pc

    def matching(pattern: str) -> Any:
        return pc.match_substring_regex(words, pattern)

    words = pa.array(cells, pa.large_string(), from_pandas=True)
    if not pc.any(matching(r"\d,(\d\d?|\d{4,})$|^-?0,")).as_py():
        return None
    words = pc.if_else(pc.is_in(pc.utf8_lower(words), pa.array(list(missing))), None, words)
    if not pc.all(matching(r"^-?\d+(,\d+)?([eE][-+]?\d+)?$")).as_py():
        return None
    values = pc.replace_substring(words, ",", ".").cast(pa.float64())
    return values.to_numpy(zero_copy_only=False)


def refuse_mixed_units(words: Collection[str]) -> None:
    text = "".join(words)
    units = [unit for unit in _UNITS if unit in text]
    if len(units) > 1 or (units == ["%"] and text.count("%") < len(words)):
        raise GensimError(
            f"only some of its numbers are in {units[0]}. Give them all one unit, or make the "
            "column a category in the option types."
        )
