"""Vectorised NumPy samplers: the baseline, which beats every library."""

import networkx as nx
import numpy as np
import pandas as pd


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


def numpy_lagged_sampler(matrices):
    """Return a sampler of a vector autoregression, given a matrix for each lag from 1."""
    lags, width = len(matrices), len(matrices[0])
    weights = np.hstack(matrices[::-1])

    def sample(n):
        cells = np.random.default_rng(0).standard_normal((n + lags, width))
        for step in range(lags, n + lags):
            cells[step] += weights @ cells[step - lags : step].ravel()
        return pd.DataFrame(cells[lags:], copy=False)

    return sample
