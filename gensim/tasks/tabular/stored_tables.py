"""`private/table.npz`: the typed table of a release of real rows, which so needs no source."""

from pathlib import Path

import numpy as np

from causal_gensim.formats.arrays import arrays_content, read_arrays
from causal_gensim.generators.layout import Column
from causal_gensim.probes.cells import Cells

FORMAT = "causal-gensim table"
FILE = "table.npz"


def table_content(cells: Cells) -> bytes:
    """Each matrix has a row for each column of its type: state numbers, or values."""
    groups: dict[str, list[str]] = {}
    for name, column in cells.columns.items():
        groups.setdefault(column.dtype.name, []).append(name)
    states = {name: cells.states[name] for name in cells.columns}
    header = {"target": cells.target, "states": states, "matrices": groups}
    matrices = {key: np.stack([cells.columns[n] for n in names]) for key, names in groups.items()}
    return arrays_content(FORMAT, header, **matrices)


def read_stored_table(path: Path) -> Cells:
    header, matrices = read_arrays(path, FORMAT)
    columns: dict[str, Column] = {}
    for key, names in header["matrices"].items():
        columns.update(zip(names, matrices[key], strict=True))
    states = {name: tuple(labels) if labels else None for name, labels in header["states"].items()}
    return Cells({name: columns[name] for name in states}, states, header["target"])
