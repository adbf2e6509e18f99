"""The mechanisms of confounder and effect probes, and of the flipped label."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from causal_gensim.generators.mechanisms.base import Mechanism
from causal_gensim.generators.mechanisms.continuous import Linear, Neural, PostNonlinear
from causal_gensim.generators.mechanisms.table import Table
from causal_gensim.generators.pilot_samples import PilotSample
from causal_gensim.noise.curves import Curve
from causal_gensim.noise.distributions import Normal
from causal_gensim.noise.measurement import moments
from causal_gensim.probes.structure import ProbeOptions


def flipped_label(target: str, pilot: PilotSample, flips: float) -> Mechanism:
    """Return the target with a share of labels changed.

    A continuous target gets the noise that leaves the same correlation, and is squashed into ±1.
    """
    if states := pilot.states[target]:
        table = np.where(np.eye(len(states)), 1 - flips, flips / max(len(states) - 1, 1))
        return Table(states=tuple(range(len(states))), parents=(target,), probabilities=table)
    (mean, sd), kept = moments(pilot.columns[target]), 1 - 2 * flips
    weight, noise = kept / (sd or 1), Normal(sd=np.sqrt(1 - kept**2))
    return PostNonlinear(Linear({target: weight}, intercept=-weight * mean, noise=noise), "tanh")


def probe_function(
    name: str,
    parents: Sequence[str],
    label: str,
    pilot: PilotSample,
    options: ProbeOptions,
    rng: np.random.Generator,
) -> Mechanism:
    """Return a random network of `parents`, each over its maximum, plus noise.

    It has a tanh unit for each parent but the label, and its output also sees the parents directly.
    """
    units = len(set(parents) - {label}) if options.nonlinearity else 0
    inner = (
        rng.standard_normal((len(parents) + 1, units)) * options.nonlinearity / max(len(parents), 1)
    )
    outer = rng.standard_normal(len(parents) + units) / max(len(parents) + units, 1)
    direct: dict[str, Any] = {}
    hidden: dict[str, Any] = {}
    inputs = {}
    for parent, weight, weights in zip(parents, outer, inner, strict=False):
        if states := pilot.states[parent]:
            levels = np.linspace(0, 1, len(states))
            if parent == label:
                levels = rng.permutation(2 * levels - 1)
            direct[parent] = dict(zip(states, weight * levels, strict=True))
            hidden[parent] = dict(zip(states, np.outer(levels, weights).tolist(), strict=True))
            continue
        column = pilot.columns[parent]
        top = float(np.fmax.reduce(abs(column), initial=0)) or 1.0
        direct[parent], hidden[parent] = weight / top, (weights / top).tolist()
        if parent in pilot.incomplete:  # Through a curve, a missing value counts as 0.
            inputs[parent] = Curve([-10 * top, 10 * top], [-10 * top, 10 * top])

    def network(sd: float) -> Mechanism:
        base = Linear(direct, noise=Normal(sd=sd), inputs=inputs)
        if not units:
            return base
        return Neural(hidden, biases=inner[-1], outputs=outer[-units:], base=base, inputs=inputs)

    spread = float(np.ptp(pilot.run(name, network(0))))
    # A trace of noise even so, since mapping onto the donor's marginal cannot split ties.
    return network(max(options.noise, 1e-6) * (spread or 1))
