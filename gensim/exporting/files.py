"""What the exports share: zips, and a release's rows as CSV."""

import zipfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from causal_gensim.formats.readers import read_cells
from causal_gensim.formats.text import PathLike, csv_text
from causal_gensim.formats.writers import number_lines
from causal_gensim.noise.errors import ReleaseError
from causal_gensim.noise.records import Floats
from causal_gensim.releases.release import Release, open_release


def exportable(release: PathLike | Release) -> Release:
    opened = open_release(release)
    if opened._bare:
        raise ReleaseError(f"{opened.path} is a plain See.4C folder. Export a release.")
    return opened


def write_zip(folder: Path, path: Path) -> None:
    """Zip a folder's content, without the folder: both platforms look for files at the top."""
    with zipfile.ZipFile(
        path, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False
    ) as archive:
        for part in sorted(folder.rglob("*")):
            archive.write(part, part.relative_to(folder))


def column_names(release: Release) -> list[str]:
    """Return the features' names as participants know them, and then any target's."""
    target, shown = release.manifest["task"]["target"], release.manifest["names_shown"]
    names = [
        "=".join(filter(None, (row["variable"], row.get("state"))))
        if shown
        else f"F{row['column']}"
        for row in release._table("columns")
    ]
    return names if target is None else [*names, target if shown else "target"]


def labelled_rows(release: Release, stem: str) -> Iterator[Floats]:
    """Yield a split's rows in batches, with any target as the last column."""
    targets, start = release._targets(stem), 0
    for cells in release._batches(stem):
        yield np.c_[cells, targets[start : start + len(cells)]] if len(targets) else cells
        start += len(cells)


def experiment_rows(release: Release) -> Iterator[Floats] | None:
    """Return a 1 for each training cell that was manipulated, if there are experiments."""
    name = f"public/{release._train_stem()}.manip"
    return read_cells(release._file(name)) if name in release.manifest["files"] else None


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
