"""Our releases beside the published figures: medians over seeds 1 to 10 (or to the number given).

Published figures: Guyon and others, JMLR W&CP 3, 2008, or measured on their training files.
"""

import sys
import tempfile

import numpy as np
from scipy import stats
from sklearn.linear_model import RidgeCV
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from timing import DATA, header, row

import causal_gensim as cg


def ridge(train, test, columns=None):
    """Test AUC of ridge regression on standardised columns, its penalty chosen by leave-one-out."""
    chosen = slice(None) if columns is None else np.array(columns) - 1
    model = make_pipeline(StandardScaler(), RidgeCV(np.logspace(-1, 5, 13)))
    model.fit(train[0][:, chosen], train[1])
    return roc_auc_score(test[1], model.predict(test[0][:, chosen]))


def svm(train, test):
    model = make_pipeline(StandardScaler(), SVC(kernel="linear")).fit(*train)
    return roc_auc_score(test[1], model.decision_function(test[0]))


def reged(release):
    train, tests = release.train(), [release.test(k) for k in range(3)]
    correlations = np.corrcoef(train[0].T)
    return {
        "Blankets|21 / 14 / 2": [len(release.blanket(k)) for k in range(3)],
        "Positive share|0.09": (tests[0][1] > 0).mean(),
        "Mean absolute correlation|0.205": abs(correlations[np.triu_indices(999, 1)]).mean(),
        "First component|0.27": np.linalg.eigvalsh(correlations)[-1] / 999,
        "Median skew|0.70": np.median(stats.skew(train[0])),
        "Median excess kurtosis|1.18": np.median(stats.kurtosis(train[0])),
        "Median column mean and sd|336 / 152": np.median([train[0].mean(0), train[0].std(0)], 1),
        "Ridge, true blanket|1.000 / 0.996 / 0.946": [
            ridge(train, test, release.blanket(k)) for k, test in enumerate(tests)
        ],
        "Ridge, all features|0.998 / 0.932 / 0.718": [ridge(train, test) for test in tests],
    }


def marti(release):
    (raw, targets), (test, answers) = release.train(), release.test(0)
    calibrants = release.columns.query("kind == 'calibrant'").index
    grids = (raw - raw.mean(1, keepdims=True)).reshape(-1, 32, 32)
    signal = np.sqrt(test.var(1).mean())
    filtered = cg.marti_filter(raw, calibrants), targets
    return {
        "Noise over signal|6.3": np.sqrt(raw.var(1).mean() - signal**2) / signal,
        "Autocorrelation, lags 1, 2, 4|0.98 / 0.91 / 0.67": [
            np.mean([np.corrcoef(g[k:].ravel(), g[:-k].ravel())[0, 1] for g in grids])
            for k in (1, 2, 4)
        ],
        "Linear SVM on set 0, raw / filtered|0.886 / 0.982": [
            svm(train, (test, answers)) for train in ((raw, targets), filtered)
        ],
        "Ridge on set 0, raw / filtered|": [
            ridge(train, (test, answers)) for train in ((raw, targets), filtered)
        ],
    }


def probed(release, published):
    train, tests = release.train(), [release.test(k) for k in range(3)]
    probe = release.columns["kind"] == "probe"
    groups = {"all features": probe | True, "real features": ~probe, "probes": probe}
    return {
        f"Ridge, {name}|{figures}": [ridge(train, test, probe.index[chosen]) for test in tests]
        for (name, chosen), figures in zip(groups.items(), published, strict=True)
    }


def lucap(release):
    return probed(release, ["0.969 / 0.774 / 0.510", "- / 0.913 / 0.917", ""])


def cina(release):
    return probed(
        release, ["0.967 / 0.795 / 0.550", "0.899 / 0.900 / 0.901", "0.945 / 0.499 / 0.326"]
    )


def spelled(values):
    return " / ".join(f"{v:.0f}" if v == round(v) > 1 or v > 99 else f"{v:.3f}" for v in values)


def main(presets, seeds):
    header("Preset", "Figure", "Published", "Ours")
    for preset in presets:
        runs = []
        for seed in range(1, seeds + 1):
            with tempfile.TemporaryDirectory() as folder:
                keys = {"test_rows": 5000, "format": "hdf5"}
                if preset == "cina":
                    keys = {"table": DATA / "tables/adult.csv.gz", "target": "Income"}
                runs.append(FIGURES[preset](cg.build(preset, folder, seed=seed, overrides=keys)))
        for key in runs[0]:
            medians = np.median([np.atleast_1d(run[key]) for run in runs], axis=0)
            row(preset, *key.split("|"), spelled(medians))


FIGURES = {"reged": reged, "marti": marti, "lucap": lucap, "cina": cina}

if __name__ == "__main__":
    counts = [int(word) for word in sys.argv[1:] if word.isdigit()] or [10]
    main([word for word in sys.argv[1:] if not word.isdigit()] or FIGURES, counts[0])
