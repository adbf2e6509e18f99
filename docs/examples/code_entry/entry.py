"""A code entry that keeps both rules: least squares on the four most correlated features."""

import sys

import numpy as np


def train(name, inputs, model):
    cells = np.loadtxt(f"{inputs}/{name}_train.data")
    targets = np.loadtxt(f"{inputs}/{name}_train.targets")
    strengths = abs(np.corrcoef(cells.T, targets)[-1, :-1])
    chosen = np.argsort(-strengths)[:4]
    weights = np.linalg.lstsq(np.c_[cells[:, chosen], np.ones(len(cells))], targets, rcond=None)[0]
    np.savetxt(f"{model}/{name}_feat.ulist", chosen + 1, fmt="%d")
    np.savetxt(f"{model}/weights.txt", weights)


def test(name, model, count):
    weights = np.loadtxt(f"{model}/weights.txt")
    for line in sys.stdin:  # One example, with the declared features in their declared order.
        print(np.array([*line.split(), 1], float) @ weights, flush=True)


{"train": train, "test": test}[sys.argv[1]](*sys.argv[2:])
