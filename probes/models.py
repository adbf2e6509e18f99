"""Probes as more variables of a model, and their adversarial manipulation.

Each block is a copy of the model. Effects are drawn from it given the target, so that they bear
on the target exactly as the model's own variables do.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, final

import numpy as np

from causal_gensim.generators.conditioned import AtRow, MatchingRow
from causal_gensim.generators.graphs import closure, parents_of
from causal_gensim.generators.layout import Batch, Column
from causal_gensim.generators.marginals import pilot_columns
from causal_gensim.generators.mechanisms.base import Mechanism
from causal_gensim.generators.mechanisms.continuous import Linear
from causal_gensim.generators.mechanisms.discrete import Binned
from causal_gensim.generators.mechanisms.renamed import Renamed
from causal_gensim.generators.mechanisms.table import Table
from causal_gensim.generators.model import Model
from causal_gensim.generators.pilot_samples import PilotSample
from causal_gensim.generators.samplers import sampler_of
from causal_gensim.noise.distributions import Normal
from causal_gensim.noise.errors import ModelError
from causal_gensim.noise.streams import PILOT, Draws, Stream
from causal_gensim.probes.structure import Block, ProbeOptions, plan_probes, strata

_ATTEMPT_STRIDE = 2**44  # Past any release's rows.
_MAX_ATTEMPTS = 2**17
_CLASSES, _LEVELS, _STEPS = 16, 6, 64
"""Quantile groups of a continuous target, of a score as blocks are matched, and of it in detail."""


def probe_model(
    model: Model, target: str, options: ProbeOptions, stream: Stream
) -> tuple[Model, dict[str, str]]:
    """Return the model with probes among its variables, in random order, and each probe's kind."""
    natural, rng = model.natural, stream.generator("design")
    rows = max(2048, min(2**16, 2**23 // len(natural.mechanisms)))
    pilot = PilotSample(rows, stream.child("trial"))  # Seeds depend on the stream's name.
    batch = sampler_of(natural, PILOT).rows(0, pilot.rows)
    for name in natural.variables:
        pilot.give(name, batch.column(name), natural.mechanisms[name].states)
    features = {name: pilot.columns[name] for name in natural.variables if name != target}
    classes = strata(pilot.columns[target], discrete=bool(pilot.states[target]), count=10)
    states = {name: mechanism.states for name, mechanism in natural.mechanisms.items()}
    blocks, label = plan_probes(features, states, classes, options, rng)

    added: dict[str, Mechanism] = {}
    effects = [block for block in blocks if block.kind == "effect"]
    if effects:
        ranking = _ranking(target, effects[0].score, label, pilot)
        kind = f"{label}_class"
        added = {kind: ranking[kind], label: _flipped(kind, options.flips, pilot)}
    parents = {name for block in effects if block.cause for name in block.cause.parents}
    for number, block in enumerate(blocks):
        stem, inner, given = f"{label}_{number}", {}, {}
        if block.kind == "random":
            order = rng.permutation(rows)
            for name in parents.intersection(block.donors):
                donor = block.donors[name]
                pilot.give(name, pilot.columns[donor][order], states[donor])
        else:
            added[f"{stem}_level"] = _wanted_level(block, pilot)
            given[f"{label}_level"] = f"{stem}_level"
            if block.kind == "effect":
                inner, given[f"{label}_class"] = ranking, label
            else:
                inner = {f"{label}_level": _quantiles(block.score, _LEVELS, pilot)}
        added |= _copy(natural, block.donors, stem, inner, given, int(rng.integers(2**62)))
    kinds = {name: block.kind for block in blocks for name in block.donors}
    mechanisms = {**natural.mechanisms, **added}
    probed = Model(
        {name: mechanisms[name] for name in stream.shuffled(mechanisms)},
        hidden=natural.hidden | (added.keys() - kinds.keys()),
        selection=natural.selection,
    )
    return probed.do(model._replacements()), kinds


def _quantiles(score: Any, count: int, pilot: PilotSample) -> Mechanism:
    cuts = np.sort(pilot.run("", score))[np.arange(1, count) * pilot.rows // count]
    return Binned(score, cuts=cuts, states=tuple(range(count)))


def _ranking(target: str, score: Any, stem: str, pilot: PilotSample) -> dict[str, Mechanism]:
    """Return the variables that give a row's class, and the level of its score in that class."""
    kind, step, level = (f"{stem}_{part}" for part in ("class", "step", "level"))
    if states := pilot.states[target]:
        numbers = {target: dict(zip(states, range(len(states)), strict=True))}
        cuts, exact = np.arange(1, len(states)) - 0.5, Linear(numbers, noise=Normal(sd=0))
        classes: Mechanism = Binned(exact, cuts=cuts, states=tuple(range(len(states))))
    else:
        classes = _quantiles(Linear({target: 1.0}, noise=Normal(sd=0)), _CLASSES, pilot)
    made = {kind: classes, step: _quantiles(score, _STEPS, pilot)}
    counts = np.full((len(classes.states or ()), _STEPS), 1e-3)
    np.add.at(counts, tuple(pilot.add(name, mechanism) for name, mechanism in made.items()), 1)
    # A step that straddles two levels is shared between them, so that all are equally likely.
    widths = _LEVELS * counts / counts.sum(axis=1, keepdims=True)
    starts = np.cumsum(widths, axis=1) - widths
    below = ((np.arange(_LEVELS + 1) - starts[..., np.newaxis]) / widths[..., np.newaxis]).clip(
        0, 1
    )
    made[level] = Table(
        states=tuple(range(_LEVELS)), parents=(kind, step), probabilities=np.diff(below)
    )
    return made


def _flipped(kind: str, flips: float, pilot: PilotSample) -> Mechanism:
    states, seen = pilot.states[kind] or (), np.unique(pilot.columns[kind])
    table = np.eye(len(states))
    if len(seen) > 1:
        table[np.ix_(seen, seen)] = flips / (len(seen) - 1)
        table[seen, seen] = 1 - flips
    return Table(states=states, parents=(kind,), probabilities=table)


def _wanted_level(block: Block, pilot: PilotSample) -> Mechanism:
    cause: Any = block.cause
    sd = pilot.run("", cause).std() * math.sqrt(block.link**-2 - 1) if block.link else 1.0
    return _quantiles(replace(cause, noise=Normal(sd=sd + 1e-3)), _LEVELS, pilot)


def _copy(
    model: Model,
    donors: Mapping[str, str],
    stem: str,
    inner: Mapping[str, Mechanism],
    given: Mapping[str, str],
    seed: int,
) -> dict[str, Mechanism]:
    """Copy the donors and their ancestors, given some of the `inner` variables that they cause."""
    graph, row = parents_of(model), f"{stem}_row"
    read = {parent for mechanism in inner.values() for parent in mechanism.parents} - inner.keys()
    matched = closure(graph, read.union(model.selection))
    family = closure(graph, donors.values())
    shown = {donor: name for name, donor in donors.items()}
    names = {v: shown.get(v, f"{stem}_of_{v}") for v in model._order if v in family}
    copies: dict[str, Mechanism] = {}
    if matched or given:
        needed = {v: model.mechanisms[v] for v in model._order if v in matched}
        copies[row] = MatchingRow({**needed, **inner}, seed, given, dict(model.selection))
    for original, name in names.items():
        copy = Renamed(model.mechanisms[original], {p: names[p] for p in graph[original]})
        copies[name] = AtRow(copy, row, seed, original) if original in matched else copy
    return copies


@final
class Adversary:
    """Gives each row the probes of a hidden second draw, by chance one of another class.

    A continuous target's two classes lie either side of its median.
    """

    def __init__(
        self, model: Model, target: str, probes: Sequence[str], strength: float, stream: Stream
    ) -> None:
        self._target, self._probes, self._strength = target, probes, strength
        self._donors = sampler_of(model, stream, only=[target, *probes])
        self._labels = sampler_of(model, stream, only=[target])
        self._key, self._median = stream.child("against").key(""), None
        if model.mechanisms[target].states is None:
            values = np.sort(next(pilot_columns(model, [target]))[1])
            self._median = max(values[len(values) // 2], np.nextafter(values[0], np.inf))

    def swap(self, batch: Batch, start: int) -> None:
        """Replace the probes in a batch whose first row is `start`."""
        rows, own = np.arange(start, start + batch.size), self._classes(batch)
        waiting = np.flatnonzero(
            Draws(self._key, start, batch.size).words() < self._strength * 2**32
        )
        for _ in range(_MAX_ATTEMPTS):
            drawn = self._classes(self._labels.at(rows[waiting]))
            waiting = waiting[drawn == own[waiting]]
            if not len(waiting):
                donors = self._donors.at(rows)
                for name in self._probes:
                    batch.column(name)[:] = donors.column(name)
                return
            rows[waiting] += _ATTEMPT_STRIDE
        raise ModelError(f"{self._target} has almost no second class for an adversary to draw on.")

    def _classes(self, batch: Batch) -> Column:
        column = batch.column(self._target)
        return column if self._median is None else column >= self._median
