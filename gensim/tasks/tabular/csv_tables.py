"""A release's rows as CSV, under the names that participants know."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from causal_gensim.formats.readers import read_cells
from causal_gensim.formats.text import csv_text
from causal_gensim.formats.writers import number_lines
from causal_gensim.noise.records import Floats
from causal_gensim.releases.stored import StoredRelease


def column_names(release: StoredRelease) -> list[str]:
    """Return the features' names as participants know them, and then any target's."""
    target, shown = release.manifest.target, release.manifest.names_shown
    names = [
        "=".join(filter(None, (row["variable"], row.get("state"))))
        if shown
        else f"F{row['column']}"
        for row in release.table("columns")
    ]
    return names if target is None else [*names, target if shown else "target"]


def labelled_rows(release: StoredRelease, stem: str) -> Iterator[Floats]:
    """Yield a split's rows in batches, with any target as the last column."""
    targets, start = release.targets(stem), 0
    for cells in release.batches(stem):
        yield np.c_[cells, targets[start : start + len(cells)]] if len(targets) else cells
        start += len(cells)


def experiment_rows(release: StoredRelease) -> Iterator[Floats] | None:
    """Return a 1 for each training cell that was manipulated, if there are experiments."""
    name = f"public/{release.train_stem()}.manip"
    return read_cells(release.file(name)) if release.has(name) else None


def write_table(path: Path, names: Sequence[str], batches: Iterable[Floats]) -> list[bool]:
    """Write CSV, and return which columns any reader will take for integers."""
    integer = np.ones(len(names), bool)
    with path.open("wb") as file:
        file.write(csv_text([names]).encode())
        for cells in filter(len, batches):
            # From 1e10 on, a number is written with an exponent.
            whole = ((cells == np.rint(cells)) & (abs(cells) < 1e10)).all(axis=0)
            file.write(number_lines(cells.T, ",", whole=bool(whole.all())))
            integer &= whole
    return list(map(bool, integer))
