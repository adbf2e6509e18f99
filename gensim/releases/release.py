"""A release on disk, opened for reading."""

import csv
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, final

import numpy as np

from causal_gensim.formats.readers import read_cells
from causal_gensim.formats.text import PathLike, as_path, from_inert
from causal_gensim.formats.writers import WRITERS
from causal_gensim.noise.errors import ReleaseError, unknown
from causal_gensim.noise.records import Floats
from causal_gensim.releases.manifest import read_manifest, sha256

if TYPE_CHECKING:
    import pandas as pd

RELEVANCE = ("good", "related", "connected")
"""The three lists of features behind the new Fscore, narrowest first."""


def open_release(path: "PathLike | Release") -> "Release":
    """Open the folder that `build` wrote, or a See.4C folder: one that holds adapt/."""
    if isinstance(path, Release):
        return path
    root = as_path(path)
    if (root / "adapt").is_dir() and not (root / "manifest.json").exists():
        return Release(root, _see4c_manifest(root))
    return Release(root, read_manifest(root))


def _see4c_manifest(root: Path) -> dict[str, Any]:
    names = (re.fullmatch(r"X(\d+)\.h5", path.name) for path in (root / "adapt").iterdir())
    numbers = {int(name[1]) for name in names if name}
    if gaps := [n for n in range(max(len(numbers), 2)) if n not in numbers]:
        raise ReleaseError(f"{root}: adapt/X{gaps[0]}.h5 is missing. A stream runs X0, X1, X2, ...")
    said = {"name": root.resolve().name, "task": {"kind": "video", "target": None}, "sets": {}}
    return said | {"files": {}, "steps": len(numbers) - 1, "horizon": 8}


@final
@dataclass(frozen=True, eq=False)
class Release:
    """A release's data and its truth. Every file is checked against its checksum when it is read.

    A test set is given by its name or its number. Features are 1-based column numbers. A release
    without a target gives an empty array for its targets.
    """

    path: Path
    manifest: Mapping[str, Any] = field(repr=False)
    _checked: bool = field(default=True, repr=False)

    @property
    def name(self) -> str:
        """The prefix of its files."""
        return str(self.manifest["name"])

    @property
    def seed(self) -> int | None:
        """The seed, given or drawn. Keep it secret."""
        return self.manifest.get("seed")

    @property
    def kind(self) -> str:
        """The task: binary, multiclass, regression, graph, series or video."""
        return str(self.manifest["task"]["kind"])

    @property
    def _bare(self) -> bool:
        """Whether this is a plain See.4C folder, with no manifest and no truth but its frames."""
        return "format" not in self.manifest

    @property
    def sets(self) -> tuple[str, ...]:
        """The names of the test sets."""
        return tuple(self.manifest["sets"])

    @cached_property
    def model(self) -> Any:
        """The natural `Model` or `LaggedModel`."""
        from causal_gensim.formats.models import load_model

        return load_model(self._file("private/model.json"))

    @property
    def columns(self) -> "pd.DataFrame":
        """The variable, role and kind of each column."""
        import pandas as pd

        return pd.DataFrame(self._table("columns")).astype({"column": int}).set_index("column")

    def train(self) -> tuple[Floats, Floats]:
        """Return the training data, one example to a row, and its targets."""
        return self._cells(self._train_stem()), self._targets(self._train_stem())

    def test(self, test_set: str | int) -> tuple[Floats, Floats]:
        """Return a test set's data, one example to a row, and its targets."""
        stem = f"{self._set_name(test_set)}_test"
        return self._cells(stem), self._targets(stem)

    def twins(self, test_set: str | int) -> tuple[Floats, Floats]:
        """Return what a test set's rows and targets would have been without its clamps."""
        stem = f"{self._set_name(test_set)}_twin"
        return self._cells(stem), self._targets(stem)

    def blanket(self, test_set: str | int) -> list[int]:
        """Return the target's Markov blanket in a test set."""
        return self._features(test_set, "mb")

    def manipulated(self, test_set: str | int) -> list[int]:
        """Return the features that are manipulated in a test set."""
        return self._features(test_set, "manip")

    def _table(self, name: str) -> list[dict[str, str]]:
        with self._file(f"private/{name}.csv").open(encoding="utf-8", newline="") as file:
            return [
                {k: from_inert(cell) for k, cell in row.items()} for row in csv.DictReader(file)
            ]

    def _edges(self) -> list[tuple[str, str, int]]:
        return [(row["cause"], row["effect"], int(row["lag"])) for row in self._table("graph")]

    def _set_name(self, test_set: str | int) -> str:
        name = test_set if isinstance(test_set, str) else f"{self.name}{test_set}"
        if name not in self.sets:
            raise ReleaseError(unknown("test set", name, self.sets))
        return name

    def _train_stem(self) -> str:
        return f"{self.sets[0] if self.sets else self.name}_train"

    def _features(self, test_set: str | int, kind: str) -> list[int]:
        path = self._file(f"private/{self._set_name(test_set)}_feat.{kind}")
        return [int(word) for word in path.read_bytes().split()]

    def _place(self, name: str) -> str:
        """Return the path in the release of a file that is in either of its two folders."""
        return f"public/{name}" if self._parts(f"public/{name}") else f"private/{name}"

    def _parts(self, name: str) -> list[str]:
        """Return a file, or the files of a sharded table."""
        files = self.manifest["files"]
        return [name] if name in files else [part for part in files if part.startswith(f"{name}/")]

    def _data_name(self, stem: str) -> str:
        return self._place(stem + WRITERS[self.manifest["data_format"]].suffix)

    def _cells(self, stem: str) -> Floats:
        return np.concatenate(list(self._batches(stem)))

    def _batches(self, stem: str) -> Iterator[Floats]:
        path = self._file(self._data_name(stem))
        try:
            for cells in read_cells(path):
                yield cells.reshape(len(cells), self.manifest["features"])
        except (ValueError, OSError, KeyError):
            raise ReleaseError(f"{path} is damaged. Rebuild from private/recipe.yaml.") from None

    def _targets(self, stem: str, rows: int | None = None) -> Floats:
        if self.manifest["task"]["target"] is None:
            return np.empty(0)
        return np.loadtxt(self._file(self._place(f"{stem}.targets")), ndmin=1, max_rows=rows)

    def _file(self, name: str) -> Path:
        if not (parts := self._parts(name)):
            raise ReleaseError(f"{self.path}: this release has no {name}.")
        for part in parts:
            if (self._checked or not (self.path / part).is_file()) and (fault := self._fault(part)):
                raise ReleaseError(
                    f"{self.path}: {fault} Restore it, or rebuild from private/recipe.yaml."
                )
        return self.path / name

    def _fault(self, name: str) -> str | None:
        if not (self.path / name).is_file():
            return f"{name} is missing."
        if sha256(self.path / name) != self.manifest["files"][name]:
            return f"{name} has changed since it was built: its checksum differs."
        return None
