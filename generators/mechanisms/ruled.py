"""Mechanisms that keep a rule in every row: an exact sum, or a special case."""

from collections.abc import Mapping
from dataclasses import KW_ONLY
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
from causal_gensim.noise.lazy import kernels
from causal_gensim.noise.records import flag, number, record
from causal_gensim.noise.streams import Draws

_KERNELS = "generators.mechanisms._rule_kernels"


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
                special = np.isnan(column) if None in self.when else np.zeros(len(out), np.bool_)
                for value in values:
                    special |= column == value
            other = np.empty_like(out)
            first(batch, draws, other)  # A row takes one branch, so both can use its noise.
            second(batch, draws, out)
            kernels(_KERNELS).choose(special, other, out)

        return step

    def _branch(self, made: Mechanism, layout: Layout) -> Step:
        draw = made.bind(layout)
        if made.states == (self.states and self.states[: len(made.states or ())]):
            return draw
        place = {state: code for code, state in enumerate(self.states or ())}
        codes = np.array([place[state] for state in made.states or ()], layout.code_type)

        def step(batch: Batch, draws: Draws, out: Column) -> None:
            draw(batch, draws, out)
            out[:] = codes.take(out)

        return step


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
            kernels(_KERNELS).count_cuts(values, cuts, out)

        return step
