"""Probes as more variables of a model, and their adversarial manipulation."""

from collections.abc import Mapping, Sequence
from typing import final

import numpy as np

from causal_gensim.generators.fitting.variables import Variable
from causal_gensim.generators.graphs import closure, parents_of
from causal_gensim.generators.layout import Batch, Column
from causal_gensim.generators.marginals import pilot_columns
from causal_gensim.generators.mechanisms.base import Mechanism
from causal_gensim.generators.mechanisms.clamps import Constant
from causal_gensim.generators.mechanisms.continuous import PostNonlinear
from causal_gensim.generators.mechanisms.discrete import Binned
from causal_gensim.generators.mechanisms.recorded import Recorded
from causal_gensim.generators.mechanisms.renamed import Renamed
from causal_gensim.generators.mechanisms.table import Table
from causal_gensim.generators.model import Model
from causal_gensim.generators.pilot_samples import PilotSample
from causal_gensim.generators.samplers import sampler_of
from causal_gensim.noise.errors import ModelError
from causal_gensim.noise.streams import PILOT, Draws, Stream
from causal_gensim.probes.functions import flipped_label, probe_function
from causal_gensim.probes.structure import Probe, ProbeOptions, plan_probes, strata

_ATTEMPT_STRIDE = 2**44  # Past any release's rows.
_MAX_ATTEMPTS = 2**17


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
    probes, label = plan_probes(features, classes, natural.mechanisms, options, rng)

    added = _copies(natural, probes, label) | {label: flipped_label(target, pilot, options.flips)}
    for name, mechanism in added.items():
        pilot.add(name, mechanism)
    for name, probe in probes.items():
        if probe.kind != "random":
            function = probe_function(name, probe.parents, label, pilot, options, rng)
            donor = Variable(probe.donor, features[probe.donor], pilot.states[probe.donor])
            added[name] = _with_donor_marginal(function, np.sort(pilot.run(name, function)), donor)
            pilot.add(name, added[name])
    mechanisms = {**natural.mechanisms, **added}
    probed = Model(
        {name: mechanisms[name] for name in stream.shuffled(mechanisms)},
        hidden=natural.hidden | (added.keys() - probes.keys()),
        selection=natural.selection,
    )
    return probed.do(model._replacements()), {name: probe.kind for name, probe in probes.items()}


def _copies(model: Model, probes: Mapping[str, Probe], stem: str) -> dict[str, Mechanism]:
    """Give each block of random probes its own hidden copy of its donors' ancestors."""
    blocks: dict[int, dict[str, str]] = {}
    for name, probe in probes.items():
        if probe.kind == "random":
            blocks.setdefault(probe.block, {})[probe.donor] = name
    copies: dict[str, Mechanism] = {}
    for block, shown in blocks.items():
        family = closure(parents_of(model), shown)
        names = {v: shown.get(v, f"{stem}_{block}_{v}") for v in model._order if v in family}
        for original, name in names.items():
            parents = {parent: names[parent] for parent in parents_of(model)[original]}
            copies[name] = Renamed(model.mechanisms[original], parents)
    return copies


def _with_donor_marginal(function: Mechanism, latents: Column, donor: Variable) -> Mechanism:
    """Map a function, whose sorted values are `latents`, onto the donor's marginal."""
    if np.count_nonzero(donor.counts) < 2 and donor.complete:
        value = donor.states[donor.values[0]] if donor.states else float(donor.distinct[0])
        return Constant(value, donor.states)
    if donor.states:
        cuts = np.append(latents, 1e300)[np.cumsum(donor.counts)[:-1]]
        return Binned(
            function, cuts=np.where(cuts == latents[0], -1e300, cuts), states=donor.states
        )
    shaped = PostNonlinear(function, donor.quantile_map(latents))
    share = float(donor.known.mean())
    missing = None if donor.complete else Table(states=(0, 1), probabilities=(share, 1 - share))
    plain = donor.complete and donor.decimals is None
    return shaped if plain else Recorded(shaped, decimals=donor.decimals, missing=missing)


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
