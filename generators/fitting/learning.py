"""From a typed table to a model: its graph, then each variable's mechanism."""

import hashlib
import logging
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from threadpoolctl import threadpool_limits

from causal_gensim.generators.fitting.choice import Options, copy_of, fit_mechanism
from causal_gensim.generators.fitting.knowledge import Knowledge
from causal_gensim.generators.fitting.structure import Search
from causal_gensim.generators.fitting.variables import Variable, coded
from causal_gensim.generators.frames import MAX_COLUMNS
from causal_gensim.generators.graphs import causal_order, children_of, parents_of
from causal_gensim.generators.mechanisms.base import Mechanism
from causal_gensim.generators.model import Model
from causal_gensim.generators.pilot_samples import PilotSample
from causal_gensim.noise.errors import ModelError, listing
from causal_gensim.noise.records import whole
from causal_gensim.noise.streams import Stream

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger(__name__)
MIN_ROWS = 30
THOROUGH_COLUMNS = 200


def learn_model(
    table: "pd.DataFrame",
    *,
    target: str | None,
    max_parents: int,
    knowledge: Knowledge,
    search: bool,
    seed: int | None,
    rules: Any = None,
    drop_rules: Any = None,
) -> Model:
    """Fit a table whose columns are floats or Categoricals. `gensim.fit` describes the options.

    Without `search`, the required edges of `knowledge` are the whole graph.
    """
    most = whole("max_parents", max_parents, 1, 12)
    if len(table) < MIN_ROWS or table.shape[1] > MAX_COLUMNS:
        raise ModelError(
            f"the table has {len(table):,} rows and {table.shape[1]:,} columns. Fitting needs at "
            f"least {MIN_ROWS} rows, and at most {MAX_COLUMNS:,} columns."
        )
    variables = {name: Variable(name, *coded(column)) for name, column in table.items()}
    must = knowledge.required
    causes: dict[str, list[str]] = {name: [] for name in variables}
    for cause, effect in sorted(must):
        causes[effect].append(cause)

    stream = Stream.of(seed, "fit")
    copies = _copies(variables, target, knowledge) if search else {}
    options = {}
    for name in variables:
        given = [variables[cause] for cause in causes[name]]
        options[name] = Options(given, given, given, max(most, len(given)))
    active = [v for name, v in variables.items() if not v.constant and name not in copies]
    with threadpool_limits(1):  # The matrices are small, and sums must not depend on the threads.
        if search and len(active) > 1:
            options |= _searched(active, target, most, knowledge)
        for name, original in copies.items():
            options[name] = Options([original], [original], [original], 1)
        trial = PilotSample(min(max(8 * len(table), 2048), 2**16, 2**25 // len(variables)), stream)
        mechanisms: dict[str, Mechanism] = {}
        for name in causal_order({n: [c.name for c in options[n].candidates] for n in variables}):
            made = (
                copy_of(copies[name])
                if name in copies
                else fit_mechanism(variables[name], options[name], trial)
            )
            trial.add(name, mechanisms.setdefault(name, made))
    for cause, effect in sorted(must):
        if cause not in mechanisms[effect].parents:
            raise ModelError(
                f"the edge {cause} -> {effect} cannot matter: in this table {effect} does not vary "
                f"with {cause} at all. Remove the edge."
            )
    model = Model({name: mechanisms[name] for name in variables})
    if target is not None:
        sides = {
            "causes": parents_of(model)[target],
            "effects": children_of(parents_of(model))[target],
        }
        wished = {"causes": knowledge.no_causes, "effects": knowledge.no_effects}
        if lacking := [s for s, found in sides.items() if not found and target not in wished[s]]:
            log.warning("In the fitted model %s has no %s.", target, " and no ".join(lacking))
    return model


def _copies(
    variables: dict[str, Variable], target: str | None, knowledge: Knowledge
) -> dict[str, Variable]:
    """Return the original of each column that repeats another, unless the user gave it edges."""
    spoken_for = {name for edge in knowledge.required | knowledge.forbidden for name in edge}
    originals: dict[Any, Variable] = {}
    copies = {}
    tiers = knowledge.tiers
    for name in sorted(variables, key=lambda n: (n != target, n not in tiers, tiers.get(n))):
        v = variables[name]
        states = repr(v.states)  # As tuples, (False, True) and (0, 1) are equal.
        original = originals.setdefault((states, hashlib.blake2b(v.values.tobytes()).digest()), v)
        in_order = name not in tiers or original.name in tiers
        allowed = in_order and name not in spoken_for and knowledge.allows(original.name, name)
        if original is not v and not v.constant and allowed:
            copies[name] = original
    if copies:
        log.info("Columns that repeat another become its exact children: %s.", listing(copies))
    return copies


def _searched(
    active: Sequence[Variable],
    target: str | None,
    most: int,
    knowledge: Knowledge,
) -> dict[str, Options]:
    place = {v.name: k for k, v in enumerate(active)}
    search = Search(
        active,
        target=None if target is None else place[target],
        max_parents=most,
        knowledge=knowledge,
    )
    options, causes_of_target = {}, [] if target is None else search.parents[place[target]]
    for k, v in enumerate(active):
        needed = [active[u] for u in search.parents[k] if (u, k) in search.required]
        linear = [active[u] for u in search.parents[k]]
        candidates = [active[u] for u in search.earlier_candidates(k)]
        near = any(u.name == target for u in (v, *linear)) or k in causes_of_target
        thorough = near or len(active) <= THOROUGH_COLUMNS
        options[v.name] = Options(needed, linear, candidates, max(most, len(needed)), thorough)
    return options
