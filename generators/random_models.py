"""Random models that do not give their causal order away."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from causal_gensim.generators.graphs import causal_order, parents_from
from causal_gensim.generators.layout import Column
from causal_gensim.generators.mechanisms.base import Mechanism, variable_name
from causal_gensim.generators.mechanisms.continuous import Linear, Neural
from causal_gensim.generators.mechanisms.discrete import Logistic, Softmax
from causal_gensim.generators.model import MAX_VARIABLES, Model
from causal_gensim.generators.pilot_samples import PilotSample
from causal_gensim.generators.random_graphs import GRAPHS
from causal_gensim.noise.distributions import FAMILIES, Normal
from causal_gensim.noise.errors import ModelError, match
from causal_gensim.noise.records import Floats, whole
from causal_gensim.noise.streams import Stream

MAX_EDGES = 5_000_000
HIDDEN_UNITS = 10
_LARGEST_SD = 1e12  # Beyond this, rounding swallows noise of size 1.
_DISCRETE_EFFECT = (0.25, 0.45)
"""A discrete parent's weight, over that of the noise and the continuous parents together.

Its effects then follow it no closer than its causes do. With the usual weights they would show by
their correlation with it, and by the humps of their marginals.
"""


def random_model(
    n_variables: int | None = None,
    *,
    n_edges: int | None = None,
    graph: Any = "erdos-renyi",
    mechanism: str = "linear",
    weights: str = "iscm",
    noise: str = "normal",
    target: str | None = None,
    target_states: int = 2,
    seed: int | None = None,
) -> Model:
    """Return a random model whose names and order say nothing of its graph.

    Parameters
    ----------
    n_variables, n_edges
        Exact counts, by default two edges for each variable. Leave both out with your own graph.
    graph
        ``"erdos-renyi"``, ``"scale-free"``, a `networkx.DiGraph`, or (cause, effect) pairs.
    mechanism
        ``"linear"``; ``"nonlinear"``, networks of ten tanh units; or ``"mixed"``, in which a third
        of the variables are discrete and the rest linear or nonlinear.
    weights
        ``"iscm"`` standardises each variable before its children use it (Ormaniec and others,
        2025). ``"uumc"`` draws standardised linear weights directly (Herman and others, 2025).
        ``"classic"`` does not standardise, so that variance grows along the causal order.
    noise
        normal, uniform, laplace, gumbel, exponential or student_t.
    target
        A variable of your graph, or a name to give a variable with causes and effects.
    target_states
        The target's number of states, or 0 to leave it continuous.

    Examples
    --------
    >>> random_model(20, n_edges=40, seed=0)
    <Model: 20 variables, 40 edges>
    """
    stream = Stream.of(seed, "random model")
    rng = stream.generator("design")
    mechanism = match("mechanism", mechanism, ("linear", "nonlinear", "mixed"))
    weights = match("weights", weights, ("iscm", "uumc", "classic"))
    noise = match("noise", noise, FAMILIES)
    if weights == "uumc" and mechanism != "linear":
        raise ModelError("uumc weights are defined for linear models only. Use iscm.")
    if whole("target_states", target_states, 0, 100) == 1:
        raise ModelError("target_states is 1; use 2 or more, or 0 for a continuous target.")
    target = None if target is None else variable_name(target)
    if isinstance(graph, str):
        parents, shown = _random_graph(graph, n_variables, n_edges, target, rng)
    elif n_variables is not None or n_edges is not None:
        raise ModelError("your graph fixes the variables and edges. Leave their counts out.")
    else:
        # A set's order changes from run to run, and the weights are drawn in the edges' order.
        given = parents_from(
            sorted(graph, key=str) if isinstance(graph, set | frozenset) else graph
        )
        if not given:
            raise ModelError("your graph is empty. Give it a variable or an edge.")
        parents, shown = {name: given[name] for name in causal_order(given)}, stream.shuffled(given)
        if target:
            target = match("target", target, parents)

    sizes = dict.fromkeys(parents, 0)
    if mechanism == "mixed":
        sizes |= {name: int(rng.integers(2, 5)) for name in _some(shown, 1 / 3, rng)}
    if target is not None:
        sizes[target] = target_states
    share = {"linear": 0, "mixed": 0.5, "nonlinear": 1}[mechanism]
    nonlinear = set(
        _some([name for name in shown if parents[name] and not sizes[name]], share, rng)
    )
    if nonlinear or any(sizes.values()):
        rows = max(1024, min(16_384, 2**26 // len(parents)))
        designer: _LinearDesigner | _PilotDesigner = _PilotDesigner(
            PilotSample(rows, stream), rng, weights, noise, nonlinear
        )
    else:
        designer = _LinearDesigner(rng, weights, noise)
    made = {name: designer.design(name, causes, sizes[name]) for name, causes in parents.items()}
    return Model({name: made[name] for name in shown})


def _some(names: Sequence[str], share: float, rng: np.random.Generator) -> list[str]:
    count = math.ceil(share * len(names))
    return [names[k] for k in rng.permutation(len(names))[:count]] if count else []


def _random_graph(
    kind: str, nodes: Any, edges: int | None, target: str | None, rng: np.random.Generator
) -> tuple[dict[str, list[str]], list[str]]:
    """Return each variable's parents, in causal order, and the order in which to show them."""
    draw = GRAPHS[match("graph", kind.replace("_", "-"), GRAPHS)]
    nodes = whole("n_variables", nodes, 1, MAX_VARIABLES)
    most = nodes * (nodes - 1) // 2
    edges = whole("n_edges", min(2 * nodes, most) if edges is None else edges, 0, MAX_EDGES)
    if edges > most:
        raise ModelError(
            f"n_edges is {edges:,}, but {nodes:,} variables allow at most {most:,} without a cycle."
        )
    graph = draw(nodes, edges, rng)
    shown = [f"X{number}" for number in range(1, nodes + 1)]
    places = rng.permutation(nodes).tolist()
    if target is not None:
        chosen = _choose_target(graph, rng)
        place = shown.index(target) if target in shown else nodes - 1
        places[places.index(place)], places[chosen], shown[place] = places[chosen], place, target
    names = [shown[place] for place in places]
    return {names[k]: [names[p] for p in causes] for k, causes in enumerate(graph)}, shown


def _choose_target(graph: Sequence[Sequence[int]], rng: np.random.Generator) -> int:
    """Return a variable whose causes are wired like its effects, so that degrees hide the roles."""
    effects: list[list[int]] = [[] for _ in graph]
    for k, causes in enumerate(graph):
        for cause in causes:
            effects[cause].append(k)
    degrees = np.array([list(map(len, graph)), list(map(len, effects))]).T

    def merit(k: int) -> tuple[int, float]:
        causes, own = list(graph[k]), effects[k]
        if not (causes and own):
            return min(len(causes), 1), 0.0
        # The edges to and from the target itself are left out of the degrees.
        unlike = (degrees[causes].mean(axis=0) - (0, 1)) - (degrees[own].mean(axis=0) - (1, 0))
        # Up to two causes and two effects make a task; more would always choose a hub.
        return 1 + min(len(causes), 2) * min(len(own), 2), -round(float(abs(unlike).sum()), 9)

    merits = list(map(merit, range(len(graph))))
    best = max(merits)
    return int(rng.choice([k for k, own in enumerate(merits) if own == best]))


def _raw_weights(count: int, scheme: str, rng: np.random.Generator) -> tuple[Floats, float]:
    """Return weights and the noise's standard deviation, before any standardisation."""
    if scheme != "uumc" or not count:
        draws = rng.uniform(-1.5, 1.5, count)
        return draws + np.copysign(0.5, draws), 1.0
    direction, radius = rng.standard_normal(count), rng.random() ** (1 / count)
    return direction * (radius / math.hypot(*direction)), math.sqrt(1 - radius**2)


def _divisor(name: str, sd: float, scheme: str) -> float:
    if scheme != "classic":
        return sd
    if not sd < _LARGEST_SD:
        raise ModelError(
            f"with classic weights the values of {name} overflow: they pass {_LARGEST_SD:g}, where "
            "rounding swallows the noise. Use fewer edges, or iscm weights."
        )
    return 1.0


class _LinearDesigner:
    """Linear models, whose variances follow from each variable's loadings on the noise terms."""

    def __init__(self, rng: np.random.Generator, scheme: str, noise: str) -> None:
        self.rng, self.scheme, self.noise = rng, scheme, noise
        self.loadings: dict[str, tuple[Column, Floats]] = {}

    def design(self, name: str, parents: Sequence[str], size: int) -> Mechanism:
        raw, sd = _raw_weights(len(parents), self.scheme, self.rng)
        known = [self.loadings[parent] for parent in parents]
        sources = np.concatenate([*(s for s, _ in known), [len(self.loadings)]])
        loads = np.concatenate([*(w * k[1] for w, k in zip(raw, known, strict=True)), [sd]])
        if len(parents) > 1:
            sources, places = np.unique(sources, return_inverse=True)
            loads = np.bincount(places, loads)
        divisor = _divisor(name, math.sqrt((loads * loads).sum()), self.scheme)
        kept = abs(loads) > 1e-9 * divisor  # Remote ancestors would make a long chain quadratic.
        self.loadings[name] = sources[kept], loads[kept] / divisor
        weights = dict(zip(parents, (raw / divisor).tolist(), strict=True))
        return Linear(weights, noise=FAMILIES[self.noise](sd / divisor))


@dataclass
class _PilotDesigner:
    """Other models, whose means and variances are measured on a sample as it grows."""

    pilot: PilotSample
    rng: np.random.Generator
    scheme: str
    noise: str
    nonlinear: set[str]

    def design(self, name: str, parents: Sequence[str], size: int) -> Mechanism:
        made = self._discrete(name, parents, size) if size else self._continuous(name, parents)
        self.pilot.add(name, made)
        return made

    def _continuous(self, name: str, parents: Sequence[str]) -> Mechanism:
        raw, sd = _raw_weights(len(parents), self.scheme, self.rng)
        discrete = np.array([self.pilot.states[own] is not None for own in parents], bool)
        if self.scheme != "classic":
            rest = math.hypot(*raw[~discrete], sd)
            shares = self.rng.uniform(*_DISCRETE_EFFECT, discrete.sum())
            raw[discrete] = np.copysign(shares * rest, raw[discrete])
        if name in self.nonlinear:
            slopes = [_raw_weights(HIDDEN_UNITS, "iscm", self.rng)[0] for _ in parents]
            inner = self._terms(parents, np.array(slopes) * (1.5 / math.sqrt(len(parents))))
            biases = self.rng.normal(0, 1.5, HIDDEN_UNITS)
            outputs = _raw_weights(HIDDEN_UNITS, "iscm", self.rng)[0]

            def build(gain: float, base: Linear) -> Mechanism:
                return Neural(inner, biases=biases, outputs=gain * outputs, base=base)

        else:

            def build(gain: float, base: Linear) -> Mechanism:
                weights = self._terms(parents, gain * raw)
                return Linear(weights, intercept=base.intercept, noise=base.noise)

        signal = self.pilot.run(name, build(1, Linear(noise=Normal(sd=0))))
        # A network's signal is as strong as a linear one would be with independent parents.
        gain = math.hypot(*raw) / (signal.std() or 1) if name in self.nonlinear else 1
        divisor = _divisor(name, math.hypot(gain * signal.std(), sd), self.scheme)
        offset = 0 if self.scheme == "classic" else -gain * signal.mean() / divisor
        noise = FAMILIES[self.noise](sd / divisor)
        return build(gain / divisor, Linear(intercept=offset, noise=noise))

    def _discrete(self, name: str, parents: Sequence[str], size: int) -> Mechanism:
        # Each parent ranks the states its own way, so that none of them cancels out.
        spread = [self.rng.permutation(np.linspace(-1, 1, size)) for _ in parents]
        slopes = np.reshape(spread, (-1, size)) * self.rng.uniform(0.6, 1.2, (len(parents), 1))
        terms = self._terms(parents, slopes, standardise=True)
        offsets = self.rng.uniform(-0.3, 0.3, size)
        for parent, term in terms.items():
            if not isinstance(term, Mapping):
                offsets -= term * self.pilot.columns[parent].mean()
        if size > 2:
            return Softmax(terms, states=tuple(range(size)), intercepts=offsets)
        odds = {
            parent: {s: w[1] - w[0] for s, w in term.items()}
            if isinstance(term, Mapping)
            else term[1] - term[0]
            for parent, term in terms.items()
        }
        return Logistic(odds, intercept=offsets[1] - offsets[0])

    def _terms(
        self, parents: Sequence[str], slopes: Iterable[Any], *, standardise: bool = False
    ) -> dict[str, Any]:
        """Give a discrete parent the effect of a standardised number for each of its states."""
        terms = {}
        for parent, slope in zip(parents, slopes, strict=True):
            column, states = self.pilot.columns[parent], self.pilot.states[parent]
            if states is None:
                terms[parent] = slope / column.std() if standardise else slope
            else:
                levels = (np.arange(len(states)) - column.mean()) / (column.std() or 1)
                terms[parent] = {s: slope * level for s, level in zip(states, levels, strict=True)}
        return terms
