"""See.4C's HDF5 files: inputs are GNU Octave structs, and forecasts are flat."""

from pathlib import Path
from typing import IO, Any

import h5py
import numpy as np

from causal_gensim.noise.errors import GensimError

MAX_CELLS = 2**28

_RANGE = np.dtype([("base", "<f8"), ("limit", "<f8"), ("increment", "<f8")])


def write_input(path: Path, frames: Any, times: Any) -> None:
    """Write frames and their numbers. The 2017 kit reads nothing if there is a root /t as well."""
    with path.open("w+b") as raw, h5py.File(raw, "w") as file:  # A full disk is then an OSError.
        fields = _variable(file, "X", "scalar struct").create_group("value")
        _variable(fields, "X", "float matrix")["value"] = frames
        if (np.diff(times) == 1).all():
            span = np.array((times[0], times[-1], 1), _RANGE)
            index = _variable(fields, "t", "range").create_dataset("value", data=span)
            index.attrs["OCTAVE_RANGE_NELEM"] = np.int32(len(times))
        else:
            _variable(fields, "t", "matrix")["value"] = np.array(times, np.float64)[:, np.newaxis]


def _variable(parent: Any, name: str, kind: str) -> Any:
    group, text = parent.create_group(name), h5py.h5t.C_S1.copy()
    group.attrs["OCTAVE_NEW_FORMAT"] = np.uint8(1)
    text.set_size(len(kind) + 1)  # Null-terminated, as Octave has it.
    group.create_dataset("type", (), h5py.Datatype(text))[()] = np.bytes_(kind)
    return group


def write_forecast(path: Path, frames: Any) -> None:
    with path.open("w+b") as raw, h5py.File(raw, "w") as file:
        file["X"], file["t"] = frames, np.arange(1, len(frames) + 1)


def read_frames(source: Path | IO[bytes], *, shape: tuple[int, ...] | None = None) -> Any:
    """Return the frames of a file in either layout. Any `shape` is checked before reading."""
    try:
        with h5py.File(source, "r") as file:
            frames = _own(file, "X")
            if isinstance(frames, h5py.Group):
                frames = _own(_own(_own(frames, "value"), "X"), "value")
            if not isinstance(frames, h5py.Dataset) or frames.dtype.kind not in "fiu":
                raise GensimError("it holds no frames. Store numbers as the dataset /X.")
            if frames.external or frames.is_virtual:
                raise GensimError("its frames lie in another file. Store them in this one.")
            fits = frames.shape == shape if shape else frames.ndim == 3
            if not fits:
                wanted = shape or "(time, row, column)"
                raise GensimError(f"its frames have the shape {frames.shape}. Write {wanted}.")
            if frames.size > MAX_CELLS:
                raise GensimError(f"it holds more than the limit of {MAX_CELLS:,} pixels.")
            return frames[()]
    except (OSError, KeyError, RuntimeError, TypeError):
        raise GensimError(
            "it is not a whole HDF5 file. Write it with h5py, and close it."
        ) from None


def _own(group: Any, name: str) -> Any:
    """Return a member, or None if it is absent or only a link, which could lead to the truth."""
    link = group.get(name, getlink=True) if isinstance(group, h5py.Group) else None
    return group[name] if isinstance(link, h5py.HardLink) else None
