"""`private/fidelity.json`: a fitted model's fidelity, measured once, when its release is built."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from causal_gensim.formats.json_text import check_format, read_json
from causal_gensim.noise.errors import located
from causal_gensim.reports.results import FittedGraph

if TYPE_CHECKING:
    from causal_gensim.formats.tables import RealTable
    from causal_gensim.generators.model import Model

FORMAT = "causal-gensim fidelity"
FORMAT_VERSION = 2
FILE = "fidelity.json"


def fidelity_content(
    table: "RealTable", model: "Model", seed: int, options: dict[str, Any]
) -> bytes:
    from causal_gensim.real_tables.fidelity import graph_of, measured

    report = measured(table, seed, options)
    data = {"format": FORMAT, "format_version": FORMAT_VERSION, **report}
    data["graph"] = graph_of(table, model, options)
    return (json.dumps(data, indent=2) + "\n").encode()


def read_fidelity(path: Path) -> tuple[dict[str, Any], FittedGraph | None]:
    """Return what `fidelity` would (only the verdict if it was not measured), and the graph."""
    with located(path):
        check_format(data := read_json(path), FORMAT, FORMAT_VERSION)
    graph = data.pop("graph", None)
    return {key: value for key, value in data.items() if not key.startswith("format")}, graph
