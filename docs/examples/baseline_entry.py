"""A participant's entry for a binary task: ridge regression on nested subsets of features.

    python baseline_entry.py PUBLIC_FOLDER ENTRY_FOLDER

It reads only what participants get, and knows nothing of causality beyond dropping the features
that are disclosed as manipulated, unless all are.
"""

import sys
from pathlib import Path

import numpy as np

public, entry = map(Path, sys.argv[1:])
entry.mkdir(parents=True, exist_ok=True)

for param in sorted(public.glob("*.param")):
    name = param.stem
    data = {part: np.loadtxt(public / f"{name}_{part}.data", ndmin=2) for part in ("train", "test")}
    targets = np.loadtxt(public / f"{name}_train.targets")
    mean, spread = data["train"].mean(axis=0), data["train"].std(axis=0) + 1e-9
    data = {part: (cells - mean) / spread for part, cells in data.items()}

    ranking = np.argsort(-abs(targets @ data["train"]))
    if (disclosed := public / f"{name}_feat.manip").exists():
        untouched = ~np.isin(ranking + 1, np.loadtxt(disclosed))
        ranking = ranking[untouched] if untouched.any() else ranking
    np.savetxt(entry / f"{name}_feat.slist", ranking + 1, fmt="%d")

    sizes = [2**k for k in range((len(ranking) - 1).bit_length())] + [len(ranking)]
    weights = np.zeros((len(mean), len(sizes)))
    for column, size in enumerate(sizes):
        x = data["train"][:, ranking[:size]]
        weights[ranking[:size], column] = np.linalg.solve(x.T @ x + np.eye(size), x.T @ targets)
    for part, cells in data.items():
        np.savetxt(entry / f"{name}_{part}.predict", cells @ weights, fmt="%.6g")
