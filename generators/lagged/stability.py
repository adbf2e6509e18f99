"""Whether a lagged system forgets its past. Bounded links cannot make it explode."""

from collections.abc import Collection, Mapping

import numpy as np

from causal_gensim.generators.lagged.links import Lagged
from causal_gensim.noise.errors import ModelError, listing

MAX_STATES = 4000
LARGEST_RADIUS = 0.99999
"""Beyond this the burn-in would take millions of steps."""

Edge = tuple[int, int, int, float]
"""The numbers of an effect and its cause, the lag and the weight."""


def loop_numbers(
    mechanisms: Mapping[str, Lagged], held: Collection[str], *, bounded: bool
) -> dict[str, int]:
    """Number the variables so that those which feed back on each other share a number."""
    from scipy.sparse import coo_array, csgraph

    place = {name: k for k, name in enumerate(mechanisms)}
    pairs = [
        (place[effect], place[cause])
        for effect, made in mechanisms.items()
        if effect not in held
        for cause in ([*made.weights, *made.bounded] if bounded else made.weights)
    ]
    effects, causes = np.array(pairs, np.int32).reshape(-1, 2).T
    graph = coo_array((np.ones(len(pairs)), (effects, causes)), (len(place),) * 2)
    numbers = csgraph.connected_components(graph, connection="strong")[1]
    return dict(zip(place, numbers.tolist(), strict=True))


def linear_loops(mechanisms: Mapping[str, Lagged], held: Collection[str] = ()) -> list[list[Edge]]:
    """Return the linear links within each group of variables that feed back on each other."""
    place = {name: k for k, name in enumerate(mechanisms)}
    number = loop_numbers(mechanisms, held, bounded=False)
    loops: dict[int, list[Edge]] = {}
    for effect, mechanism in mechanisms.items():
        for cause, lag, weight, bounded in mechanism.links():
            if number[cause] == number[effect] and not (bounded or effect in held):
                edge = place[effect], place[cause], lag, weight
                loops.setdefault(number[effect], []).append(edge)
    return list(loops.values())


def magnitudes_shrink(edges: list[Edge], radius: float) -> bool:
    """Say whether the spectral radius would be below `radius` with every weight made positive.

    The true radius is never larger. With M the sum over lags of ``|weights| / radius ** lag``, this
    holds exactly if ``x = M x + 1`` has a positive solution, which takes one sparse solve.
    """
    from scipy.sparse import coo_array, identity, linalg

    if not edges:
        return True
    effects, causes, lags, weights = map(np.array, zip(*edges, strict=True))
    n = max(effects.max(), causes.max()) + 1
    with np.errstate(over="ignore"):
        sizes = abs(weights) * (1 / radius) ** lags
    if not np.isfinite(sizes).all():
        return False
    matrix = identity(n) - coo_array((sizes, (effects, causes)), (n, n))
    try:  # Pivots on the diagonal keep small entries of x accurate.
        factors = linalg.splu(matrix.tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0)
    except RuntimeError:  # The matrix is singular.
        return False
    return bool((factors.solve(np.ones(n)) > 0).all())


def _members(edges: list[Edge]) -> list[int]:
    return sorted({edge[0] for edge in edges})


def _radius(edges: list[Edge]) -> float:
    """Return the factor by which a loop's slowest disturbance shrinks each step."""
    place = {member: k for k, member in enumerate(_members(edges))}
    n, lags = len(place), max(edge[2] for edge in edges)
    if n * lags > MAX_STATES:
        raise ModelError(
            f"a feedback loop has {n:,} variables and lags up to {lags}. Their product is past the "
            f"limit of {MAX_STATES:,}, up to which stability can be checked."
        )
    weights = np.zeros((n, n * (lags + 1)))
    for effect, cause, lag, weight in edges:
        weights[place[effect], lag * n + place[cause]] = weight
    companion = np.eye(n * lags, k=-n)
    companion[:n] = np.linalg.solve(np.eye(n) - weights[:, :n], weights[:, n:])
    return (
        float(abs(np.linalg.eigvals(companion)).max()) if np.isfinite(companion).all() else np.inf
    )


def refuse_unstable(mechanisms: Mapping[str, Lagged], held: Collection[str] = ()) -> None:
    loops = linear_loops(mechanisms, held)
    if magnitudes_shrink([edge for edges in loops for edge in edges], LARGEST_RADIUS):
        return
    radius, members = max((_radius(edges), _members(edges)) for edges in loops)
    if not radius < LARGEST_RADIUS:
        names = list(mechanisms)
        loop = [names[k] for k in members]
        when = f"with {listing(sorted(held))} clamped, " if held else ""
        raise ModelError(
            f"{when}the system is unstable: feedback through {listing(loop)} multiplies a "
            f"disturbance by {radius:.4g} each step, and must shrink it. Weaken those weights, or "
            "make one of them bounded."
        )
