"""How well some causes explain a variable: the greatest log likelihood of a regression."""

import math
from typing import Any

import numpy as np

from causal_gensim.noise.records import Floats

_STEPS = 30
_ENOUGH = 0.02
"""A step that gains less log likelihood than this is the last."""


def logistic(flags: Floats, causes: Floats) -> float:
    """Regress 0 and 1 on the columns of `causes`, with a standard normal prior on each weight."""
    design = np.c_[np.ones(len(flags)), causes]
    prior = np.diag([1e-6] + [0.1] * causes.shape[1])

    def evaluate(weights: Floats) -> tuple[float, Any, Any]:
        odds = design @ weights
        chances = 0.5 + 0.5 * np.tanh(odds / 2)
        value = flags @ odds - np.logaddexp(0, odds).sum() - weights @ prior @ weights / 2
        curvature = (design.T * (chances * (1 - chances))) @ design + prior
        return float(value), design.T @ (flags - chances) - prior @ weights, curvature

    start = np.zeros(design.shape[1])
    start[0] = math.log(flags.mean() / (1 - flags.mean()))
    return _maximum(evaluate, start)


def additive_noise(values: Floats, causes: Floats) -> float:
    """Regress linearly, with noise of any skew and weight of tails.

    The noise has a sinh-arcsinh law (Jones and Pewsey, 2009). Where it is not normal, only the
    causal direction leaves residuals that are independent of the regressors, and so scores best.
    """
    design = np.c_[np.ones(len(values)), causes]
    weights = np.linalg.lstsq(design, values, rcond=None)[0]
    spread = max(float((values - design @ weights).std()), 1e-3)

    def evaluate(parameters: Floats) -> tuple[float, Any, Any]:
        log_scale, skew, log_tails = parameters[-3:]
        scale, tails = np.exp(log_scale), np.exp(log_tails)
        u = (values - design @ parameters[:-3]) / scale
        angle, slope = np.arcsinh(u), 1 / np.sqrt(1 + u * u)
        inner = tails * angle - skew
        sinh, cosh = np.sinh(inner), np.cosh(inner)
        value = (np.log(cosh * slope) - sinh * sinh / 2).sum() + len(u) * (log_tails - log_scale)
        by_inner = sinh / cosh - sinh * cosh
        by_u = by_inner * tails * slope - u * slope * slope
        shape = np.c_[-by_u * u - 1, -by_inner, by_inner * tails * angle + 1]
        scores = np.c_[design * (-by_u / scale)[:, np.newaxis], shape]
        # The scores' products stand in for the curvature (Berndt, Hall, Hall and Hausman, 1974).
        return float(value), scores.sum(axis=0), scores.T @ scores + np.eye(len(parameters))

    return _maximum(evaluate, np.append(weights, [math.log(spread), 0, 0]))


def _maximum(evaluate: Any, start: Floats) -> float:
    """Take Newton's steps, halved until they gain. `evaluate` gives value, slope and curvature."""
    with np.errstate(all="ignore"):
        point, (value, slope, curvature) = start, evaluate(start)
        for _ in range(_STEPS):
            step = np.linalg.solve(curvature, slope)
            for _ in range(12):
                if (trial := evaluate(point + step))[0] > value:
                    break
                step = step / 2
            else:
                break
            gain, point, (value, slope, curvature) = trial[0] - value, point + step, trial
            if gain < _ENOUGH:
                break
    return float(value)
