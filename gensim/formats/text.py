"""Reading users' files within a size limit, and writing text that stays text."""

import csv
import gzip
import io
import os
import re
import shutil
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from causal_gensim.noise.errors import GensimError

PathLike = str | os.PathLike[str]
MIB = 2**20

# A spreadsheet runs a cell that starts like a formula, unless it is a plain number.
_FORMULA = re.compile(r"'*(?:[=@\t\r]|[+-](?!\d*\.?\d*(?:[eE][+-]?\d+)?\Z))")


def as_path(given: PathLike) -> Path:
    """Expand a leading ~. `Path.expanduser` would fail on a name such as ~$book.xlsx."""
    return Path(os.path.expanduser(given))  # noqa: PTH111


def read_bytes(path: Path, limit: int) -> bytes:
    """Return a file's content, unpacked if its name ends in .gz."""
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            content: bytes = file.read(limit + 1)
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise GensimError(f"cannot read the file ({reason}). Check its path and type.") from None
    if len(content) > limit:
        raise GensimError(f"the file holds more than the limit of {limit / MIB:,.0f} MiB.")
    return content


def decode(content: bytes) -> str:
    """Return UTF-8 text, without a byte-order mark and with plain line feeds."""
    try:
        return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig").read()
    except UnicodeDecodeError as error:
        raise GensimError(f"byte {error.start + 1} is not UTF-8 text. Save it as UTF-8.") from None


def text_pieces(path: Path) -> Iterator[str]:
    """Yield a file as `decode` would return it, in pieces of whole lines."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            while piece := file.read(MIB // 2):
                yield piece + file.readline()
    except UnicodeDecodeError:
        raise GensimError("it is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise GensimError(f"cannot read the file ({error.strerror}).") from None


def natural_order(name: str) -> list[int | str]:
    """A sort key under which entry2 comes before entry10."""
    return [
        (int(part) if k % 2 else part) for k, part in enumerate(re.split(r"(\d+)", name.lower()))
    ]


def write_text(path: Path, text: str) -> None:
    path.write_text(text, encoding="utf-8", newline="\n")


@contextmanager
def scratch_beside(path: Path) -> Iterator[Path]:
    """Yield an unused name, and afterwards remove any file or folder that has it."""
    partial = path.absolute().parent / f".partial-{os.getpid()}-{path.name}"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield partial
        finally:
            shutil.rmtree(partial) if partial.is_dir() else partial.unlink(missing_ok=True)
    except OSError as error:
        raise GensimError(f"{path}: cannot write it ({error.strerror or error}).") from None


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a file name to write to, which takes the place of `path` only if all goes well."""
    with scratch_beside(path) as partial:
        yield partial
        partial.replace(path)


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Yield a folder to fill, whose content moves to `path` only if all goes well."""
    with scratch_beside(path) as partial:
        if path.exists() and not (path.is_dir() and not any(path.iterdir())):
            raise GensimError(f"{path} exists and is not empty. Choose a new folder.")
        partial.mkdir()
        yield partial
        path.mkdir(exist_ok=True)
        for part in list(partial.iterdir()):
            shutil.move(part, path)


def inert(cell: str) -> str:
    """Mark a cell that a spreadsheet would run with a leading apostrophe."""
    return "'" + cell if _FORMULA.match(cell) else cell


def from_inert(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def csv_text(rows: Iterable[Sequence[object]]) -> str:
    buffer = io.StringIO()
    cells = ([inert(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    csv.writer(buffer, lineterminator="\n").writerows(cells)
    return buffer.getvalue()
