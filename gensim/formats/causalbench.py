"""Reading CausalBench's packages: a config.yaml and the files that it names.

Both the spelling of "CausalBench 101" and that of causalbench-asu 0.2 are read.
"""

import io
import posixpath
import zipfile
import zlib
from pathlib import Path
from typing import Any, NamedTuple

from causal_gensim.formats.delimited import read_delimited
from causal_gensim.formats.graph_tables import Parsed
from causal_gensim.formats.text import MIB, decode, from_inert, read_bytes
from causal_gensim.formats.yaml_text import parse_yaml
from causal_gensim.noise.errors import GensimError, located, match
from causal_gensim.noise.records import flag

CONFIG = "config.yaml"
TABLE, STATIC, TEMPORAL = "dataframe", "graph.static", "graph.temporal"
MAX_BYTES = 1024 * MIB


class Package(NamedTuple):
    source: Path
    """A zip, or the config itself."""
    folder: str
    """Where in a zip the config is."""
    config: dict[str, Any]

    def read(self, name: object) -> bytes:
        if (place := posixpath.normpath(str(name))).startswith(("/", "../")):
            raise GensimError(f"{name} lies outside the package. Put it beside the config.")
        with located(name):
            if self.source.suffix.lower() == ".zip":
                return _unzipped(self.source, self.folder + place)[1]
            return read_bytes(self.source.parent / place, MAX_BYTES)


def is_package(path: Path) -> bool:
    return path.suffix.lower() in (".zip", ".yaml", ".yml") or (path / CONFIG).is_file()


def read_package(path: Path, kind: str) -> Package:
    """Open a zip, a folder or a config, which must be of a dataset, model, metric or task."""
    source = path / CONFIG if path.is_dir() else path
    zipped = source.suffix.lower() == ".zip"
    place, content = _unzipped(source, CONFIG) if zipped else ("", read_bytes(source, MAX_BYTES))
    config = parse_yaml(decode(content))[0]
    if not isinstance(config, dict) or str(config.get("type")).lower() != kind:
        raise GensimError(f"it is no CausalBench {kind}: its config must say `type: {kind}`.")
    return Package(source, place.removesuffix(CONFIG), config)


def _unzipped(path: Path, name: str) -> tuple[str, bytes]:
    """Return a member that is at the top, or in the one folder that was zipped."""
    try:
        with zipfile.ZipFile(path) as archive:
            found = [n for n in archive.namelist() if name in (n, n.partition("/")[2])]
            if not found:
                raise GensimError(
                    f"the zip holds no {name}, so it is no whole CausalBench package."
                )
            if archive.getinfo(place := min(found, key=len)).file_size > MAX_BYTES:
                raise GensimError(f"{name} holds more than the limit of {MAX_BYTES // MIB:,} MiB.")
            return place, archive.read(place)
    except (OSError, zipfile.BadZipFile, RuntimeError, EOFError, zlib.error) as error:
        raise GensimError(f"cannot read the zip ({error}). Check its path and type.") from None


class Dataset(NamedTuple):
    package: Package
    files: dict[str, Any]

    def kind(self, key: str) -> str:
        """Return TABLE, STATIC or TEMPORAL. The old `graph` is whichever its content shows."""
        kind = match(
            "kind of data", self.files[key].get("data"), (TABLE, STATIC, TEMPORAL, "graph")
        )
        if kind != "graph":
            return kind
        return TEMPORAL if {"cause", "effect"} <= self.frame(key)[1].keys() else STATIC

    def first(self, *kinds: str) -> str:
        for key in self.files:
            if self.kind(key) in kinds:
                return key
        raise GensimError(f"the dataset holds no {' or '.join(kinds)}.")

    def frame(self, key: str, **options: Any) -> tuple[Any, dict[str, str]]:
        """Return a file as pandas reads it, and the column of each role, such as the target."""
        import pandas as pd

        said = self.files[key]
        content = self.package.read(said.get("path"))
        headed = flag("headers", said.get("headers", True))
        try:
            frame = pd.read_csv(io.BytesIO(content), header=0 if headed else None, **options)
            frame.columns = [name if headed else f"X{name + 1}" for name in frame.columns]
            titles = {name.strip().lower(): name for name in frame.columns}
            roles = {r: titles[r] for r in ("cause", "effect", "lag", "strength") if r in titles}
            roles = {} if said.get("data") == TABLE else roles
            for role, name in (said.get("index") or {}).items():
                column = (said.get("columns") or {}).get(str(name)) or {"header": name}
                roles[role] = _column(column, frame.columns, headed)
        except (ValueError, LookupError, AttributeError, TypeError) as error:
            raise GensimError(
                f"{said['path']} is not the CSV that the config describes: {error}"
            ) from None
        return frame, roles

    def table(self, max_columns: int | None = None) -> tuple[Any, str | None, list[str]]:
        """Return the first table without its clock, its target, and its nominal columns."""
        from causal_gensim.formats.table_rows import column_name

        said = self.files[key := self.first(TABLE)]
        first, roles = self.frame(key, nrows=1)
        headed = flag("headers", said.get("headers", True))
        frame, _ = read_delimited(
            decode(self.package.read(said["path"])),
            separator=",",
            header=1 if headed else 0,
            decimal=None,
            max_columns=max_columns,
        )
        try:
            nominal = [
                _column(column, first.columns, headed)
                for column in (said.get("columns") or {}).values()
                if str(column.get("type")).lower() == "nominal"
            ]
        except (LookupError, AttributeError, TypeError) as error:
            raise GensimError(f"its config describes the columns wrongly: {error}") from None
        names = {name: column_name(from_inert(name)) for name in first.columns}
        clock = [names[roles[role]] for role in ("time", "location") if role in roles]
        frame = frame.drop(columns=clock, errors="ignore")
        target = names[roles["target"]] if "target" in roles else None
        return frame, target, [names[name] for name in nominal if names[name] in frame]

    def graph(self) -> Parsed:
        nodes, edges = self.edges(self.first(STATIC, TEMPORAL))
        plain = [(from_inert(c), from_inert(e), lag) for c, e, lag, _ in edges]
        return list(map(from_inert, nodes)), plain

    def edges(self, key: str) -> tuple[list[str], list[tuple[str, str, Any, float]]]:
        """Return a graph's nodes, and each edge's cause, effect, lag and strength."""
        frame, roles = self.frame(key, dtype=str, keep_default_na=False)
        try:
            if self.kind(key) == TEMPORAL:
                given = frame.rename(columns={name: role for role, name in roles.items()})
                return [], [
                    (row["cause"], row["effect"], _lag(row["lag"]), strength)
                    for row in given.to_dict("records")
                    if (strength := float(row.get("strength", 1)))
                ]
            names = list(frame.columns[-len(frame) :])
            causes = list(frame.iloc[:, 0]) if sorted(frame.iloc[:, 0]) == sorted(names) else names
            if not 0 <= frame.shape[1] - len(frame) <= 1:
                raise ValueError("the matrix is not square")
            cells = frame[names].to_numpy(float)
        except (ValueError, KeyError) as error:
            raise GensimError(
                f"{self.files[key]['path']} is no {self.kind(key)} ({error})."
            ) from None
        return names, [
            (causes[i], names[j], 0, cells[i, j]) for i, j in zip(*cells.nonzero(), strict=True)
        ]


def _lag(text: str) -> int:
    if not (float(text).is_integer() and float(text) >= 0):
        raise ValueError(f"the lag {text} is no whole number of steps")
    return int(float(text))


def _column(said: dict[str, Any], names: Any, headed: bool) -> str:
    """Return the name of the column that a config describes by its header or position."""
    place = said.get("position", said.get("index"))
    return str(
        match("column", said["header"] if headed and "header" in said else names[place], names)
    )


def read_dataset(path: Path) -> Dataset:
    package = read_package(path, "dataset")
    files = package.config.get("files")
    if not (isinstance(files, dict) and all(isinstance(file, dict) for file in files.values())):
        raise GensimError("its config needs `files`, each with a `path` and its kind of `data`.")
    return Dataset(package, files)
