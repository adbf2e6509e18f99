"""Sampling speed beside NumPy and pgmpy, on one thread, each returning a DataFrame.

Networks come from the folder `networks/` under GENSIM_DATA: the bnlearn repository's files.
"""

import itertools
import sys
import tempfile
import warnings

import networkx as nx
import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits
from timing import DATA, best_times, command, header, row

import causal_gensim as cg


def numpy_table_sampler(network):
    """Return a vectorised ancestral sampler of a pgmpy network, with all set-up done beforehand."""
    steps = []
    for name in nx.topological_sort(network):
        cpd = network.get_cpds(name)
        bounds = np.cumsum(cpd.get_values(), axis=0)[:-1]
        parents = list(zip(cpd.variables[1:], cpd.cardinality[1:].tolist(), strict=True))
        steps.append((name, parents, bounds, pd.CategoricalDtype(cpd.state_names[name])))

    def sample(n):
        rng, codes, columns = np.random.default_rng(0), {}, {}
        for name, parents, bounds, dtype in steps:
            index = np.zeros(n, np.intp) if parents else 0
            for parent, size in parents:
                index *= size
                index += codes[parent]
            uniform, codes[name] = rng.random(n), np.zeros(n, np.int8)
            for bound in bounds:
                codes[name] += uniform >= bound.take(index)
            columns[name] = pd.Categorical.from_codes(codes[name], dtype=dtype, validate=False)
        return pd.DataFrame(columns, copy=False)

    return sample


def compare_tables(label, natural, clamps, rows, pgmpy_rows):
    network, plain = cg.to_pgmpy(natural), numpy_table_sampler(cg.to_pgmpy(natural.do(clamps)))
    ours, numpy = best_times(
        lambda: natural.do(clamps).sample(rows, seed=0, workers=1), lambda: plain(rows)
    )
    (pgmpy,) = best_times(
        lambda: network.simulate(pgmpy_rows, do=clamps, seed=0, show_progress=False), repeats=1
    )
    cells = len(natural.variables) / 1e6
    rates = rows * cells / ours, rows * cells / numpy, pgmpy_rows * cells / pgmpy
    ratios = f"{rates[0] / rates[1]:.1f}", f"{rates[0] / rates[2]:,.0f}"
    row(label, f"{rows:,}", f"{rates[0]:.0f}", f"{rates[1]:.0f}", f"{rates[2]:.2f}", *ratios)


def tables():
    header("Million cells a second", "Rows", "Ours", "NumPy", "pgmpy", "/ NumPy", "/ pgmpy")
    for name, rows, pgmpy_rows in (("alarm", 1_000_000, 50_000), ("munin", 200_000, 1000)):
        if not (path := DATA / "networks" / f"{name}.bif.gz").exists():
            print(f"Skipped {name}: set GENSIM_DATA to a folder with networks/{path.name}.")
            continue
        model = cg.load_model(path)
        # pgmpy draws clamps by rejection. Nearly constant variables are its best case.
        pilot = model.sample(1000, seed=0)
        steadiest = sorted(pilot, key=lambda name: -pilot[name].value_counts().max())[:3]
        clamps = {name: pilot[name].mode()[0] for name in steadiest}
        compare_tables(name, model, {}, rows, pgmpy_rows)
        compare_tables(f"{name}, 3 clamps", model, clamps, rows, pgmpy_rows)


def numpy_continuous_sampler(model):
    """Return a vectorised ancestral sampler of linear or neural mechanisms with normal noise."""
    place = {name: k for k, name in enumerate(model.variables)}
    steps = []
    for name in nx.topological_sort(model.graph):
        made = model.mechanisms[name]
        parents, weights = [place[p] for p in made.weights], np.array(list(made.weights.values()))
        steps.append((place[name], made, getattr(made, "base", made), parents, weights))

    def sample(n):
        rng, cells = np.random.default_rng(0), np.empty((len(place), n))
        for k, made, base, parents, weights in steps:
            x = rng.normal(base.intercept, base.noise.sd, n)
            if made is base:
                for parent, weight in zip(parents, weights, strict=True):
                    x += weight * cells[parent]
            else:
                x += made.outputs @ np.tanh(weights.T @ cells[parents] + made.biases[:, None])
            cells[k] = x
        return pd.DataFrame(cells.T, columns=model.variables, copy=False)

    return sample


def compare_continuous(label, model, rows):
    plain = numpy_continuous_sampler(model)
    with threadpool_limits(1):
        times = best_times(lambda: model.sample(rows, seed=0, workers=1), lambda: plain(rows))
    rates = [rows * len(model.variables) / 1e6 / time for time in times]
    row(label, f"{rows:,}", f"{rates[0]:.0f}", f"{rates[1]:.0f}", f"{rates[0] / rates[1]:.1f}")


def continuous():
    header("Million cells a second", "Rows", "Ours", "NumPy", "/ NumPy")
    compare_continuous("linear, 1,000 variables", cg.random_model(1000, seed=0), 20_000)
    networks = cg.random_model(100, mechanism="nonlinear", seed=0)
    compare_continuous("10 hidden units, 100 variables", networks, 100_000)
    seeds = itertools.count()
    (fresh,) = best_times(
        lambda: cg.random_model(20, seed=next(seeds)).sample(1000, seed=0, workers=1), repeats=50
    )
    print(f"\nA new linear model of 20 variables, and 1,000 rows of it: {fresh * 1e3:.1f} ms")


def reged():
    with tempfile.TemporaryDirectory() as folder:
        build = ("build", "reged", "-o", f"{folder}/reged", "--force", "--workers", 1)
        seconds, peak = min(command(*build) for _ in range(3))
        plain = numpy_continuous_sampler(cg.random_model(1000, n_edges=850, seed=0))

        def by_hand():
            for k, rows in enumerate((500, 20_000, 20_000, 20_000)):
                cells = (plain(rows).to_numpy() * 150 + 340).clip(0, 999).astype(int)
                np.savetxt(f"{folder}/{k}.data", cells, fmt="%d")

        (numpy,) = best_times(by_hand, repeats=1)
    header("60 million cells as text, one thread", "Seconds", "Peak MB", "Share of NumPy's time")
    row("`gensim build reged`", f"{seconds:.1f}", f"{peak:.0f}", f"{seconds / numpy:.2f}")
    row("NumPy sampling and `savetxt`", f"{numpy:.1f}", "", "1")


def commands():
    header("Command", "Seconds")
    with tempfile.TemporaryDirectory() as folder:
        build = ("build", "lucas", "-o", f"{folder}/lucas", "--force")
        cache = {"NUMBA_CACHE_DIR": f"{folder}/cache"}
        row("`gensim --help`", f"{min(command('--help')[0] for _ in range(5)):.2f}")
        row("`gensim build lucas`, first run", f"{command(*build, **cache)[0]:.1f}")
        row("`gensim build lucas`", f"{min(command(*build, **cache)[0] for _ in range(3)):.1f}")


if __name__ == "__main__":
    warnings.simplefilter("ignore", FutureWarning)
    parts = {"tables": tables, "continuous": continuous, "reged": reged, "commands": commands}
    for part in sys.argv[1:] or parts:
        parts[part]()
