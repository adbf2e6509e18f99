"""Where a release may be built, and what it keeps of one that it replaces."""

import os
import shutil
from pathlib import Path

from causal_gensim.formats.outputs import MANIFEST, check_outside_releases
from causal_gensim.noise.errors import ReleaseError, listing
from causal_gensim.noise.records import flag
from causal_gensim.releases.manifest import files_in, read_manifest, sha256


def check_destination(destination: Path, *, force: bool) -> None:
    """Refuse a destination where anything but a release, as it was built, would be lost."""
    check_outside_releases(destination.resolve().parent, destination)
    if not destination.exists() or (destination.is_dir() and not any(destination.iterdir())):
        return
    if not (destination / MANIFEST).is_file():
        raise ReleaseError(
            f"{destination} exists and is not a release, so it is never replaced. "
            "Choose another folder with -o."
        )
    if not flag("force", force):
        raise ReleaseError(
            f"{destination} already holds a release. Replace it with --force, or choose another "
            "folder with -o."
        )
    if links := [p.relative_to(destination) for p in destination.rglob("*") if p.is_symlink()]:
        raise ReleaseError(
            f"{destination} holds links ({listing(links)}), and a new release would not go where "
            "they lead. Choose another folder with -o."
        )
    listed = read_manifest(destination)["files"]
    names = files_in(destination)
    own = [name for name in names if name not in listed]
    if own := own or [name for name in names if sha256(destination / name) != listed[name]]:
        raise ReleaseError(
            f"{destination} holds files that you have added or edited ({listing(own)}). "
            "Move them away, or choose another folder with -o."
        )


def keep_permissions(old: Path, new: Path) -> None:
    """Give a new release's folders and files the permissions and owners of those they replace."""
    if not old.is_dir():
        return
    for path in (new, *new.rglob("*")):
        if not (earlier := old / path.relative_to(new)).exists():
            continue
        before, now = earlier.stat(), path.stat()
        if (before.st_uid, before.st_gid) != (now.st_uid, now.st_gid):
            # Only root may give a file away. Anyone may choose among their own groups.
            os.chown(path, before.st_uid if os.geteuid() == 0 else -1, before.st_gid)
        shutil.copystat(earlier, path)  # This includes any access control list.
        os.utime(path, ns=(now.st_atime_ns, now.st_mtime_ns))
        if path.is_dir():
            path.chmod(before.st_mode | 0o700)  # The build itself must still write there.
