"""Reading predictions and feature lists as people really write them."""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import NoReturn

import numpy as np

from causal_gensim.noise.errors import SubmissionError
from causal_gensim.noise.records import Floats

Line = tuple[int, str]
_PADDING = " \t,;\xa0"
_NO_VALUE = {"na", "n/a", "#n/a", "null", "none", "?"}


def parse_predictions(
    pieces: Iterable[str], *, rows: int, widths: Collection[int]
) -> Iterator[Floats]:
    """Yield finite numbers, `rows` rows in all and of one of the allowed `widths`.

    Each piece of text is whole lines. A fault of the whole file is raised after the last batch.
    """
    count, width, start, headings, commas, counter = 0, 0, 1, 0, None, False
    top: list[Line] = []
    for text in pieces:
        lines, start = _lines(text, start), start + text.count("\n")
        if not count:
            skipped = _heading_length(lines, len(lines))
            top, lines, headings = lines[:skipped][-1:] or top, lines[skipped:], headings + skipped
        if not lines:
            continue
        body = "\n".join(line for _, line in lines)
        if commas is None and "," in body:
            commas = _has_decimal_commas(body, widths)
        values = _matrix(
            [number for number, _ in lines], body.replace(",", ".") if commas else body
        )
        if not count:
            values = values.T if values.shape == (1, rows) and 1 in widths else values
            width = values.shape[1]
            counter = width > 1 and len(values) > 9 and bool((np.diff(values[:, 0]) == 1).all())
        if values.shape[1] != width:
            raise SubmissionError(
                f"line {lines[0][0]} has {values.shape[1]} numbers, and earlier ones have {width}. "
                "Give the same columns on every line."
            )
        if (count := count + len(values)) <= rows:
            yield values
    if count != rows:
        if 0 < rows - count <= headings - 1 or count + headings == rows:
            # What passed for a heading stands in an example's place.
            _explain(top)
        advice = " If the first line is a header, remove it." * (count == rows + 1)
        raise SubmissionError(
            f"it has {count:,} lines of predictions for {rows:,} examples. "
            f"Give one line for each example, in order.{advice}"
        )
    if counter:
        raise SubmissionError("its first column only counts the rows. Leave that column out.")
    if width not in widths:
        raise SubmissionError(
            f"it has {width} columns, and needs {' or '.join(map(str, sorted(widths)))}. "
            "A multiclass task takes one for each class, and a binary one only the positive "
            "class's. Nested columns need an slist, and stand for its first 1, 2, 4, ... features."
        )


def _matrix(numbers: list[int], body: str) -> Floats:
    texts = re.sub(r"[,;\t\xa0]", " ", body).split("\n")
    try:
        values = np.loadtxt(texts, comments=None, ndmin=2)
    except ValueError:
        _explain(list(zip(numbers, texts, strict=True)))
    if not np.isfinite(values).all():
        row, column = np.argwhere(~np.isfinite(values))[0]
        fault = "NaN" if np.isnan(values[row, column]) else "infinite"
        raise SubmissionError(
            f"line {numbers[row]}: a prediction is {fault}. Give a finite number for every example."
        )
    return values


def parse_features(text: str, n_features: int) -> list[int]:
    """Return distinct 1-based feature numbers, in the order given."""
    lines = _lines(text)
    seen: dict[int, int] = {}
    # A line with a digit may hold features, so it is never passed over as a title.
    worded = next((k for k, (_, line) in enumerate(lines) if re.search(r"\d", line)), 0)
    lines = lines[_heading_length(lines, worded) :]
    pairs = [[_number(word) for word in _words(line)] for _, line in lines]
    if len(pairs) > 1 and all(len(p) == 2 and p[0] == k for k, p in enumerate(pairs, 1)):
        raise SubmissionError("its first column only counts the rows. Leave that column out.")
    for number, line in lines:
        for word in _words(line):
            value = _number(word)
            if value is None or not value.is_integer() or not 1 <= value <= n_features:
                raise SubmissionError(
                    f"line {number}: {word!r:.40} is not a feature number. "
                    f"Features are numbered from 1 to {n_features}."
                    + " If it is a header, remove it."
                    * (number == 1)
                )
            if int(value) in seen:
                raise SubmissionError(
                    f"line {number}: feature {int(value)} is repeated (first on line "
                    f"{seen[int(value)]}). List each feature once."
                )
            seen[int(value)] = number
    return list(seen)


def _lines(text: str, start: int = 1) -> list[Line]:
    """Return the lines that hold anything, numbered, without quotes and brackets."""
    text = re.sub(r'(?m)^""$', "NaN", text)  # As pandas writes a lone missing value.
    bare = text.translate({ord(mark): " " for mark in "\"'[]\ufeff\u200b"} | {0x2212: "-"})
    lines = ((number, line.strip(_PADDING)) for number, line in enumerate(bare.split("\n"), start))
    return [(number, line) for number, line in lines if line]


def _words(line: str) -> list[str]:
    return re.findall(r"[^\s,;]+", line)


def _number(word: str) -> float | None:
    try:
        return None if "_" in word else float(word)
    except ValueError:
        return None


def _heading_length(lines: list[Line], spare: int) -> int:
    """Count the title and header lines: up to `spare` lines at the top that start with a word."""
    count = 0
    while count < spare:
        first = "".join(_words(lines[count][1])[:1])
        if _number(first) is not None or first.lower() in _NO_VALUE:
            break
        count += 1
    return count


def _has_decimal_commas(body: str, widths: Collection[int]) -> bool:
    if "." in body or re.search(r"(?<!\d),|,(?!\d)|,[\deE+-]*,", body):
        return False
    if re.search(r"\d[ \t;]+[-+\d]", body):  # Something else separates the columns.
        return True
    if re.search(r",0\d|-0,", body):  # Nobody writes whole numbers so.
        return True
    # `0,53` is then one number or two.
    if not re.search(r"[2-9]|\d\d", body):
        return False
    if 2 not in widths and re.search(r",\d{4}", body):
        return True
    example = next(line for line in body.split("\n") if "," in line)
    raise SubmissionError(
        f"{example!r:.40} could be one number or two. Write decimals with a point, or separate "
        "columns with spaces."
    )


def _explain(lines: list[Line]) -> NoReturn:
    """Name the first line that keeps the text from being a matrix of numbers."""
    width = len(lines[0][1].split())
    for number, line in lines:
        words = line.split()
        for word in words:
            if _number(word) is None:
                raise SubmissionError(
                    f"line {number}: {word!r:.40} is not a number. Give a finite number for every "
                    "example, and nothing else."
                )
        if len(words) != width:
            raise SubmissionError(
                f"line {number} has {len(words)} numbers, and line {lines[0][0]} has {width}. "
                "Give the same columns on every line."
            )
    raise SubmissionError("it is not a table of numbers. Write them with the digits 0 to 9.")
