"""From a typed table to a model: its graph, then each variable's mechanism."""

import hashlib
import logging
from collections.abc import Sequence
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

from causal_gensim.generators.fitting.choice import Options, copy_of, fit_mechanism, with_range
from causal_gensim.generators.fitting.knowledge import Knowledge
from causal_gensim.generators.fitting.rule_fits import RuleFit, with_all_totals
from causal_gensim.generators.fitting.rule_plans import Limits, Plan, given_rules, plan_rules
from causal_gensim.generators.fitting.rules import Rule
from causal_gensim.generators.fitting.structure import Search
from causal_gensim.generators.fitting.variables import Variable, coded
from causal_gensim.generators.frames import MAX_COLUMNS, labelled
from causal_gensim.generators.graphs import causal_order, children_of, parents_of
from causal_gensim.generators.mechanisms.base import Mechanism
from causal_gensim.generators.model import Model
from causal_gensim.generators.pilot_samples import PilotSample
from causal_gensim.noise.errors import ModelError, listing
from causal_gensim.noise.records import whole
from causal_gensim.noise.streams import Stream

log = logging.getLogger(__name__)
MIN_ROWS = 20
THOROUGH_COLUMNS = 200


def learn_model(
    table: pd.DataFrame,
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

    stream, given = Stream.of(seed, "fit"), given_rules(rules, variables)
    copies = _copies(variables, target, knowledge, given) if search else {}
    with threadpool_limits(1):  # The matrices are small, and sums must not depend on the threads.
        originals = {name: v for name, v in variables.items() if name not in copies}
        plan = plan_rules(Limits(originals, knowledge, search, most, target), given, drop_rules)
        for name in causal_order({name: line.columns[1:] for name, line in plan.lines.items()}):
            if name in plan.lines and variables[name].states:
                variables[name] = originals[name] = with_all_totals(variables[name], plan)
        options = {}
        for name in variables:
            needed = [variables[cause] for cause in causes[name]]
            options[name] = Options(needed, needed, needed, max(most, len(needed)))
        active = [v for v in originals.values() if not v.constant]
        if search and len(active) > 1:
            options |= _searched(active, target, most, plan.knowledge())
        for name, original in copies.items():
            same = [variables[original.name]]
            options[name] = Options(same, same, same, 1)
        trial = PilotSample(min(max(8 * len(table), 2048), 2**16, 2**25 // len(variables)), stream)
        mechanisms: dict[str, Mechanism] = {}
        for name in causal_order({n: [c.name for c in options[n].candidates] for n in variables}):
            if name in copies:
                mechanisms[name] = copy_of(variables[copies[name].name])
            elif plan.keeps_rules(name):
                made = RuleFit(variables[name], options[name], plan, trial).mechanism()
                mechanisms[name] = with_range(made, variables[name])
            else:
                mechanisms[name] = fit_mechanism(variables[name], options[name], trial)
            trial.add(name, mechanisms[name])
    _report_rules(plan, trial)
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


def _report_rules(plan: Plan, trial: PilotSample) -> None:
    """Print the rules, after trying each on simulated rows."""

    def holds(rule: Rule) -> bool:
        columns = {name: labelled(trial.columns[name], trial.states[name]) for name in rule.columns}
        return not rule.broken(pd.DataFrame(columns)).any()

    kept = [rule.text for rule in plan.kept if holds(rule)]
    if kept:
        log.info(
            "Every real row obeys these rules, and so does the model:\n  %s", "\n  ".join(kept)
        )
    if lost := [rule.text for rule in (*plan.kept, *plan.left_out) if not holds(rule)]:
        log.warning(
            "Drawn rows can break these rules, which conflict with other rules, with the given "
            "graph or tiers, or with max_parents: %s.",
            listing(lost),
        )


def _copies(
    variables: dict[str, Variable], target: str | None, knowledge: Knowledge, rules: Sequence[Rule]
) -> dict[str, Variable]:
    """Return the original of each column that repeats another, unless the user gave it edges."""
    spoken_for = {name for edge in knowledge.required | knowledge.forbidden for name in edge}
    spoken_for.update(name for rule in rules for name in rule.columns)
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
