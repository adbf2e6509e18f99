"""Choosing the rules to keep, and for each the variable whose mechanism keeps it."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, final

import numpy as np
import pandas as pd

from causal_gensim.generators.fitting.knowledge import Ban, Edge, Knowledge
from causal_gensim.generators.fitting.rule_search import search_rules
from causal_gensim.generators.fitting.rule_text import parse_rule
from causal_gensim.generators.fitting.rules import (
    Event,
    Fixes,
    Forces,
    Line,
    Order,
    Rule,
    as_numbers,
    filled,
)
from causal_gensim.generators.fitting.variables import Variable, coded
from causal_gensim.generators.frames import labelled
from causal_gensim.generators.graphs import closure
from causal_gensim.generators.layout import Column
from causal_gensim.generators.mechanisms.base import sequence
from causal_gensim.generators.mechanisms.ruled import Sum
from causal_gensim.noise.errors import ModelError, listing, located


def table_rules(table: pd.DataFrame, *, rules: Any = None, drop_rules: Any = None) -> list[Rule]:
    """Return the rules of a table whose columns are floats or Categoricals.

    Those that follow from the others are left out. Each has its `text`, and `broken(rows)`.
    """
    variables = {name: Variable(name, *coded(column)) for name, column in table.items()}
    given = given_rules(rules, variables)
    return plan_rules(Limits(variables, Knowledge()), given, drop_rules).kept


def given_rules(texts: Any, variables: Mapping[str, Variable]) -> list[Rule]:
    """Read the user's rules, and refuse any that real rows break."""
    rules = []
    for text in sequence("rules", () if texts is None else texts):
        with located(f"the rule {text!r:.200}"):
            rule = parse_rule(text, variables)
            members = [variables[name] for name in rule.columns]
            broken = rule.broken(_frame(members))
            if broken.any():
                raise ModelError(
                    f"{broken.sum():,} of the {len(broken):,} real rows break it, first data row "
                    f"{broken.argmax() + 1:,}. Correct or remove those rows, or the rule."
                )
            for v in members:
                if v.constant or not filled(v).any():
                    raise ModelError(f"{v.name} is constant, so it has no edges. Remove the rule.")
            rules.append(rule)
    return rules


def _frame(members: Iterable[Variable]) -> pd.DataFrame:
    return pd.DataFrame({v.name: labelled(v.values, v.states) for v in members})


class Limits(NamedTuple):
    """What a plan must respect. Without `search`, the required edges are the only ones."""

    variables: dict[str, Variable]
    knowledge: Knowledge
    search: bool = True
    most: int = 5
    target: str | None = None


def plan_rules(limits: Limits, given: Sequence[Rule], drop_rules: Any) -> "Plan":
    """Return the plan for the given rules, and for those found that the user does not drop."""
    texts = sequence("drop_rules", () if drop_rules is None else drop_rules)
    if any(str(text).strip().casefold() == "all" for text in texts):
        return Plan(limits, given, [])
    found = search_rules(list(limits.variables.values()))
    plan = Plan(limits, given, found)
    if not texts:
        return plan
    dropped = set()
    for text in texts:
        with located(f"drop_rules: {text!r:.200}"):
            dropped.add(key := _identity(parse_rule(text, limits.variables)))
            if key in map(_identity, given):
                raise ModelError("it is also among the rules to add. Remove one of the two.")
            if key not in map(_identity, found):
                known = listing(rule.text for rule in plan.kept) or "none"
                raise ModelError(f"no such rule was found. The table's rules are: {known}.")
    # Nor may a dropped rule come back in other words, as one that had followed from it.
    rest = [rule for rule in (*plan.kept, *plan.left_out) if _identity(rule) not in dropped]
    return Plan(limits, given, rest)


def _identity(rule: Rule) -> Any:
    """Return what two spellings of one rule share."""
    if isinstance(rule, Line):
        return frozenset(rule.columns)
    if isinstance(rule, Forces):
        return rule.condition.column, frozenset(rule.condition.values), rule.outcome
    return rule


@final
class Plan:
    """Gives each rule a direction. A rule that follows from earlier ones needs none.

    Attributes
    ----------
    kept, left_out
        The rules that mechanisms will keep, and those for which no direction is left.
    parents
        The parents that each variable has for the sake of its rules.
    lines, grouped_by
        The variables that have no other parents: their line, or the category they go by.
    regrouped_by
        The categories that a variable goes by in turn, where the earlier ones are missing.
    forced, split
        For a variable, the events that force its value, and those that limit its values.
    lower, upper
        A variable's bounds.
    """

    def __init__(self, limits: Limits, given: Sequence[Rule], found: Sequence[Rule]) -> None:
        self.limits, self.variables = limits, limits.variables
        self.kept: list[Rule] = []
        self.left_out: list[Rule] = []
        self.parents: dict[str, list[str]] = defaultdict(list)
        self.lines: dict[str, Line] = {}
        self.grouped_by: dict[str, str] = {}
        self.regrouped_by: dict[str, list[str]] = defaultdict(list)
        self.forced: dict[str, list[Event]] = defaultdict(list)
        self.split: dict[str, list[Event]] = defaultdict(list)
        self.lower: dict[str, list[Sum]] = defaultdict(list)
        self.upper: dict[str, list[Sum]] = defaultdict(list)
        self._causes: dict[str, list[str]] = defaultdict(list)
        for cause, effect in sorted(limits.knowledge.required):
            self._causes[effect].append(cause)
        # What the kept rules imply: what a column fixes, is no lower than, and an event forces.
        self._fixes: dict[str, list[str]] = defaultdict(list)
        self._above: dict[str, list[str]] = defaultdict(list)
        self._forces: dict[str, list[str]] = defaultdict(list)
        self._most = len(self.variables)
        self._add_all(given)
        if self.left_out:
            raise ModelError(
                f"the rule {self.left_out[0].text!r} cannot be built in: in every direction, its "
                "edges go against the given graph, tiers or edges, or against another rule. "
                "Allow its edges, or remove it."
            )
        self._most = limits.most
        stated = set(map(_identity, given))
        self._add_all([rule for rule in found if _identity(rule) not in stated])

    @property
    def edges(self) -> frozenset[Edge]:
        return frozenset((p, name) for name, parents in self.parents.items() for p in parents)

    def keeps_rules(self, name: str) -> bool:
        return bool(self.parents.get(name) or self.upper.get(name))

    def determined(self, name: str) -> bool:
        return name in self.lines or name in self.grouped_by

    def knowledge(self) -> Knowledge:
        """Return the user's knowledge, with what the search must respect for the rules' sake."""
        known, names, bans = self.limits.knowledge, frozenset(self.variables), []
        required = known.required | self.edges
        for name in (*self.lines, *self.grouped_by):
            others = names.difference(self._causes[name])
            bans.append(Ban(others, frozenset([name]), "a rule gives its value"))
            if name in self.lines and len(self.lines[name].terms) == 1:
                # It says nothing that its cause does not, as a repeated column.
                others = names.difference(effect for cause, effect in required if cause == name)
                if name != self.limits.target:
                    bans.append(Ban(frozenset([name]), others, "it restates its cause"))
        return replace(known, required=required, bans=(*known.bans, *bans))

    def _add_all(self, rules: Sequence[Rule]) -> None:
        fixes = [r for r in rules if isinstance(r, Fixes) and not self._fix(r, backward=False)]
        self.left_out += [rule for rule in fixes if not self._fix(rule)]
        self.left_out += [r for r in rules if isinstance(r, Line) and not self._line(r)]
        forces = [r for r in rules if isinstance(r, Forces) and not self._force(r, backward=False)]
        self.left_out += [rule for rule in forces if not self._force(rule)]
        orders = [rule for rule in rules if isinstance(rule, Order)]
        # The closest pairs first, so that a chain is built link by link.
        orders.sort(key=self._mean_gap)
        self.left_out += [rule for rule in orders if not self._order(rule)]

    def _may_add(self, causes: Collection[str], effect: str, most: int | None = None) -> bool:
        known, new = self.limits.knowledge, [(cause, effect) for cause in causes]
        if not self.limits.search:
            return known.required.issuperset(new)
        room = max(most or self._most, len(self._causes[effect]))
        if len({*self._causes[effect], *causes}) > room or effect in closure(self._causes, causes):
            return False
        if known.tiers:
            return known.admits(self.edges.union(new))
        return all(known.allows(*edge) for edge in new)

    def _may_determine(self, causes: Collection[str], effect: str) -> bool:
        alone = not self.parents[effect] and set(self._causes[effect]) <= set(causes)
        return alone and self._may_add(causes, effect, len(causes))

    def _add(self, causes: Iterable[str], effect: str) -> None:
        for cause in causes:
            for parents in (self.parents[effect], self._causes[effect]):
                if cause not in parents:
                    parents.append(cause)

    def _fix(self, rule: Fixes, *, backward: bool = True) -> bool:
        # Backward, a town is drawn among the towns of its region.
        cause, effect = rule.columns[::-1] if backward else rule.columns
        if effect in self.grouped_by and self.variables[effect].states:
            earlier = (self.grouped_by[effect], *self.regrouped_by[effect])
            gaps = not any(filled(self.variables[name]).all() for name in earlier)
            if gaps and self.variables[cause].states and self._may_add([cause], effect):
                self._add([cause], effect)
                self.regrouped_by[effect].append(cause)
                self.kept.append(rule)
                return True
        if rule.effect in closure(self._fixes, [rule.cause]):
            return True
        if backward and not all(self.variables[name].states for name in rule.columns):
            return False
        if not self._may_determine([cause], effect):
            return False
        self._add([cause], effect)
        self.grouped_by[effect] = cause
        self._fixes[rule.cause].append(rule.effect)
        if len(set(rule.values.values())) == len(rule.values):
            self._fixes[rule.effect].append(rule.cause)
        self.kept.append(rule)
        return True

    def _line(self, rule: Line) -> bool:
        effects = [rule.subject, *reversed(rule.columns[1:])]
        if len(effects) == 2 and rule.subject == self.limits.target:
            effects.reverse()
        if len(effects) == 2 and effects[0] in closure(self._fixes, effects[1:]):
            return True
        for effect in effects:
            line = rule.solved_for(effect)
            causes = line.columns[1:]
            # A category has only so many states, so its terms must have too.
            fits = not self.variables[effect].states or all(
                self.variables[c].states for c in causes
            )
            if fits and self._may_determine(causes, effect):
                self._add(causes, effect)
                self.lines[effect] = line
                self.kept.append(rule)
                self._keep_sign(line)
                if self._adds_up(rule):
                    self._above[rule.subject] += [name for name, w in rule.terms if w >= 1]
                return True
        return False

    def _numbers(self, name: str) -> Column:
        return as_numbers(self.variables[name])

    def _nonnegative(self, name: str) -> bool:
        return not (self._numbers(name) < 0).any()

    def _adds_up(self, line: Line) -> bool:
        if len(line.terms) == 1 and line.terms[0][1] == 1:
            return line.intercept >= 0
        return line.intercept >= 0 and all(w > 0 and self._nonnegative(n) for n, w in line.terms)

    def _keep_sign(self, line: Line) -> None:
        """Where a remainder is never negative, bound each part by what is left before it."""
        left = {name: weight for name, weight in line.terms if weight > 0}
        parts = [(name, weight) for name, weight in line.terms if weight < 0]
        if not all(map(self._nonnegative, line.columns)) or len(line.terms) < 2:
            return
        for name, weight in parts:
            if not self.determined(name) and self._may_add(left, name, len(self.variables)):
                self._add(left, name)
                weights = {other: w / -weight for other, w in left.items()}
                self.upper[name].append(Sum(weights, line.intercept / -weight))
            left[name] = weight

    def _marks(self, event: Event) -> Column:
        variable = self.variables[event.column]
        return event.in_column(variable.values, variable.states)

    def _force(self, rule: Forces, *, backward: bool = True) -> bool:
        condition, outcome = rule.condition, rule.outcome
        goals = {Event(outcome.column, (value,)).text for value in outcome.values}
        starts = [Event(condition.column, (value,)).text for value in condition.values]
        if outcome.column in closure(self._fixes, [condition.column]) or all(
            goals & closure(self._forces, [start]) for start in starts
        ):
            return True
        if backward:  # Where the outcome does not hold, the condition cannot be drawn.
            if self.determined(condition.column):
                return False
            if not self._may_add([outcome.column], condition.column):
                return False
            gaps = () if filled(self.variables[outcome.column]).all() else (None,)
            values = tuple(dict.fromkeys((*outcome.values, *gaps)))
            self._add([outcome.column], condition.column)
            self.split[condition.column].append(Event(outcome.column, values))
            self.kept.append(rule)
            return True
        effects = self._forced_through(outcome)
        if condition.column in effects and outcome.column in self.lines:
            return outcome.values == (None,)
        if not effects or not all(self._may_add([condition.column], name) for name in effects):
            return False
        same = np.array_equal(self._marks(condition), self._marks(outcome))
        for name in effects:
            self._add([condition.column], name)
            self.forced[name].append(condition)
        if len(goals) == 1:
            (goal,) = goals
            for start in starts:
                self._forces[start].append(goal)
            self._forces[goal] += [Event(name, outcome.values).text for name in effects]
            if same and len(starts) == 1:
                self._forces[goal] += starts
        self.kept.append(rule)
        return True

    def _forced_through(self, outcome: Event) -> list[str]:
        """Return the variables to force for an outcome. A total is 0 because its parts are."""
        name = outcome.column
        if not self.determined(name) or outcome.values == (None,):
            return [name]
        line = self.lines.get(name)
        if line is None or outcome.values != (0,) or line.intercept or not self._adds_up(line):
            return []
        parts = [self._forced_through(Event(part, (0,))) for part, _ in line.terms]
        return [name for part in parts for name in part] if all(parts) else []

    def _mean_gap(self, rule: Order) -> float:
        gaps = self._numbers(rule.high) - self._numbers(rule.low)
        return float(np.nansum(gaps) / max(1, np.count_nonzero(~np.isnan(gaps))))

    def _implied(self, rule: Order) -> bool:
        """Say whether a chain of orders leads there, through columns that are never missing."""
        seen, waiting = {rule.high}, [rule.high]
        while waiting:
            fresh = [name for name in self._above[waiting.pop()] if name not in seen]
            seen.update(fresh)
            waiting += [name for name in fresh if filled(self.variables[name]).all()]
        return rule.low in seen

    def _order(self, rule: Order) -> bool:
        if self._implied(rule):
            return True
        for cause, effect in self._directions(rule):
            if self.determined(effect) or not self._may_add([cause], effect):
                continue
            # A value between two bounds needs them to be in order themselves.
            own, opposite = (
                (self.upper, self.lower) if effect == rule.low else (self.lower, self.upper)
            )
            others = [b.parents[0] for b in opposite[effect] if list(b.weights.values()) == [1]]
            pairs = [Order(o, cause) if effect == rule.low else Order(cause, o) for o in others]
            if all(p.low != p.high and self._true(p) and self._order(p) for p in pairs) and (
                self._may_add([cause], effect)
            ):
                self._add([cause], effect)
                if Sum({cause: 1}) not in own[effect]:
                    own[effect].append(Sum({cause: 1}))
                self._above[rule.high].append(rule.low)
                self.kept.append(rule)
                return True
        return False

    def _true(self, rule: Order) -> bool:
        return not (self._numbers(rule.low) > self._numbers(rule.high)).any()

    def _directions(self, rule: Order) -> list[Edge]:
        """Return both edges, the likelier first: a part follows its whole, and an end its start."""
        upward, downward = (rule.low, rule.high), (rule.high, rule.low)
        low, high = (self.variables[name] for name in rule.columns)
        if (low.states is None) != (high.states is None):  # A number has room beyond any bound.
            part = high.states is not None
        else:
            size = float(np.nanmean(self._numbers(rule.high)))
            part = self._nonnegative(rule.low) and self._mean_gap(rule) > 0.15 * size
        return [downward, upward] if part else [upward, downward]
