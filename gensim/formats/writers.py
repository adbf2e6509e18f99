"""Writing rows, a batch at a time, as challenge text, CSV, Parquet or HDF5.

A batch is an array with one row for each column of the file. `encode` may run in any thread, and
`append` then takes its results in order.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, final

import numpy as np

from causal_gensim.formats.text import csv_text, inert
from causal_gensim.generators.layout import Column, States


class Field(NamedTuple):
    """A column of a data file. With `states`, its cells are state numbers to show as labels."""

    name: str
    whole: bool
    states: States | None = None


class Writer(ABC):
    suffix: ClassVar[str]

    def __init__(self, path: Path, fields: Sequence[Field]) -> None:
        self.fields = fields
        self.file = self._open(path)

    @abstractmethod
    def _open(self, path: Path) -> Any: ...

    @abstractmethod
    def encode(self, cells: Column) -> Any: ...

    def append(self, encoded: Any) -> None:
        self.file.write(encoded)

    def close(self) -> None:
        self.file.close()


@final
class ChallengeWriter(Writer):
    """No header, state numbers for states, and a space after every number."""

    suffix = ".data"

    def _open(self, path: Path) -> Any:
        return path.open("wb")

    def encode(self, cells: Column) -> Any:
        return number_lines(cells, " ", whole=all(f.whole for f in self.fields), trailing=True)


@final
class CsvWriter(Writer):
    suffix = ".csv"

    def _open(self, path: Path) -> Any:
        file = path.open("wb")
        file.write(csv_text([[field.name for field in self.fields]]).encode())
        return file

    def encode(self, cells: Column) -> Any:
        if not any(field.states for field in self.fields):
            return number_lines(cells, ",", whole=all(field.whole for field in self.fields))
        fields = [
            field._replace(
                states=tuple(inert(s) if isinstance(s, str) else s for s in field.states)
            )
            if field.states
            else field
            for field in self.fields
        ]
        return _arrow_lines(_arrow_table(cells, fields), ",")


@final
class ParquetWriter(Writer):
    suffix = ".parquet"

    def _open(self, path: Path) -> Any:
        import pyarrow.parquet

        schema = self.encode(np.empty((len(self.fields), 0))).schema
        repeating = [field.name for field in self.fields if field.whole]
        return pyarrow.parquet.ParquetWriter(path, schema, use_dictionary=repeating)

    def encode(self, cells: Column) -> Any:
        return _arrow_table(cells, self.fields)


@final
class Hdf5Writer(Writer):
    """The matrix /X, a row for each example, and the names /columns. States are numbers."""

    suffix = ".h5"

    def _open(self, path: Path) -> Any:
        import h5py

        file = h5py.File(path, "w")
        file["columns"] = np.array([field.name for field in self.fields], h5py.string_dtype())
        return file

    def encode(self, cells: Column) -> Any:
        return np.ascontiguousarray(cells.T)

    def append(self, encoded: Any) -> None:
        if "X" not in self.file:
            width = len(self.fields)
            chunks = (max(1, min(len(encoded), 2**17 // width)), width)
            self.file.create_dataset(
                "X", (0, width), encoded.dtype, maxshape=(None, width), chunks=chunks
            )
        matrix = self.file["X"]
        matrix.resize(len(matrix) + len(encoded), axis=0)
        matrix[len(matrix) - len(encoded) :] = encoded


WRITERS: dict[str, type[Writer]] = {
    "challenge": ChallengeWriter,
    "csv": CsvWriter,
    "parquet": ParquetWriter,
    "hdf5": Hdf5Writer,
}

_SMALL = {
    separator: np.array(
        [
            int.from_bytes(f"{n}{separator}".encode(), "little") | (len(str(n)) + 1) << 32
            for n in range(1000)
        ]
    )
    for separator in " ,"
}


def number_lines(cells: Column, separator: str, *, whole: bool, trailing: bool = False) -> Any:
    """Return the bytes of a line for each row. Fractions get the fewest digits that read back."""
    from causal_gensim.formats._text_kernels import LARGEST, format_whole

    if whole:
        ends = (np.fmin.reduce(cells, None, initial=0), np.fmax.reduce(cells, None, initial=0))
        if (largest := max(abs(int(end)) for end in ends)) < LARGEST:
            out = np.empty(cells.size * (len(str(largest)) + 3) + cells.shape[1] + 4, np.uint8)
            cells = np.ascontiguousarray(cells)
            return out[: format_whole(cells, _SMALL[separator], ord(separator), trailing, out)].data
    import pyarrow as pa

    columns = [pa.array(column, from_pandas=separator != " ") for column in cells]
    columns += [pa.nulls(cells.shape[1], pa.int8())] * trailing
    return _arrow_lines(pa.table(columns, names=[""] * len(columns)), separator)


def _arrow_lines(table: Any, separator: str) -> Any:
    import pyarrow as pa
    import pyarrow.csv

    sink = pa.BufferOutputStream()
    options = pyarrow.csv.WriteOptions(include_header=False, delimiter=separator)
    pyarrow.csv.write_csv(table, sink, options)
    return sink.getvalue()


def _arrow_table(cells: Column, fields: Sequence[Field]) -> Any:
    import pyarrow as pa

    def array(column: Column, field: Field) -> Any:
        if field.states is None:
            values = pa.array(column, from_pandas=True)
            return values.cast(pa.int64()) if field.whole else values
        codes = column.astype(np.int16)
        if not any(isinstance(state, str) for state in field.states):
            return pa.array(field.states, pa.int64()).take(codes)
        known = [state for state in field.states if state is not None]
        places = [*range(len(known)), None]
        return pa.DictionaryArray.from_arrays(pa.array(places, pa.int16()).take(codes), known)

    return pa.table(list(map(array, cells, fields)), names=[field.name for field in fields])
