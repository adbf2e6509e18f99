"""Manipulated datasets with known causal ground truth."""

import importlib
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

# Names load on first use, so that importing the package and `gensim --help` stay quick.
_HOMES = {
    "workflows.audit": ("audit",),
    "benching.benches": ("bench",),
    "conformance.kit": ("Case", "cases"),
    "exporting.causalbench": ("export_causalbench",),
    "exporting.codabench": ("export_codabench",),
    "exporting.croissant": ("export_croissant",),
    "tasks.video.steps": ("video_steps",),
    "formats.graphs": ("read_graph", "write_graph"),
    "formats.models": ("load_model", "save_model"),
    "formats.tables": ("read_table",),
    "generators.exchange": ("from_pgmpy", "to_pgmpy"),
    "generators.lagged.designs": ("random_lagged_model",),
    "generators.lagged.links": ("Lagged",),
    "generators.lagged.model": ("LaggedModel",),
    "generators.manipulations": ("Randomize", "Replace", "Shift"),
    "generators.mechanisms.continuous": ("Linear", "Neural", "PostNonlinear"),
    "generators.mechanisms.discrete": ("Binned", "Logistic", "Softmax"),
    "generators.mechanisms.function": ("Function",),
    "generators.mechanisms.table": ("Table",),
    "generators.model": ("Model",),
    "generators.random_models": ("random_model",),
    "noise.curves": ("Curve",),
    "noise.distributions": (
        "Empirical",
        "Exponential",
        "Gumbel",
        "JohnsonSU",
        "Laplace",
        "Normal",
        "StudentT",
        "Uniform",
    ),
    "noise.fields": ("marti_filter",),
    "noise.errors": ("GensimError",),
    "real_tables.probes": ("ProbedTable", "add_probes"),
    "workflows.rank": ("rank",),
    "workflows.build": ("build",),
    "releases.release": ("Release", "open_release"),
    "workflows.verify": ("verify",),
    "real_tables.fidelity": ("fidelity",),
    "real_tables.fitting": ("fit",),
    "workflows.run": ("run",),
    "workflows.score": ("baseline", "score"),
    "metrics.graphs": ("score_graph",),
}
__all__ = [
    "Binned",
    "Case",
    "Curve",
    "Empirical",
    "Exponential",
    "Function",
    "GensimError",
    "Gumbel",
    "JohnsonSU",
    "Lagged",
    "LaggedModel",
    "Laplace",
    "Linear",
    "Logistic",
    "Model",
    "Neural",
    "Normal",
    "PostNonlinear",
    "ProbedTable",
    "Randomize",
    "Release",
    "Replace",
    "Shift",
    "Softmax",
    "StudentT",
    "Table",
    "Uniform",
    "add_probes",
    "audit",
    "baseline",
    "bench",
    "build",
    "cases",
    "export_causalbench",
    "export_codabench",
    "export_croissant",
    "fidelity",
    "fit",
    "from_pgmpy",
    "load_model",
    "marti_filter",
    "open_release",
    "random_lagged_model",
    "random_model",
    "rank",
    "read_graph",
    "read_table",
    "run",
    "save_model",
    "score",
    "score_graph",
    "to_pgmpy",
    "verify",
    "video_steps",
    "write_graph",
]

if TYPE_CHECKING:
    from causal_gensim.benching.benches import bench
    from causal_gensim.conformance.kit import Case, cases
    from causal_gensim.exporting.causalbench import export_causalbench
    from causal_gensim.exporting.codabench import export_codabench
    from causal_gensim.exporting.croissant import export_croissant
    from causal_gensim.formats.graphs import read_graph, write_graph
    from causal_gensim.formats.models import load_model, save_model
    from causal_gensim.formats.tables import read_table
    from causal_gensim.generators.exchange import from_pgmpy, to_pgmpy
    from causal_gensim.generators.lagged.designs import random_lagged_model
    from causal_gensim.generators.lagged.links import Lagged
    from causal_gensim.generators.lagged.model import LaggedModel
    from causal_gensim.generators.manipulations import Randomize, Replace, Shift
    from causal_gensim.generators.mechanisms.continuous import Linear, Neural, PostNonlinear
    from causal_gensim.generators.mechanisms.discrete import Binned, Logistic, Softmax
    from causal_gensim.generators.mechanisms.function import Function
    from causal_gensim.generators.mechanisms.table import Table
    from causal_gensim.generators.model import Model
    from causal_gensim.generators.random_models import random_model
    from causal_gensim.metrics.graphs import score_graph
    from causal_gensim.noise.curves import Curve
    from causal_gensim.noise.distributions import (
        Empirical,
        Exponential,
        Gumbel,
        JohnsonSU,
        Laplace,
        Normal,
        StudentT,
        Uniform,
    )
    from causal_gensim.noise.errors import GensimError
    from causal_gensim.noise.fields import marti_filter
    from causal_gensim.real_tables.fidelity import fidelity
    from causal_gensim.real_tables.fitting import fit
    from causal_gensim.real_tables.probes import ProbedTable, add_probes
    from causal_gensim.releases.release import Release, open_release
    from causal_gensim.tasks.video.steps import video_steps
    from causal_gensim.workflows.audit import audit
    from causal_gensim.workflows.build import build
    from causal_gensim.workflows.rank import rank
    from causal_gensim.workflows.run import run
    from causal_gensim.workflows.score import baseline, score
    from causal_gensim.workflows.verify import verify


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            globals()[name] = getattr(importlib.import_module(f"{__name__}.{module}"), name)
            return globals()[name]
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)
