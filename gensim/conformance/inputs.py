"""The inputs of the known-answer cases: each one's score, name and arguments."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

Input = tuple[str, str, tuple[Any, ...]]

_AUC = {
    "perfect": ([-1, 1], [0, 1]),
    "reversed": ([-1, 1], [1, 0]),
    "constant": ([-1, 1, -1, 1], [3, 3, 3, 3]),
    "tie-negative-first": ([-1, 1], [0.5, 0.5]),
    "tie-positive-first": ([1, -1], [0.5, 0.5]),
    "one-tie": ([-1, 1, -1, 1], [0.1, 0.4, 0.4, 0.9]),
    "many-ties": ([1, -1, 1, -1, -1, 1, -1], [2, 2, 1, 1, 0, 0, 2]),
    "unbalanced": ([-1, -1, 1, -1, -1], [1, 5, 4, 2, 3]),
    "all-negative-predictions": ([-1, 1, 1], [-9, -2, -1]),
    "tiny-gap": ([-1, 1], [1, 1 + 2**-40]),
    "huge-values": ([-1, 1], [1e30, 1e31]),
    "only-positives": ([1, 1], [0, 1]),
    "only-negatives": ([-1, -1], [0, 1]),
    "nan": ([-1, 1, -1, 1], [0, math.nan, 1, 2]),
    "infinite": ([-1, 1], [0, math.inf]),
    "too-few-predictions": ([-1, 1, 1], [0, 1]),
    "too-many-predictions": ([-1, 1], [0, 1, 2]),
}
_TARGETS, _POOR, _FAIR, _BEST = [-1, 1, -1, 1], [3, 2, 1, 0], [0, 1, 2, 3], [0, 2, 1, 3]
_NESTED = {
    "one-column": ([_FAIR], [4, 2, 7]),
    "best-first": ([_BEST, _FAIR, _POOR], [4, 2, 7]),
    "best-in-the-middle": ([_POOR, _BEST, _FAIR], [4, 2, 7, 1]),
    "best-third": ([_POOR, _FAIR, _BEST, _FAIR], [4, 2, 7, 1, 3]),
    "best-last-and-no-power-of-two": ([_POOR, _FAIR, _BEST], [4, 2, 7]),
    "columns-tie": ([_POOR, _BEST, _BEST], [4, 2, 7]),
}
_LISTS = {
    "exact": ([1], False, [1], 2),
    "last-feature": ([3], False, [3], 3),
    "lucas-parents": ([1, 5], False, [1, 5, 9, 10, 11], 11),
    "ulist-order-means-nothing": ([3, 1], False, [1], 4),
    "whole-slist": ([2, 1, 3], True, [1], 3),
    "partial-slist": ([4, 1], True, [1, 2], 5),
    "empty-list": ([], False, [2], 3),
    "everything-listed": ([1, 2, 3], False, [2], 3),
    "empty-blanket": ([1], False, [], 3),
    "everything-good": ([1], False, [1, 2], 2),
    "feature-0": ([0, 1], False, [1], 3),
    "feature-past-the-end": ([4], False, [1], 3),
    "repeated-feature": ([1, 1], True, [1], 3),
}
_FAMILY = [[1, 0], [0, 2], [3, 2]]  # A parent, a child and a spouse.
_SETS = {
    "natural": ([1], _FAMILY, [], 4),
    "clamped-child-leaves-with-its-spouse": ([1], _FAMILY, [2], 4),
    "clamped-parent-stays": ([1], _FAMILY, [1], 4),
    "clamped-spouse-stays": ([3], _FAMILY, [3], 4),
    "clamped-child-stays-as-a-spouse": ([2], [*_FAMILY, [0, 4], [2, 4]], [2], 4),
    "blanket-emptied": ([1], [[0, 1]], [1], 2),
}
_STATIC = {
    "equal": ("ab bc", "ab bc"),
    "reversed": ("ab", "ba"),
    "one-reversed": ("ab bc", "ba bc"),
    "equivalent": ("ab bc", "ba cb"),
    "collider-missed": ("ab cb", "ab bc"),
    "extra-edge": ("ab bc", "ab bc ac"),
    "missing-edge": ("ab bc", "ab"),
    "empty-guess": ("ab bc", ""),
    "empty-truth": ("", "ab"),
    "edge-after-a-collider": ("ac bc cd", "ac bc dc"),
    "diamond": ("ab ac bd cd", "ab ca bd ad"),
}
_UNDIRECTED = {"undirected": ("ab", "ab ba"), "partly-directed": ("ab bc cd", "ab ba bc cb cd")}
_OTHER = {
    "wrong-lag": ("ab1", "ab2"),
    "gap-between-lags": ("ab1 ab3", "ab1 ab3"),
    "extra-edge-at-lag-0": ("ab1", "ab1 bc"),
    "feedback-is-two-edges": ("ab1 ba1", "ab1"),
    "reversed-in-time": ("ab1", "ba1"),
    "own-past": ("aa1 ab1", "aa1"),
    "unknown-node": ("ab", "az"),
}
_EDGE_SCORES = ("shd", "shd_cells", "precision", "recall", "f1", "skeleton_recall")


def _video(*steps: list[float]) -> Any:
    """Flat frames of 1 x 2 pixels, in 16ths."""
    return [[[[level / 16] * 2] for level in step] for step in steps]


_VIDEOS = {
    "perfect": (_video([4]), _video([4])),
    "one-frame": (_video([4]), _video([6])),
    "frames-differ": (_video([8, 8]), _video([9, 1])),
    "steps-differ": (_video([8], [8]), _video([9], [1])),
    "pixels-differ": ([[[[0, 0]]]], [[[[1 / 16, 7 / 16]]]]),
    "outside-0-to-1": (_video([0]), _video([-4])),
    "nan": (_video([4]), _video([math.nan])),
    "too-few-frames": (_video([4, 4]), _video([4])),
    "too-few-steps": (_video([4], [4]), _video([4])),
}


def _graphs(truth: str, guess: str) -> tuple[Any, ...]:
    """The nodes are not in causal order, so that matching by position fails."""
    nodes = [name for name in "dbca" if name in f"ab{truth}{guess}"]
    return nodes, *(
        [[w[0], w[1], int(w[2:] or 0)] for w in text.split()] for text in (truth, guess)
    )


def inputs() -> Iterator[Input]:
    for score, group in (("auc", _AUC), ("fscore", _LISTS), ("set_fscore", _SETS)):
        yield from ((score, name, arguments) for name, arguments in group.items())
    for name, (columns, slist) in _NESTED.items():
        yield "tscore", name, (_TARGETS, columns)
        yield "fnum", name, (_TARGETS, columns, slist)
    yield "tscore", "nan-in-a-worse-column", (_TARGETS, [_BEST, [0, math.nan, 1, 0]])
    yield "fnum", "columns-do-not-fit-the-slist", (_TARGETS, [_FAIR, _BEST], [1, 2, 3, 4])
    for scores, graphs in (
        (_EDGE_SCORES, _STATIC | _UNDIRECTED | _OTHER),
        (("cpdag_shd",), _STATIC | _UNDIRECTED),
        (("sid",), _STATIC),
    ):
        for score, (name, pair) in itertools.product(scores, graphs.items()):
            yield score, name, _graphs(*pair)
    for score, (name, frames) in itertools.product(("rmse", "frame_rmse"), _VIDEOS.items()):
        yield score, name, frames
