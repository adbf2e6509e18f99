"""`add_probes`: artificial non-causes beside a model's variables or a real table's columns."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, final

import numpy as np
import pandas as pd

from causal_gensim.formats.table_rows import column_name
from causal_gensim.formats.tables import load_table
from causal_gensim.generators.fitting.variables import coded
from causal_gensim.generators.lagged.model import LaggedModel
from causal_gensim.generators.layout import Column
from causal_gensim.generators.model import Model, known_variable
from causal_gensim.noise.errors import ModelError
from causal_gensim.noise.streams import Stream
from causal_gensim.probes.cells import Cells, permutation
from causal_gensim.probes.lookalikes import drifted
from causal_gensim.probes.models import probe_model
from causal_gensim.probes.structure import ProbeOptions
from causal_gensim.probes.tables import TableProbes, design_probes


@final
@dataclass(frozen=True, eq=False)
class ProbedTable:
    """A real table with probes. It has no blanket, since the real columns' causes are unknown.

    Attributes
    ----------
    frame
        Real columns and probes, with rows and columns shuffled. The index says which row is which.
    kinds
        For each column but the target: real, random, confounder or effect.
    parents
        What each probe is made from. The probes of one block have the same parents.
    """

    frame: pd.DataFrame
    target: str
    kinds: Mapping[str, str]
    parents: Mapping[str, tuple[str, ...]]


def add_probes(
    source: Any,
    *,
    target: Any,
    seed: int | None = None,
    n_random: int | None = None,
    n_confounders: int | None = None,
    n_effects: int | None = None,
    effects_per_feature: int = 1,
    real_parents: int | tuple[int, int] | None = None,
    probe_parents: int | tuple[int, int] = (2, 3),
    top_features: int | None = None,
    nonlinearity: float = 2.0,
    noise: float = 0.5,
    flips: float = 0.0,
) -> Any:
    """Add variables that look like the real ones, and are known not to cause the target.

    A `Model` gives a `Model`. A DataFrame, an array or a path gives a `ProbedTable`. A probe is
    called ``probe_<kind>_<number>``, so rename the columns before you show them; a release does.

    Parameters
    ----------
    target
        A variable's name or, with a table, its values as a Series or array.
    n_random, n_confounders, n_effects, effects_per_feature
        For n features, by default n/2, n/2 and n times `effects_per_feature`. Each kind comes in
        blocks that copy the features' joint law. Random probes have no parents. Confounders are
        children of features, and effects of the target and of random probes.
    top_features, real_parents
        Blocks are linked by a score of so many of the features most related to the target, by
        default half of them up to 50; or of `real_parents` among those.
    probe_parents
        How many probes are at the other end of a link: a count, or a least and a greatest.
    nonlinearity
        How far a score squashes a number's extremes; 0 keeps it linear.
    noise
        Its standard deviation in a link, as a share of the score's range.
    flips
        The share of labels that are wrong in the copy of the target that effects see. Any makes
        effects weaker than the features, which helps to tell them apart.
    """
    options = ProbeOptions(
        n_random=n_random,
        n_confounders=n_confounders,
        n_effects=n_effects,
        effects_per_feature=effects_per_feature,
        real_parents=real_parents,
        probe_parents=probe_parents,
        top_features=top_features,
        nonlinearity=nonlinearity,
        noise=noise,
        flips=flips,
    )
    stream = Stream.of(seed, "probes")
    if isinstance(source, LaggedModel):
        raise ModelError("probes cannot be added to a lagged model. Give a Model or a table.")
    if not isinstance(source, Model):
        return _probe_table(source, target, options, stream)
    if known_variable(source, target, "target") in source.hidden:
        raise ModelError(f"{target} is hidden. Pick an observed variable.")
    return probe_model(source, target, options, stream)[0]


def _probe_table(source: Any, target: Any, options: ProbeOptions, stream: Stream) -> ProbedTable:
    table = load_table(source, target, max_columns=None)
    if table.target is None:
        raise ModelError("probes need a target. Name a column.")
    frame = table.frame.iloc[permutation(stream, "rows", len(table.frame))]
    cells = table_cells(frame, table.target)
    design = TableProbes(design_probes(cells, options, stream), cells, cells)
    columns, index = {name: column.array for name, column in frame.items()}, frame.index
    if isinstance(source, pd.DataFrame):  # Hand back the caller's own cells, types and index.
        own = source.rename(columns=column_name).iloc[frame.index]
        columns |= {name: own[name].array for name in columns if name in own}
        index = own.index
    # Were each stock one step from the real cells, those would stand out as the centre.
    centre = drifted(cells, stream.child("centre"))
    made = design.natural(cells, lambda k: drifted(centre, stream.child("stock", str(k))), stream)
    for name, probe in design.probes.items():
        columns[name] = _typed_like(columns[probe.donor], cells, probe.donor, made[name])
    order = stream.shuffled(columns)
    kinds = {
        n: design.probes[n].kind if n in design.probes else "real"
        for n in order
        if n != cells.target
    }
    parents = {
        name: tuple(cells.target if parent == design.label else parent for parent in probe.parents)
        for name, probe in design.probes.items()
    }
    probed = pd.DataFrame({name: columns[name] for name in order}, index=index)
    return ProbedTable(probed, cells.target, kinds, parents)


def _typed_like(given: Any, cells: Cells, donor: str, values: Column) -> Any:
    """Return a probe's values in the type of the caller's own column."""
    known, rows = np.unique(cells.columns[donor], return_index=True)
    nearest = given.take(rows[np.searchsorted(known[:-1], values)])
    if cells.states[donor] or given.dtype.kind not in "iuf":
        return nearest
    return pd.Series(values).astype(pd.Series(nearest).dtype).array


def table_cells(frame: pd.DataFrame, target: str) -> Cells:
    pairs = {name: coded(column) for name, column in frame.items()}
    return Cells(
        {n: pair[0] for n, pair in pairs.items()}, {n: pair[1] for n, pair in pairs.items()}, target
    )


def gappy_columns(cells: Cells) -> set[str]:
    return {
        n for n, column in cells.columns.items() if not cells.states[n] and np.isnan(column).any()
    }
