"""Mechanisms that keep a rule in every row: an exact sum, a special case, or bounds."""

import hashlib
import struct
from collections.abc import Mapping
from dataclasses import KW_ONLY
from functools import reduce
from types import MappingProxyType
from typing import Any, final

import numpy as np

from causal_gensim.generators.layout import Batch, Column, Layout, States
from causal_gensim.generators.mechanisms.base import (
    Mechanism,
    Step,
    continuous_part,
    ordered,
    state_label,
    state_labels,
    variable_name,
)
from causal_gensim.noise.errors import ModelError, match
from causal_gensim.noise.records import Floats, flag, number, record, whole
from causal_gensim.noise.streams import Draws, Scattered


@final
@record("sum")
class Sum(Mechanism):
    """``intercept + sum(weight * parent)`` with no noise, and missing where any parent is.

    A discrete parent must have whole numbers as its states.
    """

    weights: Mapping[str, float]
    intercept: float = 0.0

    def __post_init__(self) -> None:
        if not isinstance(self.weights, Mapping):
            raise ModelError("weights must map each parent to a number.")
        weights = {variable_name(p): number("a weight", w) for p, w in self.weights.items()}
        self._set(weights=MappingProxyType(weights), intercept=number("intercept", self.intercept))

    @property
    def parents(self) -> tuple[str, ...]:
        return tuple(self.weights)

    @property
    def states(self) -> None:
        return None

    def bind(self, layout: Layout) -> Step:
        amounts = {}
        for parent in self.parents:
            if (states := layout.states[parent]) is not None:
                if any(isinstance(state, str) for state in states):
                    raise ModelError(f"parent {parent!r} has text states, and a sum needs numbers.")
                amounts[parent] = np.array(states, np.float64)

        def step(batch: Batch, draws: Draws, out: Column) -> None:
            out.fill(self.intercept)
            with np.errstate(all="ignore"):  # The sampler reports an overflow by name.
                for parent, weight in self.weights.items():
                    column = batch.column(parent)
                    out += weight * (amounts[parent].take(column) if parent in amounts else column)

        return step


@final
@record("cases")
class Cases(Mechanism):
    """`then` in the rows where `parent` has one of the values `when`, and elsewhere `otherwise`.

    In `when`, None stands for a missing value. A discrete variable lists its `states`, and each
    branch may have just some of them.
    """

    _: KW_ONLY
    parent: str
    when: tuple[Any, ...]
    then: Mechanism
    otherwise: Mechanism
    states: States | None = None

    def __post_init__(self) -> None:
        self._set(
            parent=variable_name(self.parent),
            when=tuple(
                number("when", value) if isinstance(value, float) else state_label(value)
                for value in ordered("when", self.when)
            ),
            then=Mechanism.read(self.then),
            otherwise=Mechanism.read(self.otherwise),
            states=None if self.states is None else state_labels(self.states),
        )
        for branch in (self.then, self.otherwise):
            alike = (branch.states is None) == (self.states is None)
            if not (alike and set(branch.states or ()) <= set(self.states or ())):
                raise ModelError("give two continuous branches, or list the states of both.")

    @property
    def parents(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((self.parent, *self.then.parents, *self.otherwise.parents)))

    @property
    def whole(self) -> bool:
        return self.then.whole and self.otherwise.whole

    @property
    def gaps(self) -> bool:
        return self.then.gaps or self.otherwise.gaps

    def bind(self, layout: Layout) -> Step:
        first, second = (self._branch(made, layout) for made in (self.then, self.otherwise))
        states, chosen = layout.states[self.parent], None
        if states is None:
            values = [number("when", value) for value in self.when if value is not None]
        else:
            chosen = np.zeros(len(states), np.bool_)
            chosen[[states.index(match("state", value, states)) for value in self.when]] = True

        def step(batch: Batch, draws: Draws, out: Column) -> None:
            column = batch.column(self.parent)
            if chosen is not None:
                special = chosen.take(column)
            else:
                special = np.isin(column, values)
                if None in self.when:
                    special |= np.isnan(column)
            other = np.empty_like(out)
            first(batch, draws, other)  # A row takes one branch, so both can use its noise.
            second(batch, draws, out)
            np.putmask(out, special, other)

        return step

    def _branch(self, made: Mechanism, layout: Layout) -> Step:
        draw = made.bind(layout)
        if made.states == self.states:
            return draw
        place = {state: code for code, state in enumerate(self.states or ())}
        codes = np.array([place[state] for state in made.states or ()], layout.code_type)

        def step(batch: Batch, draws: Draws, out: Column) -> None:
            draw(batch, draws, out)
            out[:] = codes.take(out)

        return step


@final
@record("bounded")
class Bounded(Mechanism):
    """A value that is at least each of `lower` and at most each of `upper`.

    Parameters
    ----------
    lower, upper
        Sums of parents. One that is missing is no bound.
    mechanism
        It is drawn up to `attempts` times with new noise, until it is strictly inside them.
    distance
        Where that fails, how far the value is from the lower bound, or else from the upper one.
        With bounds on both sides, it is a share of the way down from the upper one.
    tie
        Where this is in its second state, the distance is 0 and nothing else is tried.
    nonnegative
        Makes 0 a lower bound, unless an upper bound is below it.
    decimals
        Places to round to, without crossing a bound.
    """

    mechanism: Mechanism
    _: KW_ONLY
    lower: tuple[Sum, ...] = ()
    upper: tuple[Sum, ...] = ()
    distance: Mechanism
    attempts: int = 0
    tie: Mechanism | None = None
    nonnegative: bool = False
    decimals: int | None = None

    def __post_init__(self) -> None:
        self._set(
            mechanism=continuous_part("mechanism", self.mechanism),
            lower=tuple(map(Sum.read, ordered("lower", self.lower))),
            upper=tuple(map(Sum.read, ordered("upper", self.upper))),
            distance=continuous_part("distance", self.distance),
            attempts=whole("attempts", self.attempts, 0, 100),
            tie=None if self.tie is None else Mechanism.read(self.tie),
            nonnegative=flag("nonnegative", self.nonnegative),
            decimals=None if self.decimals is None else whole("decimals", self.decimals, 0, 15),
        )
        if not (self.lower or self.upper):
            raise ModelError("give a lower or an upper bound.")
        if self.tie is not None and len(self.tie.states or ()) != 2:
            raise ModelError("tie must be a mechanism with two states.")

    @property
    def parents(self) -> tuple[str, ...]:
        parts = (*self.lower, *self.upper, self.mechanism, self.distance, self.tie)
        return tuple(dict.fromkeys(parent for part in parts if part for parent in part.parents))

    @property
    def states(self) -> None:
        return None

    @property
    def whole(self) -> bool:
        return self.decimals == 0

    @property
    def gaps(self) -> bool:
        return self.mechanism.gaps or self.distance.gaps

    def bind(self, layout: Layout) -> Step:
        lower, upper = ([bound.bind(layout) for bound in side] for side in (self.lower, self.upper))
        draw, measure = _on_rows(self.mechanism, layout), _on_rows(self.distance, layout)
        decide = self.tie and self.tie.bind(layout)

        def step(batch: Batch, draws: Draws, out: Column) -> None:
            low, high = (
                _tightest(lower, np.fmax, batch, draws),
                _tightest(upper, np.fmin, batch, draws),
            )
            free, above = np.isnan(low) & np.isnan(high), low
            if self.nonnegative:
                low = np.fmax(low, np.fmin(high, 0))
            out[:] = high if self.upper else low
            settled = free.copy()
            if decide:
                tied = np.empty(batch.size, np.int8)
                decide(batch, _fresh(draws, "tie"), tied)
                settled |= tied.view(np.bool_) & ~np.isnan(out)
            if len(rows := np.flatnonzero(free)):
                out[rows] = draw(batch, draws, rows)
            rows = np.flatnonzero(~settled)
            for attempt in range(self.attempts):
                if len(rows):
                    out[rows] = values = draw(batch, _fresh(draws, str(attempt)), rows)
                    outside = (values <= above[rows]) | (values >= high[rows])
                    rows = rows[outside | (values < low[rows])]
            if len(rows):
                distance = measure(batch, _fresh(draws, "distance"), rows)
                out[rows] = self._placed(distance, low[rows], high[rows])
            self._round(out, low, high)

        return step

    def _placed(self, distance: Floats, low: Floats, high: Floats) -> Floats:
        distance = np.maximum(distance, 0)
        if not self.upper:
            return np.asarray(low + distance)
        if not (self.lower or self.nonnegative):
            return np.asarray(high - distance)
        placed = high - np.minimum(distance, 1) * (high - low)
        return np.where(np.isnan(placed), np.fmax(low, high), placed)

    def _round(self, out: Floats, low: Floats, high: Floats) -> None:
        if self.decimals is None:
            np.putmask(out, out < low, low)
            np.putmask(out, out > high, high)
            return
        per_unit = float(10**self.decimals)
        units = np.rint(out * per_unit)
        units[units / per_unit < low] += 1
        units[units / per_unit > high] -= 1
        out[:] = units / per_unit + 0.0


@final
@record("counted")
class Counted(Mechanism):
    """`mechanism` as a discrete variable, whose `states` are rising whole numbers.

    It takes the last state at or below the value, or with `upward` the first at or above it.
    A missing value is the state None.
    """

    mechanism: Mechanism
    _: KW_ONLY
    states: States
    upward: bool = False

    def __post_init__(self) -> None:
        self._set(
            mechanism=continuous_part("mechanism", self.mechanism),
            states=state_labels(self.states),
            upward=flag("upward", self.upward),
        )
        counts = [state for state in self.states if isinstance(state, int)]
        if not counts or list(self.states) not in (sorted(counts), [*sorted(counts), None]):
            raise ModelError("give rising whole numbers as the states.")
        if self.mechanism.gaps and None not in self.states:
            raise ModelError("the mechanism can be missing, so the last state must be None.")

    @property
    def parents(self) -> tuple[str, ...]:
        return self.mechanism.parents

    def bind(self, layout: Layout) -> Step:
        start = self.mechanism.bind(layout)
        counts = np.array([state for state in self.states if state is not None], np.float64)
        cuts = counts[:-1] + 0.5 if self.upward else counts[1:] - 0.5

        def step(batch: Batch, draws: Draws, out: Column) -> None:
            values = np.empty(batch.size)
            start(batch, draws, values)
            out[:] = np.searchsorted(cuts, values)
            if None in self.states:
                out[np.isnan(values)] = len(counts)

        return step


def _tightest(bounds: list[Step], tighter: Any, batch: Batch, draws: Draws) -> Floats:
    if not bounds:
        return np.full(batch.size, np.nan)
    values = np.empty((len(bounds), batch.size))
    for bound, row in zip(bounds, values, strict=True):
        bound(batch, draws, row)
    return np.asarray(reduce(tighter, values))


def _fresh(draws: Draws, purpose: str) -> Draws:
    """Return more noise for the same variable and rows, independent of all that it has."""
    message = struct.pack("<3I", *draws.key) + purpose.encode()
    return draws._replace(
        key=struct.unpack("<3I", hashlib.blake2b(message, digest_size=12).digest())
    )


def _on_rows(made: Mechanism, layout: Layout) -> Any:
    """Return a function that draws a continuous mechanism in just some rows of a batch."""
    own = Layout({parent: layout.states[parent] for parent in made.parents}, gaps=layout.gaps)
    own.code_type = layout.code_type
    on_all, on_some = made.bind(layout), made.bind(own)

    def draw(batch: Batch, draws: Draws, rows: Column) -> Floats:
        if 3 * len(rows) > batch.size:  # Quicker than gathering the rows, and the same values.
            out = np.empty(batch.size)
            on_all(batch, draws, out)
            return out[rows]
        part, out = own.allocate(len(rows)), np.empty(len(rows))
        for parent in made.parents:
            part.column(parent)[:] = batch.column(parent)[rows]
        if isinstance(draws.place, Scattered):
            place = Scattered(draws.place.rows[rows], draws.place.attempts[rows])
        else:
            place = Scattered(draws.place + rows, np.zeros_like(rows))
        on_some(part, draws._replace(place=place, size=len(rows)), out)
        return out

    return draw
