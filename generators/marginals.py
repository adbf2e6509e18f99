"""The marginal laws that `Randomize()` draws from.

Stored seeds depend on these, so they use only arithmetic in a fixed order, and the limits that
choose between the exact answer and the pilot sample never change.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from causal_gensim.generators.engine import batch_rows, in_order, spans, thread_count
from causal_gensim.generators.graphs import closure
from causal_gensim.generators.layout import Batch
from causal_gensim.generators.mechanisms.base import Mechanism
from causal_gensim.generators.mechanisms.table import Table
from causal_gensim.noise.records import Floats
from causal_gensim.noise.streams import Stream

if TYPE_CHECKING:
    from causal_gensim.generators.model import Model

EXACT_VARIABLES = 64
EXACT_CELLS = 2**18
SHARE_ROWS = 2**20
_PILOT = Stream(0, ("pilot",))

Factor = tuple[tuple[str, ...], Floats]


def marginal_laws(model: "Model", names: Iterable[str]) -> dict[str, Mechanism]:
    """Return a parentless mechanism with each named variable's distribution in `model`."""
    return {
        name: Table(states=model.mechanisms[name].states or (), probabilities=shares)
        for name, shares in state_shares(model, names).items()
    }


def state_shares(model: "Model", names: Iterable[str]) -> dict[str, Floats]:
    """Return discrete variables' probabilities: exact where that is cheap, else from a pilot."""
    exact = {name: _eliminate(model, name) for name in names}
    counts = {
        name: np.zeros(len(model.mechanisms[name].states or ()))
        for name, shares in exact.items()
        if shares is None
    }
    if counts:
        for batch in pilot(model, list(counts), SHARE_ROWS):
            for name, count in counts.items():
                count += np.bincount(batch.column(name), minlength=count.size)
    return {
        name: counts[name] / SHARE_ROWS if shares is None else shares
        for name, shares in exact.items()
    }


def pilot(model: "Model", names: Sequence[str], rows: int) -> Iterator[Batch]:
    """Yield a sample of `names` from a stream that no user's seed reaches."""
    sampler = model._sampler(_PILOT, only=names)
    jobs = spans(rows, batch_rows(model._layout.row_bytes))
    return in_order(lambda span: sampler.rows(*span), jobs, thread_count(None))


def _eliminate(model: "Model", name: str) -> Floats | None:
    """Sum out the ancestors of `name`, cheapest first, or return None if that is too much work."""
    family = closure(model._parents, [name])
    if len(family) > EXACT_VARIABLES:
        return None
    sizes = {member: len(model.mechanisms[member].states or ()) for member in family}
    factors: list[Factor] = []
    for member in sorted(family):
        table = model.mechanisms[member]
        if not isinstance(table, Table):
            return None
        scope = (*table.parents, member)
        if len(scope) > 16:  # NumPy limits an array's dimensions.
            return None
        factors.append((scope, table.conditional(model._layout).reshape([sizes[v] for v in scope])))
    while True:
        scopes: dict[str, set[str]] = {}
        for scope, _ in factors:
            for member in scope:
                scopes.setdefault(member, set()).update(scope)
        if len(scopes) == 1:
            return _product(factors, (name,), sizes)
        cells, gone = min(
            (math.prod(sizes[v] for v in scopes[member]), member)
            for member in scopes.keys() - {name}
        )
        if cells > EXACT_CELLS or len(scopes[gone]) > 32:
            return None
        rest = tuple(sorted(scopes[gone] - {gone}))
        joint = _product([f for f in factors if gone in f[0]], (gone, *rest), sizes)
        factors = [f for f in factors if gone not in f[0]] + [(rest, np.cumsum(joint, axis=0)[-1])]


def _product(factors: Sequence[Factor], scope: Sequence[str], sizes: dict[str, int]) -> Floats:
    joint = np.ones([sizes[name] for name in scope])
    for names, values in factors:
        axes = [names.index(name) for name in scope if name in names]
        joint *= values.transpose(axes).reshape([sizes[n] if n in names else 1 for n in scope])
    return joint
