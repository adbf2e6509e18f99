"""A benchmark's results and their picture. A rerun renews those it wrote, and no other file."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from causal_gensim.formats.outputs import check_file, check_folder, output_file
from causal_gensim.formats.text import replacing, write_text, writing_to
from causal_gensim.noise.errors import GensimError
from causal_gensim.releases.manifest import sha256
from causal_gensim.reports.figures import BLUE, INK, panels, titled
from causal_gensim.reports.pages import picture

TABLE, PICTURE = "results.csv", "results.png"
_WRITTEN = "runs/written.txt"
"""The checksum of each result that was ever written here."""


def check_results(folder: Path, *, force: bool) -> None:
    for part in (folder, folder / "runs", folder / "datasets"):
        check_folder(part, force=force, names=())
    for path in (folder / TABLE, folder / PICTURE):
        check_file(path, force=True)
        if path.exists() and not force and sha256(path) not in _written(folder):
            raise GensimError(
                f"{path} was edited, or not written by bench. Move it away or choose another "
                "folder. Or replace it with --force, which repeats every run."
            )


def prepare(folder: Path) -> None:
    with writing_to(folder):
        for part in ("runs", "datasets"):
            (folder / part).mkdir(parents=True, exist_ok=True)


def write_results(folder: Path, contents: Mapping[str, bytes], *, force: bool) -> None:
    check_results(folder, force=force)  # One may have been edited during the runs.
    digests = _written(folder) | {hashlib.sha256(own).hexdigest() for own in contents.values()}
    with replacing(folder / _WRITTEN) as path:
        write_text(path, "\n".join(sorted(digests)))
    for name, content in contents.items():
        with output_file(folder / name, force=True) as path:
            path.write_bytes(content)


def _written(folder: Path) -> set[str]:
    path = folder / _WRITTEN
    return set(path.read_text("utf-8").split()) if path.is_file() else set()


def plot(table: Any) -> bytes:
    """Draw a panel for each metric and for time, with a dot for each run."""
    models = list(table["model"].unique())
    columns = {
        name: own.set_index("model")["score"] for name, own in table.groupby("metric", sort=False)
    }
    columns["seconds"] = table.drop_duplicates(["dataset", "model"]).set_index("model")["seconds"]
    figure, grid = panels(len(columns), 10, 1 + 0.45 * min(len(models), 40), 3)
    for k, (axes, (name, values)) in enumerate(zip(grid, columns.items(), strict=True)):
        for place, model in enumerate(models):
            if len(own := values.loc[[model]].dropna()):
                spread = 0.4 * ((np.arange(len(own)) * 0.618 + 0.5) % 1 - 0.5)
                axes.plot(own, spread - place, "o", color=BLUE, alpha=0.5, ms=4)
                axes.plot(own.mean(), -place, "|", color=INK, ms=20, mew=2)
        labels = [model[:40] if k % 3 == 0 else "" for model in models]
        axes.set_yticks(-np.arange(len(models)), labels, parse_math=False)
        axes.set_ylim(0.5 - len(models), 0.5)
        titled(axes, name)
    return picture("", figure).png
