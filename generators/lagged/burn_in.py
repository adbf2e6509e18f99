"""How many steps a lagged model needs to forget its start, measured on pilot runs.

A pilot runs for n steps. A second run then starts afresh, and both get the same noise for n steps
more. If they have not met by then, n is doubled. The difference holds all that the start leaves
behind, in means and variances alike.

A stored model's rows under a new clamp depend on the answer. So this uses only arithmetic in a
fixed order, and its constants never change.
"""

import dataclasses
import logging
from typing import TYPE_CHECKING

import numpy as np

from causal_gensim.generators.engine import spans
from causal_gensim.generators.lagged.links import Lagged
from causal_gensim.generators.lagged.runs import ORIGIN, LinkArrays, held_at, simulate
from causal_gensim.generators.lagged.stability import loop_numbers
from causal_gensim.noise.errors import ModelError, listing
from causal_gensim.noise.records import Floats
from causal_gensim.noise.streams import PILOT, Draws

if TYPE_CHECKING:
    from causal_gensim.generators.lagged.model import LaggedModel

log = logging.getLogger(__name__)

SHORTEST, LONGEST = 2**8, 2**26
_OF_RANGE, _OF_SIZE = 1e-9, 1e-14
"""Runs have met if they differ by less than this share of a variable's range, or of its size."""

_MARGIN = 4
"""With feedback through tanh the time to meet is random, and the burn-in is so many times it."""

_BATCH_CELLS = 2**21
_EARLY = -ORIGIN // 2
"""A step of the burn-in, at which just the clamps without a start hold."""


def needed_burn_in(model: "LaggedModel") -> int:
    """Return a power of two of steps after which the model, with its clamps, has settled."""
    # Without feedback through tanh, a stable system is sure to forget, however long that takes.
    opened = _without_bounded_feedback(model)
    steps, unsettled = _meeting_time(model, LinkArrays(opened, model._order), SHORTEST, LONGEST, 1)
    if unsettled:
        raise ModelError(
            f"{listing(unsettled)} would not settle within {LONGEST:,} steps. Weaken the feedback, "
            "or choose the steps yourself with burn_in."
        )
    if opened == dict(model.mechanisms):
        return steps
    # With it there may be several stable states, between which noise moves seldom or never.
    scale = 2 ** (len(opened) - 1).bit_length()
    most = min(max(_MARGIN * steps, min(2**18, 2**22 // scale)), LONGEST // _MARGIN)
    runs = min(max(2**11 // scale, 4), 32)
    met, unsettled = _meeting_time(model, model._link_arrays, min(steps, most), most, runs)
    if unsettled:
        log.warning(
            "Feedback through tanh keeps %s from forgetting the start within %s steps. Each run "
            "begins at zero, and may stay in one of several states. Set burn_in to choose the "
            "steps yourself.",
            listing(unsettled),
            f"{met:,}",
        )
    return _MARGIN * met


def _without_bounded_feedback(model: "LaggedModel") -> dict[str, Lagged]:
    loop = loop_numbers(model.mechanisms, held_at(model.windows, _EARLY), bounded=True)
    opened = dict(model.mechanisms)
    for name, made in model.mechanisms.items():
        kept = {cause: lags for cause, lags in made.bounded.items() if loop[cause] != loop[name]}
        if len(kept) < len(made.bounded):
            opened[name] = dataclasses.replace(made, bounded=kept)
    return opened


def _meeting_time(
    model: "LaggedModel", links: LinkArrays, steps: int, most: int, runs: int
) -> tuple[int, list[str]]:
    """Double `steps` until the runs meet or it is `most`. Return it, and the variables yet apart.

    The difference between the runs travels along `links`.
    """
    names, past = list(model.mechanisms), model.max_lag
    held = [model._layout.slot[name] for name in held_at(model.windows, _EARLY)]
    batch = max(_BATCH_CELLS // (len(names) * runs), past, 64)
    history, size = np.zeros((len(names), runs, past)), np.zeros(len(names))

    def pilot(history: Floats, first: int, count: int) -> Floats:
        return simulate(model, history, _EARLY, count, PILOT.child("burn-in", str(first)), runs)

    for first, count in spans(steps, batch):
        values = pilot(history, first, count)
        history, size = values[:, :, count:], np.maximum(size, abs(values).max(axis=(1, 2)))
    while True:
        error = _starts(size, runs) - history
        low, high = np.full(len(names), np.inf), np.full(len(names), -np.inf)
        for first, count in spans(steps, batch):
            values = pilot(history, steps + first, count)
            errors = np.zeros_like(values)
            errors[:, :, :past] = error
            links.advance_errors(errors, values, past, held)
            history, error = values[:, :, count:], errors[:, :, count:]
            low = np.minimum(low, values[:, :, past:].min(axis=(1, 2)))
            high = np.maximum(high, values[:, :, past:].max(axis=(1, 2)))
        size = np.maximum(size, np.maximum(high, -low))
        met = abs(error).max(axis=(1, 2), initial=0) <= np.maximum(
            _OF_RANGE * (high - low), _OF_SIZE * size
        )
        if met.all() or steps >= most:
            return steps, [names[k] for k in np.flatnonzero(~met)]
        steps *= 2


def _starts(size: Floats, runs: int) -> Floats:
    """Return where the second runs start: at zero, and then far out, where other states may lie."""
    words = Draws(PILOT.child("burn-in").key("starts"), 0, len(size) * runs).words()
    signs = np.where(words.reshape(len(size), runs) % 2, 1.0, -1.0)
    signs[:, :3] = [0, 1, -1][:runs]
    # Beyond 4, tanh is all but flat.
    return np.asarray(signs * (2 * size[:, np.newaxis] + 4))[:, :, np.newaxis]
