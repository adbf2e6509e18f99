"""Finding the rules that every row obeys, where chance cannot explain them.

Each of the four kinds gets a quarter of `FALSE_ALARM`, shared among all of its candidates.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy.special import gammaln, log_ndtr, ndtr, ndtri
from scipy.stats import rankdata

from causal_gensim.generators.fitting.line_search import find_lines
from causal_gensim.generators.fitting.rules import (
    Event,
    Fixes,
    Forces,
    Order,
    Rule,
    as_category,
    as_numbers,
    can_group,
    filled,
    holds_numbers,
)
from causal_gensim.generators.fitting.variables import Variable
from causal_gensim.generators.layout import Column
from causal_gensim.noise.records import Floats

FALSE_ALARM = 0.001
"""The chance of finding any rule in a table of independent columns."""

_EVIDENCE = math.log(4 / FALSE_ALARM)
_LEAST_ROWS = 5  # Of a state or a zero that takes part in a rule.
_BLOCK, _MOST_FLAGS = 256, 200


def search_rules(variables: Sequence[Variable]) -> list[Rule]:
    """Return all rules that pass, also those that follow from others; the surest kinds first."""
    # A column that repeats another is its exact child anyway.
    firsts = {(repr(v.states), v.values.tobytes()): v for v in reversed(variables)}
    originals = set(firsts.values())
    varied = [v for v in variables if v in originals and not v.constant]
    numbers = (
        v if v.states is None else Variable(v.name, as_numbers(v), None)
        for v in varied
        if holds_numbers(v)
    )
    numeric = [v for v in numbers if len(v.distinct) > 1 and _ordinary_size(v)]
    graded = [v for v in numeric if len(v.distinct) > 2]
    # Flags can be the states of one category, and sum to 1. Thousands of them are features.
    lines = find_lines(numeric if len(numeric) - len(graded) <= _MOST_FLAGS else graded, _EVIDENCE)
    return [*_fixes(varied), *lines, *_forces(varied), *_orders(graded)]


def _ordinary_size(variable: Variable) -> bool:
    """Say whether the squares of its values can be computed."""
    return bool(1e-100 < abs(variable.distinct[[0, -1]]).max() < 1e100)


def _row_blocks(count: int) -> Iterator[Column]:
    """Yield all rows in growing blocks, each spread over the table, which may be sorted."""
    order, start = np.argsort(np.arange(count) * 0.6180339887 % 1, kind="stable"), 0
    while start < count:
        size = min(max(start, 4), 1024)
        yield order[start : start + size]
        start += size


def _orders(numeric: Sequence[Variable]) -> list[Order]:
    if len(numeric) < 2:
        return []
    needed = _EVIDENCE + math.log(len(numeric) * (len(numeric) - 1))
    cells = np.array([v.values for v in numeric])
    blocks = list(_row_blocks(cells.shape[1]))
    # Columns that hardly overlap are in order anyway.
    depth = int(needed / 4)
    tails = [np.repeat(v.distinct, v.counts) for v in numeric]
    bottoms = np.array([values[min(depth, len(values) - 1)] for values in tails])
    tops = np.array([values[max(-1 - depth, -len(values))] for values in tails])
    found = []
    for first in range(0, len(numeric), _BLOCK):
        low, high = np.nonzero(tops[first : first + _BLOCK, np.newaxis] > bottoms)
        low += first
        for rows in blocks:
            part = cells[:, rows]
            holds = ~(part[low] > part[high]).any(axis=1) & (low != high)
            low, high = low[holds], high[holds]
            if not len(low):
                break
        for a, b in zip(low.tolist(), high.tolist(), strict=True):
            if _order_is_sure(cells[a], cells[b], needed):
                found.append(Order(numeric[a].name, numeric[b].name))
    return found


def _order_is_sure(low: Floats, high: Floats, needed: float) -> bool:
    """Say whether neither shuffled rows nor mere correlation would keep the order in every row."""
    rows = (low <= high) & ((low != 0) | (high != 0))  # Shared zeros are a rule of another kind.
    low, high = low[rows], high[rows]
    size, ladder = len(low), np.sort(high)
    # Shuffled: each low value in turn, the largest first, must draw a partner that is no lower.
    taken = np.arange(size)
    partners = size - np.searchsorted(ladder, np.sort(low)[::-1]) - taken
    if np.log((size - taken) / partners).sum() < needed or not (low < high).any():
        return False
    if np.ptp(low) == 0 or np.ptp(high) == 0:
        return False
    # Correlated: a Gaussian copula with the same marginals.
    x = _scores(low)
    correlation = _correlation(x, _scores(high))
    limits = ndtri(np.searchsorted(ladder, low) / (size + 1))
    chances = log_ndtr((correlation * x - limits) / math.sqrt(1 - correlation**2))
    return bool(-np.maximum(chances, math.log(0.25)).sum() > needed)


def _scores(values: Floats) -> Floats:
    scores = ndtri(rankdata(values) / (len(values) + 1))
    return np.asarray(scores - scores.mean())


def _correlation(x: Floats, y: Floats) -> float:
    """Return it two standard errors high, since ties and chance can both weaken it."""
    measured = (x * y).sum() / math.sqrt((x * x).sum() * (y * y).sum())
    return math.tanh(math.atanh(np.clip(measured, 0, 1 - 1e-9)) + 2 / math.sqrt(len(x)))


def _fixes(variables: Sequence[Variable]) -> list[Fixes]:
    discrete = np.array([v.states is not None for v in variables])
    if not discrete.any() or len(variables) < 2:
        return []
    causes = [k for k, v in enumerate(variables) if v.states or can_group(v)]
    needed = _EVIDENCE + math.log(len(causes) * (len(variables) - 1))
    cells = np.array([np.where(filled(v), v.values, np.nan) for v in variables])
    complete = ~np.isnan(cells).any(axis=1)
    levels = np.array([np.count_nonzero(v.counts) for v in variables])
    commonest = np.array([v.counts.max(initial=0) for v in variables])
    blocks, found = list(_row_blocks(cells.shape[1])), []
    for k in causes:
        cause = as_category(variables[k])
        # An effect merges the states of its cause, or renames them.
        merges = (levels < levels[k]) & (commonest >= commonest[k])
        renames = (levels == levels[k]) & (commonest == commonest[k])
        possible = merges | renames | ~complete | ~complete[k]
        possible[k] = False
        if not discrete[k]:  # A whole number, such as a code or an age, can fix only a category.
            possible &= discrete
        effects, example = np.flatnonzero(possible), np.zeros(len(cause.counts), np.int64)
        example[cause.values] = np.arange(len(cause.values))
        if len(example) == 2:  # Rare flags agree in most rows, but an effect must differ in these.
            effects = effects[cells[effects, example[0]] != cells[effects, example[1]]]
        for block in blocks:
            if len(effects):
                rows = block[~np.isnan(cells[k, block])]
                ours, theirs = (
                    cells[np.ix_(effects, r)] for r in (rows, example[cause.values[rows]])
                )
                effects = effects[~((ours < theirs) | (ours > theirs)).any(axis=1)]
        for j in effects.tolist():
            if _fixing_evidence(cells[k], cells[j]) > needed:
                rank = levels[k], not discrete[k], -levels[j]
                found.append((rank, Fixes.between(cause, variables[j])))
    # A number that a category fixes adds nothing to that category.
    fixed = {rule.effect for (_, is_number, _), rule in found if not is_number}
    found = [(rank, rule) for rank, rule in found if not (rank[1] and rule.cause in fixed)]
    # The nearest cause first: a county fixes the region, and a town does so through its county.
    return [rule for _, rule in sorted(found, key=lambda entry: entry[0])]


def _fixing_evidence(cause: Floats, effect: Floats) -> float:
    """Return minus the log of the chance that independent values agree within every state."""
    rows = ~np.isnan(cause + effect)
    _, first, group, sizes = np.unique(cause[rows], True, True, True)
    values = effect[rows]
    if not 1 < len(sizes) <= len(values) / 2 or (values != values[first][group]).any():
        return 0.0  # With under two rows to a state, a column is more a name than a category.
    logs = np.log(np.unique(values, return_counts=True)[1] / len(values))
    lengths, repeats = np.unique(sizes, return_counts=True)
    return -float((repeats * np.logaddexp.reduce(np.outer(lengths, logs), axis=1)).sum())


def _events(variables: Sequence[Variable]) -> Iterator[tuple[Variable, Event, Column]]:
    """Yield each state, zero and gap that is common enough, those of categories first."""
    for v in sorted(variables, key=lambda v: v.states is None):
        marks: dict[Any, Column]
        if v.states is None:
            marks = {0.0: v.values == 0, None: ~v.known}
        else:
            common = np.flatnonzero(v.counts >= _LEAST_ROWS).tolist()
            marks = {v.states[code]: v.values == code for code in common}
        for value, rows in marks.items():
            if _LEAST_ROWS <= np.count_nonzero(rows) <= len(rows) - _LEAST_ROWS:
                yield v, Event(v.name, (value,)), rows


def _is_absence(variable: Variable, event: Event) -> bool:
    """Say whether an event is a gap, or the zero of a column that is more than a flag."""
    if event.values == (None,) or variable.states is None:
        return True
    return event.values == (0,) and len(variable.counts) > 2 and holds_numbers(variable)


def _forces(variables: Sequence[Variable]) -> list[Forces]:
    events = list(_events(variables))
    if not events:
        return []
    marks = np.array([rows for *_, rows in events])
    counts, patterns = marks.sum(axis=1), [np.packbits(rows).tobytes() for rows in marks]
    seen: dict[bytes, list[int]] = {}
    for k, pattern in enumerate(patterns):
        seen.setdefault(pattern, []).append(k)
    bits, found = np.packbits(marks, axis=1), []
    absences = {k for k, (v, e, _) in enumerate(events) if _is_absence(v, e)}
    needed = _EVIDENCE + 2 * math.log(len(events))
    for k, (variable, outcome, rows) in enumerate(events):
        if k in absences:
            known = filled(variable) | rows
            against, inside = np.packbits(known & ~rows), np.arange(len(events))
            for start in (0, 16):  # A few rows rule out most conditions.
                span = slice(start, None if start else 16)
                inside = inside[~(bits[inside, span] & against[span]).any(axis=1)]
        elif len(variable.counts) > 2:
            # A state such as "no garage" counts only if it is in just the rows of another event.
            known, inside = np.ones(len(rows), np.bool_), np.array(seen[patterns[k]])
        else:
            continue
        sizes = (marks[inside] & known).sum(axis=1)
        evidence = _log_choose(known.sum(), sizes) - _log_choose(counts[k], sizes)
        conditions: dict[str, list[int]] = {}
        for j in inside[evidence > needed].tolist():
            cause, condition, _ = events[j]
            zeros = condition.values == outcome.values == (0,)
            # Floors of three or more columns do not lie in exactly the same rows.
            shared = patterns[j] == patterns[k] and len(seen[patterns[k]]) > 2
            floors = zeros and not shared and _floor_evidence(cause, variable) < needed
            if cause is not variable and not floors:
                conditions.setdefault(condition.column, []).append(j)
        for column, members in conditions.items():
            condition = Event(column, tuple(events[j][1].values[0] for j in members))
            covered = int(counts[members].sum())
            rank = -covered / counts[k], len(members), members[0]
            found.append((rank, Forces(condition, outcome)))
    # First the conditions that account for the most of their outcome.
    return [rule for _, rule in sorted(found, key=lambda entry: entry[0])]


def _floor_evidence(cause: Variable, effect: Variable) -> float:
    """Return how many rows would break a rule between zeros that were only correlated floors."""
    if not (holds_numbers(cause) and holds_numbers(effect)):
        return math.inf
    x, y = as_numbers(cause), as_numbers(effect)
    known = ~np.isnan(x + y)
    x, y = x[known], y[known]
    if min(x.min(), y.min()) < 0 or not (x.any() and y.any()):
        return math.inf
    size, zeros = len(x), np.count_nonzero(x == 0)
    correlation = _correlation(_scores(x), _scores(y))
    latents = ndtri((np.arange(zeros) + 0.5) / size)
    floor = ndtri(np.count_nonzero(y == 0) / size)
    expected = ndtr((correlation * latents - floor) / math.sqrt(1 - correlation**2)).sum()
    # Where the zeros are in the same rows, the converse holds too.
    return float(2 * expected if np.array_equal(x == 0, y == 0) else expected)


def _log_choose(total: int, chosen: Column) -> Floats:
    """Return the log of the number of ordered choices."""
    return np.asarray(gammaln(total + 1) - gammaln(total - chosen + 1))
