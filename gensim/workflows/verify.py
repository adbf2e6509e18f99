"""`verify`: is a release whole, and is it what its model and recipe say?"""

import logging
from pathlib import Path

from causal_gensim.formats.text import PathLike
from causal_gensim.noise.errors import GensimError, ReleaseError
from causal_gensim.releases import accepted
from causal_gensim.releases.manifest import CLUTTER
from causal_gensim.releases.release import Release, open_stored
from causal_gensim.tasks.registry import task_of


def verify(release: PathLike | Release) -> list[str]:
    """Return what is wrong with a release; an empty list means that it is sound.

    Every checksum is checked, and public/ may hold nothing else that the audit has not accepted.
    The truth files and every row are made again from what private/ stores, and compared. Each test
    set must allow a score. What could not be checked is listed too.
    """
    opened = open_stored(release)
    if opened.manifest.format_version is None:
        raise ReleaseError(f"{opened.path} is a plain See.4C folder, with no checksums to verify.")
    task = task_of(opened)
    # The build has warned of any clamp outside a fitted range already.
    ranges, silent = logging.getLogger("causal_gensim.generators.ranges"), logging.Filter("nothing")
    ranges.addFilter(silent)
    try:
        listed, vouched = opened.manifest.files, accepted.accepted(opened)
        faults = [opened.fault(name) for name in listed if name not in vouched]
        faults += [
            f"{name} is not part of the release. Remove it, or accept it in the audit."
            for name in accepted.unaccepted(opened)
            if name not in listed and Path(name).name not in CLUTTER
        ]
        return list(filter(None, faults)) or list(task.verifier.faults(opened, task.planner))
    except GensimError as error:
        return [str(error)]
    finally:
        ranges.removeFilter(silent)
