"""How like real tables their re-simulations are, how well graphs are recovered, and how fast.

The detection score follows its own plain code here, apart from `cg.fidelity`: fit on half the rows,
draw as many as the other half, and let a random forest tell the two apart. Mean of three splits.
"""

import logging
import resource
import sys
import time

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_score
from timing import DATA, best_times, header, row

import causal_gensim as cg


def real_tables():
    sachs = cg.read_table(DATA / "tables/sachs.csv.gz")
    yield "Sachs baseline", sachs[sachs["condition"] == "cd3_cd28"].iloc[:, :11], None
    yield "credit scoring", cg.read_table(DATA / "tables/credit_scoring.csv.gz"), "Status"
    yield "lung genes", cg.read_table(DATA / "tables/lung_gordon_log999.csv.gz"), "class"
    yield "REGED0", cg.read_table(DATA / "challenge/reged0_train.data"), "target"
    yield "Adult", cg.read_table(DATA / "tables/adult.csv.gz"), "Income"


def as_numbers(*frames):
    both = pd.concat([frame.astype(object) for frame in frames]).infer_objects()
    coded = both.apply(lambda c: c if c.dtype.kind in "if" else pd.factorize(c, sort=True)[0])
    return np.split(coded.fillna(-1e9).to_numpy(float), np.cumsum([len(f) for f in frames])[:-1])


def detection(first, second):
    forest = RandomForestClassifier(100, min_samples_leaf=3, n_jobs=-1, random_state=0)
    labels = np.repeat([0, 1], [len(first), len(second)])
    folds = StratifiedKFold(3, shuffle=True, random_state=0)
    cells = np.vstack(as_numbers(first, second))
    return cross_val_score(forest, cells, labels, cv=folds, scoring="roc_auc").mean()


def halves(table, seed):
    shuffled = table.sample(frac=1, random_state=seed)
    return shuffled[: len(table) // 2], shuffled[len(table) // 2 :]


def range_detection(seen, drawn, held):
    """The AUC, in the better direction, of the number of a row's cells outside the fitted range."""
    fitted, cells = seen.select_dtypes("number"), pd.concat([drawn, held], ignore_index=True)
    outside = (cells[fitted.columns] < fitted.min()) | (cells[fitted.columns] > fitted.max())
    auc = roc_auc_score(np.repeat([0, 1], [len(drawn), len(held)]), outside.sum(axis=1))
    return max(auc, 1 - auc)


def copied(seen, other):
    """The share of rows that equal a fitted row."""
    fitted, rows = as_numbers(seen, other)
    known = set(map(tuple, fitted))
    return np.mean([tuple(cells) in known for cells in rows])


def floor(nature, rows, target, seed):
    """What a refit scores when nature is a fitted model, so that only its estimates are wrong."""
    seen, held = halves(nature.sample(rows, seed=100 + seed), seed)
    return detection(
        cg.fit(seen, target=target, seed=seed).sample(len(held), seed=200 + seed), held
    )


def likeness():
    header("Table", "Detection", "Floor", "Real against real", "By range", "Copied", "Real copies")
    for name, table, target in real_tables():
        scores = []
        for seed in range(3):
            seen, held = halves(table, seed)
            model = cg.fit(seen, target=target, seed=seed)
            drawn = model.sample(len(held), seed=seed)
            scores.append(
                (
                    detection(drawn, held),
                    floor(model, len(table), target, seed),
                    detection(seen, held),
                    range_detection(seen, drawn, held),
                    copied(seen, drawn),
                    copied(seen, held),
                )
            )
        row(name, *(f"{s:.3f}" for s in np.mean(scores, axis=0)))


def speed():
    header("Table", "Fit, seconds", "Million cells a second")
    for name, table, target in real_tables():
        cg.fit(table.iloc[:, -8:].sample(100, random_state=0), seed=0)  # Loads the kernels.
        start = time.process_time()
        model = cg.fit(table, target=target, seed=0)
        seconds, rows = time.process_time() - start, min(10**6, 3 * 10**7 // table.shape[1])
        (sampling,) = best_times(lambda m=model, n=rows: m.sample(n, seed=0, workers=1), repeats=3)
        row(name, f"{seconds:.1f}", f"{rows * table.shape[1] / sampling / 1e6:.0f}")


def recovery():
    header("5,000 rows from", "Skeleton F1, three seeds")
    for name in ("ecoli70.json", "alarm.bif.gz"):
        truth, scores = cg.load_model(DATA / "networks" / name), []
        for seed in range(3):
            fitted = cg.fit(truth.sample(5000, seed=seed), seed=seed)
            true, found = ({frozenset(edge) for edge in m.graph.edges} for m in (truth, fitted))
            scores.append(f"{2 * len(true & found) / (len(true) + len(found)):.2f}")
        row(name.split(".")[0], ", ".join(scores))


def transfer():
    seen, held = halves(cg.read_table(DATA / "tables/adult.csv.gz"), 0)
    drawn = cg.fit(seen, target="Income", seed=0).sample(len(seen), seed=0)
    *sources, test = as_numbers(seen, drawn, held)
    header("Boosted trees trained on", "AUC on real Adult rows")
    for name, train in zip(("real rows", "re-simulated rows"), sources, strict=True):
        model = HistGradientBoostingClassifier(random_state=0).fit(train[:, :-1], train[:, -1])
        row(name, f"{roc_auc_score(test[:, -1], model.decision_function(test[:, :-1])):.3f}")


def wide():
    table = cg.random_model(10_000, seed=0).sample(200, seed=0)
    start = time.perf_counter()
    cg.fit(table, seed=0)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    print(f"\nFitting 200 x 10,000: {time.perf_counter() - start:.0f} s, peak {peak:,.0f} MB")


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    if not DATA.exists():
        sys.exit("Set GENSIM_DATA to the folder of real data.")
    parts = {
        "wide": wide,
        "likeness": likeness,
        "speed": speed,
        "recovery": recovery,
        "transfer": transfer,
    }
    for part in sys.argv[1:] or parts:
        parts[part]()
