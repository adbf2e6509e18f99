"""Who wins our benchmarks: each entrant's share of the gap between all features and the good ones.

    python benchmarks/shortcuts.py [ROW ...] [--train 30] [--test 10]

A share is (entrant - all) / (good - all), of ridge's AUCs on the last test set, each a mean over
the test releases. Forests train on other seeds where the seed draws the model, and else on other
sources.
"""

import argparse
import itertools
import logging
import tempfile
from pathlib import Path

import numpy as np
from timing import DATA, header, row

import causal_gensim as cg
from causal_gensim.recipes.loading import read_recipe
from causal_gensim.tasks.prediction.baselines import Ridge
from causal_gensim.tasks.prediction.entrants import Shortcuts
from causal_gensim.tasks.prediction.siblings import example_of, training_of
from causal_gensim.tasks.prediction.tscores import tscore
from causal_gensim.tasks.registry import plan_of

TEST_ROWS = 4000
FIRST_TEST_SEED = 1000


def tables(folder):
    sachs = cg.read_table(DATA / "tables/sachs.csv.gz").iloc[:, :11]
    first = sachs.columns[0]
    sachs[first] = (sachs[first] > sachs[first].median()).astype(int)
    sachs.to_csv(folder / "sachs.csv", index=False)
    return {
        "Adult": {"table": DATA / "tables/adult.csv.gz", "target": "Income"},
        "credit": {"table": DATA / "tables/credit_scoring.csv.gz", "target": "Status"},
        "Sachs": {"table": folder / "sachs.csv", "target": first},
        "breast_cancer": {"table": "breast_cancer", "target": "diagnosis"},
    }


def rows(folder):
    """Return each row's preset, its own keys, and those of the sources that attackers train on."""
    real = tables(folder)
    targets = {"asia": "lung", "child": "LVH", "alarm": "LVFAILURE", "insurance": "Airbag"}
    networks = [
        {"model": DATA / f"networks/{name}.bif.gz", "target": target}
        | {"probes": {}, "positive": None}
        for name, target in targets.items()
    ]

    def on(preset, name):
        return preset, real[name], [keys for other, keys in real.items() if other != name]

    return {
        **{preset: (preset, {}, [{}]) for preset in ("reged", "marti", "random")},
        "resim": on("resim", "breast_cancer"),
        "lucap": ("lucap", {}, networks),
        "cina": on("cina", "Adult"),
        "credit": on("probes", "credit"),
        "sachs": on("probes", "Sachs"),
    }


def plan(preset, keys, seed):
    return plan_of(read_recipe(preset, keys | {"seed": seed}))[1]


def scores(made, shortcuts):
    training, last = training_of(made), made.sets[-1]
    test = last.split.block(0, min(last.split.rows, TEST_ROWS))
    kept = shortcuts.choices(training.summaries)
    choices = {name: np.flatnonzero(marks) for name, marks in kept.items()} | {
        "all": range(len(made.features)),
        "good": [k for k, own in enumerate(made.features) if own.variable in last.relevant[0]],
        "causal": training.causal_features(None),
    }

    def auc(chosen):
        ridge = Ridge(training.kind, training.cells, training.targets, chosen)
        return tscore(training.kind, test.targets, ridge.predict(test.cells.T * 1.0)).value

    return {name: auc(chosen) for name, chosen in choices.items()}


def measure(name, preset, own, others, train, test):
    small = {"test_sets": [], "test_rows": None}
    sources = zip(range(train), itertools.cycle(others))
    shortcuts = Shortcuts([example_of(plan(preset, keys | small, seed)) for seed, keys in sources])
    each = [scores(plan(preset, own, FIRST_TEST_SEED + k), shortcuts) for k in range(test)]
    # A shortcut that keeps nothing falls back on all features.
    means = {key: np.mean([own.get(key, own["all"]) for own in each]) for key in set().union(*each)}
    naive, good = means.pop("all"), means.pop("good")
    shares = {key: (value - naive) / (good - naive) for key, value in means.items()}
    causal, (best, second, *_) = shares.pop("causal"), sorted(shares, key=lambda key: -shares[key])
    worst = ", ".join(f"{shares[key]:.2f} ({key})" for key in (best, second))
    row(name, f"{naive:.3f}", f"{good:.3f}", worst, f"{causal:.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*")
    parser.add_argument("--train", type=int, default=30)
    parser.add_argument("--test", type=int, default=10)
    asked = parser.parse_args()
    logging.disable(logging.WARNING)
    header("Release", "All features", "Good features", "Best two shortcuts", "Causal entrant")
    with tempfile.TemporaryDirectory() as scratch:
        for name, setting in rows(Path(scratch)).items():
            if name in asked.rows or not asked.rows:
                measure(name, *setting, asked.train, asked.test)
