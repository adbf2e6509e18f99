"""`cases`: small inputs with exact answers, in Python and as files."""

import copy
import inspect
import json
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Any, final

from causal_gensim.conformance.exact import SCORES
from causal_gensim.conformance.inputs import inputs
from causal_gensim.formats.outputs import output_folder
from causal_gensim.formats.text import write_text
from causal_gensim.noise.errors import match
from causal_gensim.noise.records import flag

TOLERANCE = 1e-6

_README = """\
# Known-answer cases for scorers

Each JSON file is one case: `score`, `name`, `inputs`, and the `expected` value, also as an `exact`
fraction. Where that is null, the score is undefined, and must not be a number. With `refused`, the
input is invalid, and the scorer must report an error. NaN and infinity are the strings "nan" and
"inf".

Features are numbered from 1. A graph's edge is a cause, an effect and a lag, and an undirected edge
is both of its directions. Video has the axes step, frame, row and column.

| Score | Inputs | Definition |
| --- | --- | --- |
"""


@final
@dataclass(frozen=True)
class Case:
    """One input to one score, and the right answer.

    `expected` is a `Fraction`, or None where the score is undefined or the input must be `refused`.
    """

    score: str
    name: str
    inputs: dict[str, Any] = field(repr=False)
    expected: Fraction | None = field(repr=False)
    refused: bool = field(repr=False)

    def __str__(self) -> str:
        return f"{self.score}-{self.name}"

    def check(self, scorer: Callable[..., Any]) -> None:
        """Call `scorer` with the inputs, in order, and raise AssertionError if it is wrong.

        Any exception counts as a refusal. An undefined score may be None, NaN or refused.
        """
        try:
            result = scorer(*copy.deepcopy(list(self.inputs.values())))
        except (Exception, SystemExit) as error:
            if self.expected is None:
                return
            raise AssertionError(self._complaint(f"{type(error).__name__}: {error}")) from error
        try:
            value = math.nan if result is None else float(result)
        except (TypeError, ValueError):
            raise AssertionError(self._complaint(f"{result!r:.80}, which is no number")) from None
        right = (
            math.isnan(value) if self.expected is None else abs(value - self.expected) <= TOLERANCE
        )
        if self.refused or not right:
            raise AssertionError(self._complaint(repr(result if result is None else value)))

    def _complaint(self, found: str) -> str:
        wanted = (
            "a refusal" if self.refused else "no number" if self.expected is None else self.expected
        )
        given = "".join(f"\n  {key} = {value}" for key, value in self.inputs.items())
        return f"{self}: expected {wanted}, and got {found}{given}"


def case_json(case: Case, *, answer: bool = True) -> str:
    data: dict[str, Any] = {"score": case.score, "name": case.name, "inputs": case.inputs}
    if answer:
        data["expected"] = None if case.expected is None else float(case.expected)
        data["exact"] = None if case.expected is None else str(case.expected)
        data["refused"] = case.refused
    return json.dumps(data).replace("NaN", '"nan"').replace("Infinity", '"inf"')


def cases(score: str | None = None, *, valid_only: bool = False) -> list[Case]:
    """Return the cases of one score, or of all, ready for ``pytest.mark.parametrize``.

    `valid_only` leaves out those that are undefined or must be refused.

    >>> from sklearn.metrics import roc_auc_score
    >>> for case in cases("auc", valid_only=True):
    ...     case.check(roc_auc_score)
    """
    valid_only = flag("valid_only", valid_only)
    wanted, found = SCORES if score is None else [match("score", score, SCORES)], []
    for kind, name, arguments in inputs():
        if kind in wanted:
            try:
                expected, refused = SCORES[kind](*arguments), False
            except ValueError:
                expected, refused = None, True
            parameters = inspect.signature(SCORES[kind]).parameters
            named = dict(zip(parameters, copy.deepcopy(arguments), strict=True))
            found.append(Case(kind, name, named, expected, refused))
    return [case for case in found if case.expected is not None or not valid_only]


def write_cases(folder: Path, *, force: bool = False) -> int:
    """Write every case and their description, and return how many there are."""
    rows = (
        f"| {name} | {', '.join(inspect.signature(f).parameters)} | {f.__doc__} |\n"
        for name, f in SCORES.items()
    )
    texts = {f"{case.score}/{case.name}.json": case_json(case) + "\n" for case in cases()}
    texts["README.md"] = _README + "".join(rows)
    with output_folder(folder, force=force, shared=True) as root:
        for name, text in texts.items():
            (root / name).parent.mkdir(exist_ok=True)
            write_text(root / name, text)
    return len(texts) - 1
