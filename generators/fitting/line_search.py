"""Finding sums, differences and exact lines among numeric columns.

Least squares only proposes a line. Its numbers are then rounded to as few digits as will do, and
checked in every row, so the last bits of BLAS do not reach the result.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from causal_gensim.generators.fitting.rules import Line
from causal_gensim.generators.fitting.variables import Variable
from causal_gensim.generators.layout import Column
from causal_gensim.noise.records import Floats

_UNEXPLAINED = 0.01  # The most of a column's variance that rounding is taken to account for.
_MOST_COLUMNS, _MOST_ROWS, _MOST_PATTERNS, _MOST_TERMS = 250, 4000, 12, 30


def find_lines(numeric: Sequence[Variable], evidence: float) -> list[Line]:
    """Return lines whose log odds against chance exceed `evidence` plus the log of their number."""
    variables = {v.name: v for v in numeric}
    lines: list[Line] = []
    tried: set[tuple[str, ...]] = set()
    for group in _groups(numeric):
        for members in _dependent_sets(group):
            names = tuple(v.name for v in members)
            if names in tried or _follows(names, lines):
                continue
            tried.add(names)
            shorter = _with_totals(names, lines)
            line = _line([v for v in numeric if v.name in shorter], variables) if shorter else None
            line = line or _line(members, variables)
            needed = evidence + math.log(math.comb(len(numeric), len(members)) * _MOST_TERMS)
            if line and _evidence(line, variables) > needed:
                lines.append(line)
    return lines


def rounding_allowance(line: Line, variables: Mapping[str, Variable]) -> float:
    """Return how far rounding each column to its decimal places can make an exact line miss."""
    weights = {line.subject: 1.0, **dict(line.terms)}
    places = {name: variables[name].decimals for name in weights}
    most = sum(abs(weight) * _step(variables[name]) / 2 for name, weight in weights.items())
    alike = places[line.subject] is not None and len(set(places.values())) == 1
    if alike and all(abs(w) == 1 for w in weights.values()):
        # The misses are whole steps, and the largest of them needs every error to be a half.
        most = (len(weights) - 1) // 2 * 2 * most / len(weights)
    return float(f"{most:.6g}")


def _step(variable: Variable) -> float:
    """Return the last decimal place, or else the precision of a single-precision number."""
    if variable.decimals is None:
        return float(2e-7 * abs(variable.distinct[[0, -1]]).max())
    return 10.0**-variable.decimals


def _groups(numeric: Sequence[Variable]) -> Iterator[list[Variable]]:
    """Yield sets of columns that are known together in enough rows to show a line."""
    if len(numeric) < 2:
        return
    patterns = {v.known.tobytes(): v.known for v in numeric if not v.complete}
    everywhere = np.ones(len(numeric[0].known), np.bool_)
    for rows in [everywhere, *sorted(patterns.values(), key=lambda k: -k.sum())[:_MOST_PATTERNS]]:
        group = [v for v in numeric if v.complete or v.known[rows].all()]
        if len(group) <= _width(rows):
            yield group
    yield from _runs(sorted(numeric, key=lambda v: -v.known.sum()), numeric, only_first=True)
    yield from _runs(numeric, numeric)
    if len(patterns) > 1 and len(numeric) <= _width(everywhere):
        yield from _neighbourhoods(numeric)
    if len(numeric) > _width(everywhere):  # Columns on one line have the same profile.
        yield from _runs(sorted(numeric, key=_profile), numeric)


def _neighbourhoods(numeric: Sequence[Variable]) -> Iterator[list[Variable]]:
    """Yield each column with those of the largest partial correlation, with gaps at the mean."""
    scores = [(v.values - np.nanmean(v.values)) / np.nanstd(v.values) for v in numeric]
    cells = np.nan_to_num(scores)
    inverse = np.linalg.inv(cells @ cells.T / cells.shape[1] + 0.01 * np.eye(len(cells)))
    for row in abs(inverse / np.sqrt(inverse.diagonal())).round(6):
        group = [numeric[k] for k in np.sort(np.argsort(-row, kind="stable")[:6])]
        if len(group) <= _width(np.all([v.known for v in group], axis=0)):
            yield group


def _width(rows: Column) -> int:
    return min(_MOST_COLUMNS, (int(rows.sum()) - 10) // 2)


def _runs(
    columns: Sequence[Variable], table: Sequence[Variable], *, only_first: bool = False
) -> Iterator[list[Variable]]:
    """Yield overlapping runs of neighbours, each as long as the rows allow, in table order."""
    place, start, end = {v.name: k for k, v in enumerate(table)}, 0, 0
    while end < len(columns):
        rows, end = columns[start].known, start + 1
        while end < len(columns) and end - start < _width(rows := rows & columns[end].known):
            end += 1
        yield sorted(columns[start:end], key=lambda v: place[v.name])
        if only_first:
            return
        start = max(start + 1, (start + end) // 2)


def _profile(variable: Variable) -> float:
    values = variable.values[variable.known]
    scores = (values - values.mean()) / np.ptp(values)
    return abs(float((scores * (np.arange(len(scores)) * 0.618 % 1)).sum()))


def _standardised(group: Sequence[Variable]) -> tuple[Floats, Floats]:
    """Return the complete rows, with each column centred and of length 1, and their lengths."""
    rows = np.flatnonzero(np.all([v.known for v in group], axis=0))
    rows = rows[:: len(rows) // (_MOST_ROWS * max(1, 200 // len(group))) + 1]
    cells = np.array([v.values[rows] for v in group])
    cells -= cells[:, :1]  # A column that is constant here becomes exactly 0.
    cells -= cells.mean(axis=1, keepdims=True)
    lengths = np.sqrt(np.square(cells).sum(axis=1))
    return cells / np.where(lengths > 0, lengths, 1)[:, np.newaxis], lengths


def _dependent_sets(group: Sequence[Variable]) -> Iterator[list[Variable]]:
    """Yield each column that the earlier ones all but determine, after those of them it needs."""
    if len(group) < 2:
        return
    cells, lengths = _standardised(group)
    gram = cells @ cells.T
    left, basis = gram.copy(), list[int]()
    for k in np.flatnonzero(lengths).tolist():
        if left[k, k] < _UNEXPLAINED:
            needed = _needed(gram, basis, k, cells.shape[1])
            steps = [_step(group[j]) for j in (*needed, k)]
            weights = np.append(np.linalg.solve(gram[np.ix_(needed, needed)], gram[needed, k]), 1)
            rounding = np.square(weights * steps / lengths[[*needed, k]]).sum() * cells.shape[1] / 4
            if 0 < len(needed) <= _MOST_TERMS and left[k, k] < rounding + 1e-9:
                yield [group[j] for j in (*needed, k)]
                continue
        if left[k, k] > 1e-9:
            basis.append(k)
            left[k + 1 :, k + 1 :] -= np.outer(left[k + 1 :, k], left[k, k + 1 :] / left[k, k])


def _needed(gram: Floats, basis: Sequence[int], k: int, rows: int) -> list[int]:
    """Drop the columns that a regression of column `k` does as well without, least useful first."""
    kept = list(basis)
    inverse = np.linalg.inv(gram[np.ix_(kept, kept)])
    weights = inverse @ gram[kept, k]
    unexplained = max(float(1 - weights @ gram[kept, k]), 0.0)
    while kept:
        losses = np.square(weights) / inverse.diagonal()
        least = int(losses.argmin())
        if losses[least] > 25 * unexplained / (rows - len(kept)) + 1e-11:
            break
        others, column = np.arange(len(kept)) != least, inverse[least] / inverse[least, least]
        weights = (weights - column * weights[least])[others]
        inverse = (inverse - np.outer(column, inverse[least]))[others][:, others]
        unexplained += losses[least]
        del kept[least]
    return kept


def _follows(names: Sequence[str], lines: Sequence[Line]) -> bool:
    """Say whether the lines already tie these columns together."""
    near = [line for line in lines if len(lines) < 100 or set(line.columns) & set(names)]
    columns = list(dict.fromkeys(name for line in near for name in line.columns))
    if not set(names) <= set(columns):
        return False
    rows = [{line.subject: -1.0, **dict(line.terms)} for line in near]
    matrix = np.array([[row.get(name, 0) for name in columns] for row in rows])
    outside = matrix[:, [name not in names for name in columns]]
    return not outside.size or np.linalg.matrix_rank(outside) < np.linalg.matrix_rank(matrix)


def _with_totals(names: Sequence[str], lines: Sequence[Line]) -> set[str]:
    """Return the names with known totals in place of their parts; nothing if there are none."""
    shorter = set(names)
    for line in lines:
        if len(line.terms) > 1 and (parts := set(line.columns[1:])) < shorter:
            shorter = (shorter - parts) | {line.subject}
    return shorter if 1 < len(shorter) < len(names) else set()


def _line(members: Sequence[Variable], variables: Mapping[str, Variable]) -> Line | None:
    """Return the line through these columns that has the fewest digits, if there is one."""
    cells, lengths = _standardised(members)
    if not lengths.all():
        return None
    weights = np.linalg.eigh(cells @ cells.T)[1][:, 0] / lengths
    # A total is alone on its side of the equation.
    alone = [k for k, w in enumerate(weights) if np.count_nonzero(weights * w > 0) == 1]
    subjects = alone[::-1] or [len(members) - 1]
    signed = [k for k, v in enumerate(members) if v.distinct[0] < 0]
    if len(signed) == 1 and len(members) > 2 and signed != alone:  # A difference of amounts.
        subjects = signed
    values = {v.name: v.values for v in members}
    for exact in (True, False):
        for digits in range(1, 14 if exact else 8):
            for k in subjects:
                terms = tuple(
                    (v.name, float(f"{-weight / weights[k]:.{digits}g}"))
                    for v, weight in zip(members, weights, strict=True)
                    if v is not members[k]
                )
                line = Line(members[k].name, terms)
                if not exact:
                    line = replace(line, within=rounding_allowance(line, variables))
                if found := _with_intercept(line, values):
                    return found
    return None


def _with_intercept(line: Line, values: Mapping[str, Floats]) -> Line | None:
    rest = values[line.subject] - sum(weight * values[name] for name, weight in line.terms)
    low, high = np.nanmin(rest), np.nanmax(rest)
    if high - low > 2 * line.within + 1e-7 * np.nanmax(abs(values[line.subject])):
        return None
    for intercept in (0.0, *(float(f"{(low + high) / 2:.{digits}g}") for digits in range(1, 14))):
        if not (found := replace(line, intercept=intercept)).misses(values).any():
            return found
    return None


def _evidence(line: Line, variables: Mapping[str, Variable]) -> float:
    """Return minus the log of the chance that an independent column would stay on the line.

    In each row, that is at most the largest share of its values that fit within the allowance.
    Two columns must vary for the line to say anything, so the second best column counts.
    """
    rows = np.all([variables[name].known for name in line.columns], axis=0)
    # Some line passes through any few rows, however often they are repeated.
    count = np.unique([variables[name].values[rows] for name in line.columns], axis=1).shape[1]
    if count <= len(line.columns) and any(abs(weight) != 1 for _, weight in line.terms):
        return 0.0
    shares = []
    for name, weight in ((line.subject, 1.0), *line.terms):
        values = np.sort(variables[name].values[rows])
        ends = np.searchsorted(values, values + 2 * line.within / abs(weight), "right")
        shares.append((ends - np.arange(len(values))).max() / len(values))
    return -float(rows.sum() - len(line.columns)) * math.log(sorted(shares)[1])
