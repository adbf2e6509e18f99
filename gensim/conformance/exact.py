"""The scores by their definitions, in fractions and by brute force, apart from `metrics`.

Each function's docstring is that score's definition in the kit. One that returns None is undefined,
and one that raises ValueError must be refused.
"""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from typing import Any

Edges = Sequence[Sequence[Any]]
Arrows = frozenset[tuple[str, str]]
Value = Fraction | None


def auc(targets: Sequence[int], predictions: Sequence[float]) -> Value:
    """The share of positive (1) and negative (-1) pairs in the right order. A tie is half."""
    if len(targets) != len(predictions) or not all(map(math.isfinite, predictions)):
        raise ValueError
    rows = list(zip(targets, predictions, strict=True))
    pairs = [(a > b) + Fraction(a == b, 2) for s, a in rows for t, b in rows if s > 0 > t]
    return Fraction(sum(pairs), len(pairs)) if pairs else None


def tscore(targets: Sequence[int], columns: Sequence[Sequence[float]]) -> Value:
    """The best AUC among the columns of predictions."""
    return max((auc(targets, column) for column in columns), key=lambda value: value or 0)


def fnum(targets: Sequence[int], columns: Sequence[Sequence[float]], slist: Sequence[int]) -> Value:
    """The fewest features behind a best column. Columns use the first 1, 2, 4, ... and then all."""
    sizes = [n for n in range(1, len(slist) + 1) if n.bit_count() == 1 or n == len(slist)]
    if len(columns) not in (1, len(sizes)):
        raise ValueError
    best = [auc(targets, column) for column in columns].index(tscore(targets, columns))
    return Fraction(sizes[best] if len(columns) > 1 else len(slist))


def fscore(listed: Sequence[int], ranked: bool, good: Sequence[int], n_features: int) -> Value:
    """The AUC of features 1 to n, with the good as positives. Unlisted ones tie last."""
    features = range(1, n_features + 1)
    if len(set(listed)) < len(listed) or not set(listed) <= set(features):
        raise ValueError
    merits = [0] * n_features
    for place, k in enumerate(listed):
        merits[k - 1] = n_features - place if ranked else n_features
    return auc([1 if k in good else -1 for k in features], merits)


def set_fscore(
    ulist: Sequence[int], edges: Edges, manipulated: Sequence[int], n_features: int
) -> Value:
    """`fscore` against the Markov blanket of node 0, with edges into the manipulated cut."""
    kept = [(cause, effect) for cause, effect in edges if effect not in manipulated]
    family = {0} | {effect for cause, effect in kept if cause == 0}
    blanket = family | {cause for cause, effect in kept if effect in family}
    return fscore(ulist, False, sorted(blanket - {0}), n_features)


def _joins(nodes: Sequence[str], edges: Edges) -> set[frozenset[tuple[Any, ...]]]:
    """Group an undirected edge's two directions."""
    held = set(map(tuple, edges))
    if any(a not in nodes or b not in nodes or (a == b and not lag) for a, b, lag in held):
        raise ValueError
    return {
        frozenset({(a, b, lag)} | ({(b, a, 0)} & held if not lag else set())) for a, b, lag in held
    }


def _place(join: frozenset[tuple[Any, ...]]) -> Any:
    a, b, lag = min(join)
    return (a, b, lag) if lag else frozenset((a, b))


def shd(nodes: Sequence[str], truth: Edges, guess: Edges) -> Value:
    """The pairs, at each lag, that are joined differently. A reversed edge costs 1."""
    return Fraction(len(set(map(_place, _joins(nodes, truth) ^ _joins(nodes, guess)))))


def shd_cells(nodes: Sequence[str], truth: Edges, guess: Edges) -> Value:
    """The cells in which the adjacency matrices differ. A reversed edge costs 2."""
    true, guessed = (frozenset().union(*_joins(nodes, edges)) for edges in (truth, guess))
    return Fraction(len(true ^ guessed))


def precision(nodes: Sequence[str], truth: Edges, guess: Edges) -> Value:
    """The share of guessed edges with the right ends, direction (or none) and lag."""
    return recall(nodes, guess, truth)


def recall(nodes: Sequence[str], truth: Edges, guess: Edges) -> Value:
    """The share of true edges guessed with the right ends, direction and lag."""
    true, guessed = _joins(nodes, truth), _joins(nodes, guess)
    return Fraction(len(true & guessed), len(true)) if true else None


def f1(nodes: Sequence[str], truth: Edges, guess: Edges) -> Value:
    """Twice the right edges, over the true and the guessed ones. Undefined with no true edge."""
    true, guessed = _joins(nodes, truth), _joins(nodes, guess)
    return Fraction(2 * len(true & guessed), len(true) + len(guessed)) if true else None


def skeleton_recall(nodes: Sequence[str], truth: Edges, guess: Edges) -> Value:
    """`recall`, with directions at lag 0 ignored."""
    true, guessed = (set(map(_place, _joins(nodes, edges))) for edges in (truth, guess))
    return Fraction(len(true & guessed), len(true)) if true else None


def _dags(nodes: Sequence[str], arrows: Arrows) -> Iterator[Arrows]:
    """Yield every acyclic way to direct the skeleton."""
    for order in itertools.permutations(nodes):
        yield frozenset((a, b) if order.index(a) < order.index(b) else (b, a) for a, b in arrows)


def _colliders(arrows: Arrows) -> set[tuple[str, str, str]]:
    directed = [(a, b) for a, b in arrows if (b, a) not in arrows]
    meetings = ((a, b, c) for a, b in directed for c, d in directed if b == d and a < c)
    return {(a, b, c) for a, b, c in meetings if not {(a, c), (c, a)} & arrows}


def cpdag_shd(nodes: Sequence[str], truth: Edges, guess: Edges) -> Value:
    """`shd` between the two graphs' Markov equivalence classes."""

    def pattern(edges: Edges) -> Edges:
        arrows = frozenset((a, b) for a, b, _ in edges)
        alike = [dag for dag in _dags(nodes, arrows) if _colliders(dag) == _colliders(arrows)]
        return [(*arrow, 0) for arrow in frozenset().union(*alike)]

    return shd(nodes, pattern(truth), pattern(guess))


def sid(nodes: Sequence[str], truth: Edges, guess: Edges) -> Value:
    """The ordered pairs whose causal effect is wrong when adjusted for the guessed parents."""
    # In a linear model with generic weights, a wrong adjustment gives a wrong coefficient.
    weights = {(a, b): Fraction(3**k + 1, 2 * k + 7) for k, (a, b, _) in enumerate(truth, 1)}

    def effect(a: str, b: str) -> Fraction:
        return Fraction(a == b) + sum(w * effect(a, p) for (p, c), w in weights.items() if c == b)

    def covariance(a: str, b: str, given: Sequence[str]) -> Fraction:
        if not given:
            return Fraction(sum(effect(n, a) * effect(n, b) for n in nodes))
        z, *rest = given
        explained = covariance(a, z, rest) * covariance(b, z, rest) / covariance(z, z, rest)
        return covariance(a, b, rest) - explained

    wrong = 0
    for a, b in itertools.permutations(nodes, 2):
        parents = [p for p, child, _ in guess if child == a]
        if covariance(a, b, parents) / covariance(a, a, parents) != effect(a, b):
            wrong += 1
    return Fraction(wrong)


def _frame_errors(truth: Any, forecast: Any) -> list[Fraction]:
    return [
        Fraction(
            sum((Fraction(a) - Fraction(b)) ** 2 for a, b in zip(*pair, strict=True)), len(pair[0])
        )
        for step in zip(truth, forecast, strict=True)
        for frames in zip(*step, strict=True)
        for pair in [[list(itertools.chain(*frame)) for frame in frames]]
    ]


def _root(square: Fraction) -> Fraction:
    root = Fraction(math.isqrt(square.numerator), math.isqrt(square.denominator))
    assert root**2 == square, "A case must have a rational answer."
    return root


def rmse(truth: Any, forecast: Any) -> Value:
    """The root of the mean squared error over all steps, frames, rows and columns."""
    errors = _frame_errors(truth, forecast)
    return _root(Fraction(sum(errors), len(errors)))


def frame_rmse(truth: Any, forecast: Any) -> Value:
    """The mean, over steps and frames, of each frame's root mean squared error."""
    errors = _frame_errors(truth, forecast)
    return Fraction(sum(map(_root, errors)), len(errors))


SCORES: dict[str, Callable[..., Value]] = {
    function.__name__: function
    for function in (
        *(auc, tscore, fnum, fscore, set_fscore),
        *(shd, shd_cells, precision, recall, f1, skeleton_recall, cpdag_shd, sid),
        *(rmse, frame_rmse),
    )
}
