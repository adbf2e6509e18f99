"""A temporary folder with a copy of an entrant's code, which is thus free to keep a cache."""

import os
import shlex
import shutil
import stat
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from causal_gensim.execution.processes import check_system
from causal_gensim.noise.errors import GensimError, SubmissionError

MAX_CODE_BYTES = 2**32
MAX_CODE_FILES = 100_000


class Workspace(NamedTuple):
    root: Path
    code: Path
    env: dict[str, str]

    def supply(self, name: str, body: str) -> None:
        """Put a shell script on the entry's PATH."""
        (script := self.root / "bin" / name).write_text(f"#!/bin/sh\n{body}\n")
        script.chmod(0o755)


@contextmanager
def workspace(source: Path, script: str, python: str | None) -> Iterator[Workspace]:
    """Copy the folder or zip that holds `script`, and give it `python`, or ours, by that name."""
    check_system()
    if not (interpreter := shutil.which(python or sys.executable)):
        raise GensimError(f"{python} is not a program that can be run. Check its path.")
    with tempfile.TemporaryDirectory(prefix="gensim-") as folder:
        root = Path(folder)
        (root / "bin").mkdir()
        path = os.pathsep.join([str(root / "bin"), os.environ.get("PATH", os.defpath)])
        space = Workspace(root, _copy(source, root / "code", script), {**os.environ, "PATH": path})
        for name in ("python", "python3"):
            space.supply(name, f'exec {shlex.quote(str(Path(interpreter).absolute()))} "$@"')
        yield space


def _copy(source: Path, folder: Path, script: str) -> Path:
    try:
        if source.is_dir():
            _entry_point(source, script)  # Before copying what may be the wrong, huge folder.
            shutil.copytree(source, folder, ignore=shutil.ignore_patterns(".git", ".venv"))
        else:
            with zipfile.ZipFile(source) as archive:
                members = archive.infolist()
                if (
                    len(members) > MAX_CODE_FILES
                    or sum(m.file_size for m in members) > MAX_CODE_BYTES
                ):
                    raise SubmissionError(
                        f"it is past the limit of {MAX_CODE_FILES:,} files or {MAX_CODE_BYTES:,} "
                        "bytes."
                    )
                archive.extractall(folder)
    except (OSError, zipfile.BadZipFile, RuntimeError) as error:
        reason = getattr(error, "strerror", None) or error
        raise SubmissionError(f"cannot read it ({reason}). Give a folder or a .zip.") from None
    for path in (folder, *folder.rglob("*")):  # A zip forgets what is executable.
        path.chmod(path.stat().st_mode | stat.S_IRWXU)
        if path.suffix == ".sh" and path.is_file():  # As Windows editors save them.
            path.write_bytes(
                path.read_bytes().removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")
            )
    return _entry_point(folder, script).parent


def _entry_point(folder: Path, script: str) -> Path:
    for pattern in (script, f"*/{script}", f"*/*/{script}"):
        if found := [path for path in folder.glob(pattern) if "__MACOSX" not in path.parts]:
            if len(found) > 1:
                raise SubmissionError(
                    f"it holds {len(found)} files named {script}. Keep one entry."
                )
            return found[0]
    raise SubmissionError(f"it holds no {script}. Put that at the top of the folder or zip.")
