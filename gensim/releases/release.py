"""A release on disk, opened for reading."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, final

import numpy as np

from causal_gensim.formats.readers import read_cells
from causal_gensim.formats.text import PathLike, from_inert
from causal_gensim.formats.writers import WRITERS
from causal_gensim.noise.errors import ReleaseError, unknown
from causal_gensim.noise.records import Floats
from causal_gensim.releases.manifest import read_manifest, sha256

if TYPE_CHECKING:
    import pandas as pd

    from causal_gensim.generators.model import Model


def open_release(path: "PathLike | Release") -> "Release":
    """Open the folder that `build` wrote."""
    if isinstance(path, Release):
        return path
    root = Path(path).expanduser()
    return Release(root, read_manifest(root))


@final
@dataclass(frozen=True, eq=False)
class Release:
    """A release's data and its truth. Every file is checked against its checksum when it is read.

    A test set is given by its name or its number. Features are 1-based column numbers. A release
    without a target gives an empty array for its targets.
    """

    path: Path
    manifest: Mapping[str, Any] = field(repr=False)

    @property
    def name(self) -> str:
        return str(self.manifest["name"])

    @property
    def seed(self) -> int:
        return int(self.manifest["seed"])

    @property
    def sets(self) -> tuple[str, ...]:
        """The names of the test sets."""
        return tuple(self.manifest["sets"])

    @cached_property
    def model(self) -> "Model":
        from causal_gensim.formats.models import load_model

        return load_model(self._file("private/model.json"))

    @property
    def columns(self) -> "pd.DataFrame":
        """The variable, role and kind of each column."""
        import pandas as pd

        table = pd.read_csv(self._file("private/columns.csv"), dtype=str, keep_default_na=False)
        return table.map(from_inert).astype({"column": int}).set_index("column")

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
        return f"public/{name}" if f"public/{name}" in self.manifest["files"] else f"private/{name}"

    def _data_name(self, stem: str) -> str:
        return self._place(stem + WRITERS[self.manifest["data_format"]].suffix)

    def _cells(self, stem: str) -> Floats:
        return np.concatenate(list(read_cells(self._file(self._data_name(stem)))))

    def _targets(self, stem: str) -> Floats:
        if self.manifest["task"]["target"] is None:
            return np.empty(0)
        return np.loadtxt(self._file(self._place(f"{stem}.targets")), ndmin=1)

    def _file(self, name: str) -> Path:
        if name not in self.manifest["files"]:
            raise ReleaseError(f"{self.path}: this release has no {name}.")
        if fault := self._fault(name):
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
