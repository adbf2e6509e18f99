"""The one rule for every command's output.

It appears whole or not at all, never lands inside a release, and replaces a file only with `force`.
"""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from causal_gensim.formats.text import put_in_place, scratch_beside, writing_to
from causal_gensim.noise.errors import GensimError, listing
from causal_gensim.noise.records import flag

MANIFEST = "private/manifest.json"
RELEASE_FORMAT = "causal-gensim release"


def check_outside_releases(folder: Path, output: Path) -> None:
    """Refuse an `output` whose `folder` is a release, or lies in one."""
    # Both as typed and through links, as a release's public/ or private/ may itself be a link.
    for top in (folder.resolve(), *folder.resolve().parents, *_typed_parents(folder)):
        if (top / MANIFEST).is_file():
            with (top / MANIFEST).open("rb") as file:
                if RELEASE_FORMAT.encode() in file.read(4096):
                    raise GensimError(
                        f"{output} lies inside the release {top}. Choose a place outside it."
                    )


def _typed_parents(folder: Path) -> list[Path]:
    return [] if ".." in folder.parts else list(folder.absolute().parents)


def check_file(path: Path, *, force: bool) -> None:
    """Refuse a file that may not be written. Call it before the work, to refuse early."""
    with writing_to(path):
        check_outside_releases(path.resolve().parent, path)
        check_outside_releases(path.parent, path)
        if path.is_dir():
            raise GensimError(f"{path} is a folder, and is never replaced. Choose another name.")
        if path.exists() and not path.is_file():
            raise GensimError(f"{path} is no ordinary file. Choose another name.")
        if path.exists() and not flag("force", force):
            raise GensimError(f"{path} exists. Replace it with --force, or choose another name.")


def check_folder(path: Path, *, force: bool, names: Iterable[str] | None = None) -> None:
    """Refuse a folder that may not be written.

    With `names`, the output is those files, and others may be beside them. Without, it is the
    whole folder.
    """
    with writing_to(path):
        check_outside_releases(path, path)
        if path.exists() and not path.is_dir():
            raise GensimError(f"{path} is a file, and this writes a folder. Choose another name.")
        if names is None and not flag("force", force) and path.exists() and any(path.iterdir()):
            raise GensimError(
                f"{path} exists and is not empty. Choose a new folder, or replace an earlier "
                "output with --force."
            )
    for name in names or ():
        check_file(path / name, force=force)


@contextmanager
def output_file(path: Path, *, force: bool) -> Iterator[Path]:
    """Yield a name to write to, which becomes `path` only if all goes well."""
    check_file(path, force=force)
    with scratch_beside(path) as scratch:
        yield (new := scratch / path.name)
        check_file(path, force=force)  # Something may have arrived.
        put_in_place(new, path)


@contextmanager
def output_folder(path: Path, *, force: bool, shared: bool = False) -> Iterator[Path]:
    """Yield a folder to fill, whose files move to `path` only if all goes well.

    Unless `path` is `shared` with other files, it may hold only those that are written again:
    any other would be lost, or pass for a part of the output.
    """
    check_folder(path, force=force, names=() if shared else None)
    with scratch_beside(path) as scratch:
        (new := scratch / "new").mkdir()
        yield new
        names = _files_in(new)
        check_folder(path, force=force, names=names)
        # Even in a shared folder, each subfolder of the output is the output's own.
        own = {name.partition("/")[0] for name in names} if shared else {""}
        present = {
            (Path(part) / name).as_posix() for part in own for name in _files_in(path / part)
        }
        present = {name for name in present if not name.startswith(scratch.name)}
        if others := sorted(present.difference(names)):
            raise GensimError(
                f"{path} is not empty, and holds files that are no part of this output "
                f"({listing(others)}). Move them away, or choose a new folder."
            )
        if path.exists():
            _merge(new, path, names, scratch / "old")
        else:
            put_in_place(new, path)


def _files_in(folder: Path) -> list[str]:
    files = (path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())
    return sorted(path.relative_to(folder).as_posix() for path in files)


def _merge(new: Path, folder: Path, names: list[str], old: Path) -> None:
    """Move files into an existing folder. If one cannot be moved, put all back as it was."""
    begun = []
    try:
        for name in names:
            if (folder / name).exists():
                (old / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(folder / name, old / name)
            begun.append(name)
            put_in_place(new / name, folder / name)
    except BaseException:
        for name in begun:
            if (old / name).exists():
                (old / name).replace((folder / name).resolve())
            elif (folder / name).exists():
                (folder / name).unlink()
        raise
