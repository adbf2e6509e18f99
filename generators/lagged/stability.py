"""Whether a lagged system forgets its past. Bounded links cannot make it explode."""

from collections.abc import Collection, Mapping

import numpy as np

from causal_gensim.generators.lagged.links import Lagged
from causal_gensim.noise.errors import ModelError, listing

MAX_STATES = 4000
LARGEST_RADIUS = 0.99999
"""Beyond this the burn-in would take millions of steps."""


def spectral_radius(
    mechanisms: Mapping[str, Lagged], held: Collection[str] = ()
) -> tuple[float, list[str]]:
    """Return the factor by which the slowest disturbance shrinks each step, and its loop."""
    from scipy.sparse import coo_array, csgraph

    names = list(mechanisms)
    place = {name: k for k, name in enumerate(names)}
    edges = [
        (place[effect], place[link.cause], link.lag, link.weight)
        for effect, mechanism in mechanisms.items()
        for link in mechanism.links()
        if not (link.bounded or effect in held)
    ]
    if not edges:
        return 0.0, []
    effects, causes = np.array([edge[:2] for edge in edges], np.int32).T
    graph = coo_array((np.ones(len(edges)), (effects, causes)), (len(names),) * 2)
    loop_of = csgraph.connected_components(graph, connection="strong")[1]
    loops: dict[int, list[tuple[int, int, int, float]]] = {}
    for edge in edges:
        if loop_of[edge[0]] == loop_of[edge[1]]:
            loops.setdefault(loop_of[edge[0]], []).append(edge)
    radii = [(_radius(own), [names[k] for k in _members(own)]) for own in loops.values()]
    return max(radii, default=(0.0, []))


def _members(edges: list[tuple[int, int, int, float]]) -> list[int]:
    return sorted({edge[0] for edge in edges})


def _radius(edges: list[tuple[int, int, int, float]]) -> float:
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


def stable_radius(mechanisms: Mapping[str, Lagged], held: Collection[str] = ()) -> float:
    """Return the spectral radius, or refuse a system that is unstable."""
    radius, loop = spectral_radius(mechanisms, held)
    if not radius < LARGEST_RADIUS:
        when = f"with {listing(sorted(held))} clamped, " if held else ""
        raise ModelError(
            f"{when}the system is unstable: feedback through {listing(loop)} multiplies a "
            f"disturbance by {radius:.4g} each step, and must shrink it. Weaken those weights, or "
            "make one of them bounded."
        )
    return radius
