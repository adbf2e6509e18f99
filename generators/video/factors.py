"""The lagged model that moves a scene: named factors with inertia, and delayed edges among them."""

from causal_gensim.generators.lagged.designs import standardised
from causal_gensim.generators.lagged.links import Link
from causal_gensim.generators.lagged.model import LaggedModel
from causal_gensim.noise.streams import Stream

FACTORS = ("x", "y", "roll", "scale", "mouth", "eyelids", "light")
HIDDEN = ("attention", "speech")

_INERTIA = (1.18, -0.235)
_CROSS = 0.085
_DRIVEN_NOISE = 0.75


def factor_model(stream: Stream, *, linear: bool = False) -> LaggedModel:
    """Draw a graph in which each factor has two causes, several frames earlier.

    Short delays would hide the graph: a factor's own past would then say all that its causes do.
    The one loop closes through a bounded link, so no clamp can make the system unstable. A
    `linear` model has no loop.
    """
    rng = stream.generator("factors")
    order = [*HIDDEN, *(FACTORS[k] for k in rng.permutation(len(FACTORS)))]
    links = {
        name: [Link(name, lag, weight, False) for lag, weight in enumerate(_INERTIA, 1)]
        for name in (*FACTORS, *HIDDEN)
    }
    gain = dict.fromkeys(HIDDEN, 1.0)
    for place, name in enumerate(order[2:], 2):
        for cause in (order[rng.integers(2)], order[rng.integers(2, place)] if place > 2 else None):
            if cause:
                weight = _CROSS * rng.choice([-1, 1]) / gain[cause] / (1 if cause in HIDDEN else 2)
                links[name].append(Link(cause, int(rng.integers(5, 9)), weight, False))
        gain[name] = 1.6
    if not linear:
        links[order[2]].append(Link(order[-1], int(rng.integers(2, 9)), 0.1, True))
    noise_sds = {name: 1.0 if name in HIDDEN else _DRIVEN_NOISE for name in links}
    return standardised(links, noise_sds, "normal", HIDDEN)
