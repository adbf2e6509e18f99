"""Whole commands: start-up, building and auditing REGED, and the AUC."""

import tempfile

import numpy as np
from plain import numpy_continuous_sampler
from sklearn.metrics import roc_auc_score
from timing import best_times, command, header, row

import causal_gensim as cg
from causal_gensim.tasks.prediction.tscores import tscore


def reged():
    with tempfile.TemporaryDirectory() as folder:
        builds = (("build", "reged", "-o", f"{folder}/r{k}", "--workers", 1) for k in range(3))
        seconds, peak = min(command(*build) for build in builds)
        plain = numpy_continuous_sampler(cg.random_model(1000, n_edges=850, seed=0))

        def by_hand():
            for k, rows in enumerate((500, 20_000, 20_000, 20_000)):
                cells = (plain(rows).to_numpy() * 150 + 340).clip(0, 999).astype(int)
                np.savetxt(f"{folder}/{k}.data", cells, fmt="%d")

        (numpy,) = best_times(by_hand, repeats=1)
        audit = command("audit", f"{folder}/r0")
    header("60 million cells as text, one thread", "Seconds", "Peak MB", "Share of NumPy's time")
    row("`gensim build reged`", f"{seconds:.1f}", f"{peak:.0f}", f"{seconds / numpy:.2f}")
    row("NumPy sampling and `savetxt`", f"{numpy:.1f}", "", "1")
    row("`gensim audit` of that release, two threads", f"{audit[0]:.1f}", f"{audit[1]:.0f}", "")


def commands():
    header("Command", "Seconds")
    with tempfile.TemporaryDirectory() as folder:
        build = ("build", "lucas", "-o", f"{folder}/lucas", "--force")
        cache = {"NUMBA_CACHE_DIR": f"{folder}/cache"}
        row("`gensim --help`", f"{min(command('--help')[0] for _ in range(5)):.2f}")
        row("`gensim build lucas`, first run", f"{command(*build, **cache)[0]:.1f}")
        row("`gensim build lucas`", f"{min(command(*build, **cache)[0] for _ in range(3)):.1f}")


def auc():
    rng = np.random.default_rng(0)
    truth = np.where(rng.random(20_000) < 0.09, 1, -1)
    columns = truth + rng.normal(size=(11, 20_000))
    ours, theirs = best_times(
        lambda: [tscore("binary", truth, column) for column in columns],
        lambda: [roc_auc_score(truth, column) for column in columns],
    )
    header("11 AUCs of 20,000 rows", "Ours, ms", "scikit-learn, ms", "Ratio")
    row("", f"{ours * 1e3:.1f}", f"{theirs * 1e3:.1f}", f"{theirs / ours:.1f}")


if __name__ == "__main__":
    commands()
    reged()
    auc()
