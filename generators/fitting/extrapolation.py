"""How a fitted variable goes on when a parent leaves the range of the real rows."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from causal_gensim.generators.fitting.variables import Variable
from causal_gensim.generators.layout import Column
from causal_gensim.generators.mechanisms.base import Mechanism
from causal_gensim.generators.mechanisms.trends import SIDES, Trend
from causal_gensim.generators.pilot_samples import PilotSample
from causal_gensim.noise.curves import Curve
from causal_gensim.noise.records import Floats
from causal_gensim.noise.streams import Stream

_LEAST_ROWS = 20
_AGREEMENT = 4.0  # Standard errors within which the slopes of two windows count as one.
_SIGNIFICANT = 3.0  # Standard errors under which a slope counts as none.
_ANCHOR_ROWS = 512
_FAR = 1000  # In ranges of the parent: where a softmax's input at last levels off.


class EndSlope(NamedTuple):
    """A slope at one end of a parent's range, in the data's units, and the rows that show it."""

    parent: Variable
    side: str
    slope: float
    rows: Column

    @property
    def end(self) -> float:
        return float(self.parent.distinct[-1 if self.side == "above" else 0])


def end_slopes(outcome: Floats, parents: Sequence[Variable]) -> Iterator[EndSlope]:
    """Yield each clear slope of `outcome` at an end of a continuous parent, given the others."""
    numeric = [p for p in parents if p.states is None and len(p.distinct) > 2]
    known = ~np.isnan(outcome)
    if not numeric or known.sum() < _LEAST_ROWS or not (spread := outcome[known].std()) > 0:
        return
    others = [row for p in parents if p not in numeric for row in p.design]
    gaps = [p.known for p in parents if not p.complete]
    design = np.array([*(p.standardised for p in numeric), *others, *gaps])[:, known]
    design -= design.mean(axis=1, keepdims=True)
    target = (outcome - outcome[known].mean()) / spread
    inverse = np.linalg.inv(design @ design.T + 1e-3 * np.eye(len(design)))
    # The last digits depend on the processor's BLAS kernel.
    weights = (inverse @ (design @ target[known])).round(6)
    target[known] -= (weights[:, np.newaxis] * design).sum(axis=0)
    noise = float(target[known].std())
    for k, parent in enumerate(numeric):
        rows = parent.rising[known[parent.rising]]
        least_error = noise * np.sqrt(inverse[k, k].round(9))
        for side, inward in (("below", rows), ("above", rows[::-1])):
            x = parent.standardised[inward]
            slope, count = _end_slope(x, target[inward] + weights[k] * x, least_error)
            if slope:
                yield EndSlope(parent, side, slope * spread / parent.sd, inward[:count])


def _end_slope(x: Floats, y: Floats, least_error: float) -> tuple[float, int]:
    """Return the slope at the start of sorted `x`, and the number of rows that it rests on.

    The window doubles for as long as its slope agrees with those of all narrower ones (Lepski's
    method). A line thus gets the slope of all rows, and a plateau gets none.
    """
    if len(x) < _LEAST_ROWS:
        return 0.0, 0
    x, y = x - x[0], y - y[0]
    counts = len(x) >> np.arange((len(x) // _LEAST_ROWS).bit_length())[::-1]
    counts = np.searchsorted(abs(x), abs(x[counts - 1]), "right")  # Ties stay together.
    means = np.cumsum([x, y, x * x, x * y, y * y], axis=1)[:, counts - 1] / counts
    low, high, slope, error, used = -np.inf, np.inf, 0.0, 0.0, 0
    for count, (mx, my, mxx, mxy, myy) in zip(counts.tolist(), means.T.tolist(), strict=True):
        if (variance := mxx - mx * mx) < 1e-12:
            continue
        wider = (mxy - mx * my) / variance
        if not low <= wider <= high:
            break
        unexplained = max((myy - my * my) / variance - wider * wider, 0.0)
        slope, used = wider, count
        error = max((unexplained / (count - 2)) ** 0.5, least_error, 1e-6)
        low, high = max(low, slope - _AGREEMENT * error), min(high, slope + _AGREEMENT * error)
    if abs(slope) <= _SIGNIFICANT * error:
        return 0.0, 0
    if before := _rows_before_step(x[:used], y[:used], slope):
        return _end_slope(x[:before], y[:before], least_error)
    return round(slope * (1 - (_SIGNIFICANT * error / slope) ** 4), 6), used


def _rows_before_step(x: Floats, y: Floats, slope: float) -> int:
    """Return where `y` jumps, if one step fits it clearly better than the line does; else 0."""
    size, y = len(y), y - y.mean()
    before = np.flatnonzero(np.diff(x)) + 1
    explained = np.cumsum(y)[before - 1] ** 2 * size / (before * (size - before))
    noise = ((y * y).sum() - explained.max()) / size
    if explained.max() - slope**2 * x.var() * size > _SIGNIFICANT**2 * noise + 1e-9:
        return int(before[explained.argmax()])
    return 0


def value_trends(
    child: Variable, parents: Sequence[Variable], mechanism: Mechanism, stream: Stream
) -> list[Trend]:
    """Return the trends that lead a continuous variable from `mechanism` onto its end slopes.

    At the very end of a parent's range a mechanism is often off the line. If it is ahead, the trend
    starts later. If it lags, the trend is twice as steep until it has caught up.
    """
    if not (slopes := list(end_slopes(child.values, parents))):
        return []
    size = min(_ANCHOR_ROWS, 2 * len(child.values))
    rows = np.array([s.rows[np.arange(size) * len(s.rows) // size] for s in slopes])
    trial = PilotSample(rows.size, stream)
    for parent in parents:
        cells = parent.values[rows]
        for block, found in zip(cells, slopes, strict=True):
            if found.parent is parent:
                block[:] = found.end
        trial.give(parent.name, cells.ravel(), parent.states)
    drawn = trial.run(child.name, mechanism).reshape(rows.shape)
    trends: list[Trend] = []
    for found, own, values in zip(slopes, rows, drawn, strict=True):
        parent, side, slope, _ = found
        line = child.values[own] + slope * (found.end - parent.values[own])
        lead = SIDES[side] * (values.mean() - line.mean()) / slope  # In the parent's units.
        meeting = found.end + SIDES[side] * min(abs(lead), np.ptp(parent.distinct))
        if lead >= 0:
            trends.append((parent.name, side, meeting, slope))
        else:
            trends.append((parent.name, side, found.end, 2 * slope))
            trends.append((parent.name, side, meeting, -slope))
    return trends


def state_trends(child: Variable, parents: Sequence[Variable]) -> list[Trend]:
    """Return trends in the log odds of a discrete variable's common states."""
    slopes: dict[tuple[str, str, float], Floats] = {}
    for state in (int(child.counts.argmax()), *child.dummies.tolist()):
        present = (child.values == state).astype(np.float64)
        for found in end_slopes(present, parents):
            key = found.parent.name, found.side, found.end
            own = slopes.setdefault(key, np.zeros(len(child.counts)))
            own[state] = found.slope / max(present[found.rows].mean(), 1 / len(found.rows))
    return [(*key, own) for key, own in slopes.items()]


def extended_score(parent: Variable, sides: Sequence[str]) -> Curve | None:
    """Return the parent's curve of normal scores, which on `sides` goes on along its line."""
    if (curve := parent.scorer) is None or not sides:
        return curve
    slope = float((parent.design[0] * parent.standardised).sum() / parent.known.sum() / parent.sd)
    centre, span = parent.values[parent.known].mean(), curve.x[-1] - curve.x[0]
    points = dict(zip(curve.x.tolist(), curve.y.tolist(), strict=True))
    for side in sides:
        sign, last = SIDES[side], -1 if side == "above" else 0
        end, score = curve.x[last], curve.y[last]
        start = end + sign * max(sign * (centre + score / slope - end), 0)
        points[start] = score
        points[start + sign * _FAR * span] = score + sign * _FAR * span * slope
    return Curve(sorted(points), [points[x] for x in sorted(points)])
