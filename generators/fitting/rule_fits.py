"""Fitting the mechanism of a variable that keeps rules."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import final

import numpy as np

from causal_gensim.generators.fitting.choice import Options, fit_mechanism
from causal_gensim.generators.fitting.rule_plans import Plan
from causal_gensim.generators.fitting.rules import Event, Line, as_category, as_numbers, filled
from causal_gensim.generators.fitting.variables import Variable
from causal_gensim.generators.layout import Column
from causal_gensim.generators.mechanisms.base import Mechanism
from causal_gensim.generators.mechanisms.bounded import Bounded
from causal_gensim.generators.mechanisms.clamps import Constant
from causal_gensim.generators.mechanisms.continuous import Linear
from causal_gensim.generators.mechanisms.grouped import Grouped
from causal_gensim.generators.mechanisms.recorded import Recorded
from causal_gensim.generators.mechanisms.ruled import Cases, Counted, Sum
from causal_gensim.generators.pilot_samples import PilotSample
from causal_gensim.noise.distributions import Normal
from causal_gensim.noise.records import Floats

_ATTEMPTS = 4
_LEAST_ROWS = 20  # With fewer, a branch gets no parents.
_LEAST_TRIAL = 64
_FINE_DECIMALS = 9  # Removes the error of binary fractions, and keeps a line exact under clamps.


def with_all_totals(variable: Variable, plan: Plan) -> Variable:
    """Give a category that is a sum of others a state for each total that they can reach."""
    line, states = plan.lines[variable.name], variable.states or ()
    totals = np.array([line.intercept])
    for name, weight in line.terms:
        values = [state for state in plan.variables[name].states or () if state is not None]
        totals = np.unique(np.rint(np.add.outer(totals, np.multiply(weight, values)) * 1e6) / 1e6)
    known = [state for state in states if isinstance(state, int)]
    if min(known) >= 0 and any(plan.upper[name] for name, weight in line.terms if weight < 0):
        totals = totals[totals >= 0]
    wider = (*sorted({*known, *map(int, np.rint(totals))}), *states[len(known) :])
    codes = np.array([wider.index(state) for state in states])
    return Variable(variable.name, codes[variable.values], wider)


@final
class RuleFit:
    """Fits each part of one variable's mechanism on the real rows to which it applies.

    `rows` marks real rows, and `drawn` the like rows of the trial.
    """

    def __init__(self, child: Variable, options: Options, plan: Plan, trial: PilotSample) -> None:
        self.child, self.options, self.plan, self.trial = child, options, plan, trial
        self.name, self.variables = child.name, plan.variables
        self.parents = list(plan.parents[child.name])
        self.required = [v.name for v in options.required if v.name not in self.parents]

    def mechanism(self) -> Mechanism:
        rows, drawn = np.ones(len(self.child.values), np.bool_), np.ones(self.trial.rows, np.bool_)
        forced = list(self.plan.forced[self.name])
        if self.plan.determined(self.name) and not self._grouped_category():
            line = self.plan.lines.get(self.name)
            terms = line.columns[1:] if line else (self.plan.grouped_by[self.name],)
            forced += [Event(n, (None,)) for n in terms if not filled(self.variables[n]).all()]
        branches = []
        for event in forced:
            real, simulated = self._marks(event)
            if real.any() and (rows & ~real).any():
                branches.append((event, self._fit(self.child, real, simulated)))
                rows, drawn = rows & ~real, drawn & ~simulated
        made = self._split(self.plan.split[self.name], rows, drawn)
        for event, then in reversed(branches):
            made = self._cases(event, then, made)
        return made

    def _grouped_category(self) -> bool:
        return self.name in self.plan.grouped_by and self.child.states is not None

    def _marks(self, event: Event) -> tuple[Column, Column]:
        name, variable = event.column, self.variables[event.column]
        simulated = event.in_column(self.trial.columns[name], self.trial.states[name])
        return event.in_column(variable.values, variable.states), simulated

    def _cases(self, event: Event, then: Mechanism, otherwise: Mechanism) -> Mechanism:
        states = self.child.states
        return Cases(
            parent=event.column, when=event.values, then=then, otherwise=otherwise, states=states
        )

    def _split(self, events: Sequence[Event], rows: Column, drawn: Column) -> Mechanism:
        if not events:
            return self._value(rows, drawn)
        real, simulated = self._marks(events[0])
        sides = [(rows & real, drawn & simulated), (rows & ~real, drawn & ~simulated)]
        branches = []
        for (own, like), whole in zip(sides, (real, ~real), strict=True):
            # A combination that no real row has borrows the rows of this event alone.
            used = next(marks for marks in (own, whole, rows) if marks.any())
            branches.append(self._split(events[1:], used, like))
        return self._cases(events[0], *branches)

    def _value(self, rows: Column, drawn: Column) -> Mechanism:
        plan, name, child = self.plan, self.name, self.child
        if self._grouped_category():
            *causes, last = plan.grouped_by[name], *plan.regrouped_by[name]
            made = self._groups(last, rows)
            for cause in reversed(causes):
                made = self._cases(Event(cause, (None,)), made, self._groups(cause, rows))
            return made
        known = rows & filled(child)
        if not (known.any() and (plan.determined(name) or plan.lower[name] or plan.upper[name])):
            return self._fit(child, rows, drawn)
        numbers = Variable(name, as_numbers(child), None)
        if name in plan.lines:
            made = self._line(plan.lines[name], numbers.decimals)
        elif name in plan.grouped_by:
            made = self._lookup(known, numbers.decimals)
        else:
            made = self._bounded(numbers, known, drawn)
        missing = None
        if (rows & ~known).any():
            missing = self._fit(Variable(name, (~known).astype(np.int8), (0, 1)), rows, drawn)
        if missing is not None:
            made = Recorded(made, decimals=0 if made.whole else None, missing=missing)
        if child.states is None:
            return made
        return Counted(made, states=child.states, upward=not plan.upper[name])

    def _line(self, line: Line, decimals: int | None) -> Mechanism:
        made = Sum(dict(line.terms), line.intercept)
        if decimals is None:
            return made
        numbers = [line.intercept, *made.weights.values()]
        terms = (Variable(name, as_numbers(self.variables[name]), None) for name in made.parents)
        whole = all(n.is_integer() for n in numbers) and all(v.decimals == 0 for v in terms)
        if whole or line.within:
            return Recorded(made, decimals=decimals)
        plain = all(weight.is_integer() for weight in made.weights.values())
        return Recorded(made, decimals=_FINE_DECIMALS if plain else 12)

    def _lookup(self, known: Column, decimals: int | None) -> Mechanism:
        cause, values = self.variables[self.plan.grouped_by[self.name]], self.child.values
        states = cause.states or ()
        found = np.full(len(states), np.sort(values[known])[known.sum() // 2])
        found[cause.values[known]] = values[known]
        effects = {s: v for s, v in zip(states, found.tolist(), strict=True) if s is not None}
        made = Linear({cause.name: effects}, noise=Normal(sd=0))
        return Recorded(made, decimals=0) if decimals == 0 else made

    def _groups(self, by: str, rows: Column) -> Mechanism:
        parent, states = self.variables[by], self.child.states or ()
        cause = as_category(parent)
        labels = cause.states or ()
        unseen = ~np.isin(cause.values, cause.values[rows])
        pairs = np.array([cause.values, self.child.values])[:, rows | unseen]
        (codes, members), counts = np.unique(pairs, axis=1, return_counts=True)
        groups, starts = np.unique(codes, return_index=True)
        return Grouped(
            parent.name if parent.states else Counted(Sum({parent.name: 1}), states=labels),
            states=states,
            groups=tuple(labels[code] for code in groups),
            members=np.split(members, starts[1:]),
            weights=np.split(counts, starts[1:]),
        )

    def _bounded(self, child: Variable, rows: Column, drawn: Column) -> Mechanism:
        """Try a model of the distance from the bound, and a truncated one. Keep the closer."""
        lower, upper = tuple(self.plan.lower[self.name]), tuple(self.plan.upper[self.name])
        values, nonnegative = child.values, bool(upper) and child.distinct[0] >= 0
        low, high = self._bounds(lower, upper, real=True)
        bound, free = high if upper else low, np.isnan(low) & np.isnan(high)
        if nonnegative:
            low = np.fmax(low, 0)
        gaps = abs(values - bound).round(_FINE_DECIMALS)
        if upper and (lower or nonnegative):
            with np.errstate(all="ignore"):
                gaps = np.where(high > low, gaps / (high - low), np.nan).clip(0, 1)
        distance, measured = Variable(self.name, gaps, None), rows & ~np.isnan(gaps)
        tied = rows & (values == bound)
        nothing = Constant(0.0)
        alone = self._fit(distance, measured, drawn, alone=True) if measured.any() else nothing
        truncated = Bounded(
            self._fit(child, rows & ~tied if (rows & ~tied).any() else rows, drawn),
            lower=lower,
            upper=upper,
            distance=alone,
            attempts=_ATTEMPTS,
            nonnegative=nonnegative,
            decimals=child.decimals,
        )
        if tied.any():
            ties = Variable(self.name, tied.astype(np.int8), (0, 1))
            truncated = replace(truncated, tie=self._fit(ties, rows & ~np.isnan(bound), drawn))
        if not measured.any():
            return truncated
        shifted = replace(
            truncated,
            mechanism=truncated.mechanism if free.any() else nothing,
            distance=self._fit(distance, measured, drawn),
            attempts=0,
            tie=None,
        )
        low, high = self._bounds(lower, upper, real=False)
        like = drawn if drawn.sum() >= _LEAST_TRIAL else np.ones_like(drawn)
        real = values[rows], bound[rows]

        def error(made: Mechanism) -> float:
            simulated = self.trial.run(self.name, made)[like], (high if upper else low)[like]
            return _unlikeness(*real, *simulated) + len(set(self.required) - set(made.parents))

        return min((truncated, shifted), key=error)

    def _bounds(
        self, lower: Sequence[Sum], upper: Sequence[Sum], *, real: bool
    ) -> tuple[Floats, Floats]:
        def values(bound: Sum) -> Floats:
            if not real:
                return self.trial.run(self.name, bound)
            terms = (w * as_numbers(self.variables[name]) for name, w in bound.weights.items())
            return np.asarray(sum(terms) + bound.intercept)

        none = np.full(len(self.child.values) if real else self.trial.rows, np.nan)
        return reduce(np.fmax, map(values, lower), none), reduce(np.fmin, map(values, upper), none)

    def _fit(
        self, variable: Variable, rows: Column, drawn: Column, *, alone: bool = False
    ) -> Mechanism:
        """Return an ordinary mechanism for some rows. It has only the states that occur there."""
        values, states = variable.values[rows], variable.states
        if states is not None:
            present, values = np.unique(values, return_inverse=True)
            if len(present) == 1:
                return Constant(states[present[0]], states)
            states = tuple(states[code] for code in present)
        elif np.isnan(values).all():
            return Recorded(Constant(0.0), decimals=0, missing=Constant(1, (0, 1)))
        child = Variable(self.name, values, states)
        pool = {}
        if not (alone or child.constant or len(values) < _LEAST_ROWS):
            parts = (Variable(v.name, v.values[rows], v.states) for v in self.options.candidates)
            pool = {v.name: v for v in parts if not v.constant}
        trial = self._trial(drawn, list(pool))
        made = fit_mechanism(child, self._options(pool), trial)
        # All the parts together must keep to the limit on parents.
        parents = list(dict.fromkeys([*self.parents, *self.required, *made.parents]))
        if len(parents) > self.options.most:
            parents = parents[: max(self.options.most, len({*self.parents, *self.required}))]
            pool = {name: v for name, v in pool.items() if name in parents}
            made = fit_mechanism(child, self._options(pool), trial)
        self.parents = list(dict.fromkeys([*self.parents, *made.parents]))
        return made

    def _options(self, pool: dict[str, Variable]) -> Options:
        return self.options._replace(
            required=[pool[name] for name in self.required if name in pool],
            linear=[pool[v.name] for v in self.options.linear if v.name in pool],
            candidates=list(pool.values()),
        )

    def _trial(self, drawn: Column, names: Sequence[str]) -> PilotSample:
        if drawn.all() or drawn.sum() < _LEAST_TRIAL:
            return self.trial
        trial = PilotSample(int(drawn.sum()), self.trial.stream.child(self.name))
        for name in names:
            trial.give(name, self.trial.columns[name][drawn], self.trial.states[name])
        return trial


def _unlikeness(real: Floats, real_bound: Floats, drawn: Floats, drawn_bound: Floats) -> float:
    """Add up how far drawn values are off in marginal, distance from the bound, and heaping."""
    distinct, counts = np.unique(real, return_counts=True)
    heaping = np.isin(drawn, distinct).mean() - counts[counts > 1].sum() / len(real)
    outside = ((drawn < distinct[0]) | (drawn > distinct[-1])).mean()
    apart = _distance(real, drawn) + _distance(real - real_bound, drawn - drawn_bound)
    return float(apart + outside + max(0, -heaping))


def _distance(first: Floats, second: Floats) -> float:
    """Return the Kolmogorov-Smirnov distance between the known values of two samples."""
    first, second = (np.sort(s[~np.isnan(s)]).round(_FINE_DECIMALS) for s in (first, second))
    if not (len(first) and len(second)):
        return 0.0
    points = np.concatenate([first, second])
    ours, theirs = (np.searchsorted(s, points, "right") / len(s) for s in (first, second))
    return float(abs(ours - theirs).max())
