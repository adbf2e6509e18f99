"""Reading back the data files that `writers` wrote, a batch at a time."""

import csv
import itertools
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from causal_gensim.formats.writers import PARTS
from causal_gensim.noise.records import Floats

_ROWS = 4096
_EMPTY = re.compile(r'^""|(?<![^,])(?=[,\n])')


def read_cells(path: Path) -> Iterator[Floats]:
    """Yield a data file's rows in batches, one example to an array row."""
    if path.is_dir():
        for part in sorted(path.glob(PARTS)):
            yield from read_cells(part)
    elif path.suffix == ".parquet":
        import pyarrow.parquet

        with pyarrow.parquet.ParquetFile(path) as file:
            for batch in file.iter_batches(_ROWS):
                columns = [column.to_numpy(zero_copy_only=False) for column in batch.columns]
                yield np.array(columns, np.float64).T
    elif path.suffix == ".h5":
        import h5py

        with h5py.File(path, "r") as file:
            for start in range(0, len(file["X"]), _ROWS):
                yield file["X"][start : start + _ROWS].astype(np.float64)
    else:
        with path.open(encoding="utf-8", newline="") as file:
            if path.suffix == ".csv":
                next(csv.reader(file), None)
            while lines := list(itertools.islice(file, _ROWS)):
                if path.suffix == ".csv":
                    lines = [_EMPTY.sub("nan", line).replace(",", " ") for line in lines]
                yield np.loadtxt(lines, ndmin=2)
