"""The kinds of rule that a table's rows can obey, and how each is written.

A missing cell breaks no rule, unless the rule is about being missing.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, final

import numpy as np

from causal_gensim.generators.fitting.variables import Variable
from causal_gensim.generators.layout import Column
from causal_gensim.generators.mechanisms.base import MAX_STATES
from causal_gensim.noise.records import Floats

if TYPE_CHECKING:
    import pandas as pd

KEYWORDS = ("if", "then", "is", "missing", "or", "fixes", "within")
FLOAT_ERROR = 1e-11
"""How far an exact line may miss, as a share of the size of its terms."""


class Rule(ABC):
    @property
    @abstractmethod
    def text(self) -> str:
        """The rule as `rules=` and `drop_rules=` take it."""

    @property
    @abstractmethod
    def columns(self) -> tuple[str, ...]: ...

    @abstractmethod
    def broken(self, rows: "pd.DataFrame") -> Column:
        """Return whether each row breaks the rule."""


@final
@dataclass(frozen=True)
class Order(Rule):
    low: str
    high: str

    @property
    def text(self) -> str:
        return f"{quoted(self.high)} >= {quoted(self.low)}"

    @property
    def columns(self) -> tuple[str, ...]:
        return self.low, self.high

    def broken(self, rows: "pd.DataFrame") -> Column:
        return _numbers(rows[self.high]) < _numbers(rows[self.low])


@final
@dataclass(frozen=True)
class Line(Rule):
    """``subject = sum(weight * column) + intercept``, give or take `within`."""

    subject: str
    terms: tuple[tuple[str, float], ...]
    intercept: float = 0.0
    within: float = 0.0

    @property
    def text(self) -> str:
        parts = [
            (weight, quoted(name) if abs(weight) == 1 else f"{abs(weight):.15g} * {quoted(name)}")
            for name, weight in self.terms
        ]
        if self.intercept:
            parts.append((self.intercept, f"{abs(self.intercept):.15g}"))
        parts.sort(key=lambda part: part[0] < 0)
        side = " ".join(f"{'-' if weight < 0 else '+'} {words}" for weight, words in parts)
        text = f"{quoted(self.subject)} = {side.removeprefix('+ ')}"
        return f"{text} within {self.within:.15g}" if self.within else text

    @property
    def columns(self) -> tuple[str, ...]:
        return self.subject, *(name for name, _ in self.terms)

    def broken(self, rows: "pd.DataFrame") -> Column:
        return self.misses({name: _numbers(rows[name]) for name in self.columns})

    def misses(self, values: Mapping[str, Floats]) -> Column:
        parts = [-values[self.subject], *(weight * values[name] for name, weight in self.terms)]
        error = FLOAT_ERROR * np.abs(parts).sum(axis=0)
        return np.asarray(abs(sum(parts) + self.intercept) > self.within + error)

    def solved_for(self, column: str) -> "Line":
        if column == self.subject:
            return self
        weights = {self.subject: -1.0, **dict(self.terms)}
        scale = -weights.pop(column)
        terms = tuple((name, weight / scale) for name, weight in weights.items())
        return Line(column, terms, self.intercept / scale + 0.0, self.within / abs(scale))


@final
@dataclass(frozen=True)
class Fixes(Rule):
    """Each state of the category `cause` goes with one value of `effect`."""

    cause: str
    effect: str
    values: Mapping[Any, Any] = field(compare=False, repr=False)

    @classmethod
    def between(cls, cause: Variable, effect: Variable) -> "Fixes":
        """Return the rule that gives each state its commonest value."""
        rows = filled(cause) & filled(effect)
        pairs, counts = np.unique(
            np.array([cause.values[rows], effect.values[rows]]), axis=1, return_counts=True
        )
        values = {
            (cause.states or ())[int(code)]: effect.states[int(value)] if effect.states else value
            for code, value in pairs.T[np.argsort(counts, kind="stable")].tolist()
        }
        return cls(cause.name, effect.name, values)

    @property
    def text(self) -> str:
        return f"{quoted(self.cause)} fixes {quoted(self.effect)}"

    @property
    def columns(self) -> tuple[str, ...]:
        return self.cause, self.effect

    def broken(self, rows: "pd.DataFrame") -> Column:
        wanted, found = rows[self.cause].astype(object).map(self.values), rows[self.effect]
        known = (wanted.notna() & found.notna()).to_numpy()
        broken = np.zeros(len(rows), np.bool_)
        broken[known] = wanted.to_numpy(object)[known] != found.to_numpy(object)[known]
        return broken


@final
@dataclass(frozen=True)
class Event:
    """That a column has one of `values`, among which None stands for a missing cell."""

    column: str
    values: tuple[Any, ...]

    @property
    def text(self) -> str:
        if self.values == (None,):
            return f"{quoted(self.column)} is missing"
        return f"{quoted(self.column)} = {' or '.join(map(_value_text, self.values))}"

    def in_frame(self, rows: "pd.DataFrame") -> Column:
        cells = rows[self.column]
        marks = cells.isin([v for v in self.values if v is not None]).to_numpy(np.bool_)
        return np.asarray(marks | cells.isna().to_numpy() if None in self.values else marks)

    def in_column(self, cells: Column, states: tuple[Any, ...] | None) -> Column:
        """Like `in_frame`, for numbers, or with `states` for the numbers of states."""
        if states is not None:
            return np.isin(cells, [code for code, s in enumerate(states) if s in self.values])
        marks = np.isin(cells, [value for value in self.values if value is not None])
        return marks | np.isnan(cells) if None in self.values else marks


@final
@dataclass(frozen=True)
class Forces(Rule):
    condition: Event
    outcome: Event

    @property
    def text(self) -> str:
        return f"if {self.condition.text} then {self.outcome.text}"

    @property
    def columns(self) -> tuple[str, ...]:
        return self.condition.column, self.outcome.column

    def broken(self, rows: "pd.DataFrame") -> Column:
        known = rows[self.outcome.column].notna().to_numpy()
        return np.asarray(self.condition.in_frame(rows) & known & ~self.outcome.in_frame(rows))


def filled(variable: Variable) -> Column:
    """Return which cells are not missing, also of a category."""
    if variable.states and variable.states[-1] is None:
        return np.asarray(variable.values != len(variable.states) - 1)
    return np.asarray(variable.known)


def holds_numbers(variable: Variable) -> bool:
    """Say whether it is continuous, or a category of rising whole numbers, as a count is."""
    known = [state for state in variable.states or () if state is not None]
    whole = [s for s in known if isinstance(s, int) and not isinstance(s, bool)]
    return known == sorted(whole)


def can_group(variable: Variable) -> bool:
    """Say whether a continuous variable's values are whole numbers that could be states."""
    most = min(MAX_STATES - 1, len(variable.values) // 2)
    return 1 < len(variable.distinct) <= most and variable.decimals == 0


def as_category(variable: Variable) -> Variable:
    """Return a variable of whole numbers with each as a state, and a category as it is."""
    if variable.states is not None:
        return variable
    states = (*map(int, variable.distinct), *(() if variable.complete else (None,)))
    return Variable(variable.name, np.searchsorted(variable.distinct, variable.values), states)


def as_numbers(variable: Variable) -> Floats:
    """Return the values of a variable that holds numbers, with NaN for missing."""
    if variable.states is None:
        return variable.values
    return np.asarray(np.array(variable.states, np.float64)[variable.values])


def quoted(name: str) -> str:
    """Put a name in backticks unless it is one plain word. A backtick in it is doubled."""
    if re.fullmatch(r"\d*[^\W\d][\w.-]*", name) and name.casefold() not in KEYWORDS:
        return name
    return "`" + name.replace("`", "``") + "`"


def _value_text(value: Any) -> str:
    if value is None:
        return "missing"
    if isinstance(value, str):
        return quoted(value)
    return f"{value:.15g}" if isinstance(value, float) else str(value)


def _numbers(cells: "pd.Series") -> Floats:
    return np.asarray(cells.to_numpy(np.float64, na_value=np.nan))
