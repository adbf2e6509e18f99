"""`run`: run and score a code submission."""

import contextlib
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from causal_gensim.formats.text import PathLike, as_path, replacing, write_text
from causal_gensim.noise.errors import GensimError, located
from causal_gensim.noise.records import number
from causal_gensim.releases.release import Release, open_release
from causal_gensim.running.video import run_video
from causal_gensim.running.workspaces import workspace
from causal_gensim.scoring.video import video_figures

SCORES = "scores.txt"
TABULAR_SECONDS = 3600


def run(
    release: PathLike | Release,
    code: PathLike,
    *,
    out: PathLike | None = None,
    cpu_seconds: float | None = None,
    timeout: float | None = None,
    python: str | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> dict[str, Any]:
    """Run an entrant's folder or zip, and return its scores with the ``"cpu_seconds"`` it used.

    A video entry has predict.sh. Any other has train.sh and test.sh, and the result lists its
    ``"violations"`` of the challenge's two rules; with any, it has no mean Tscore.

    The code runs with your rights, and can read whatever you can. This is no sandbox.

    Parameters
    ----------
    out
        A folder for scores.txt and the entry's predictions.
    cpu_seconds
        The budget of all its processes together: by default an hour, or for video a second a
        step and at least a minute.
    timeout
        The wall-clock seconds that any one call may take; by default as many as the budget.
    python
        The interpreter that the entry gets as ``python``; by default this one.
    """
    opened, source = open_release(release), as_path(code)
    if opened.kind in ("graph", "series") or not (opened.sets or opened.kind == "video"):
        raise GensimError(f"{opened.path} has nothing to predict, so no code to run. Use score.")
    default = default_budget(opened)
    budget = number("cpu_seconds", default if cpu_seconds is None else cpu_seconds, 0.01)
    wait = number("timeout", budget if timeout is None else timeout, 0.01, 1e8)
    folder, advance = None if out is None else as_path(out), progress or (lambda *_: None)
    if folder:
        clear_scores(folder)
    with tempfile.TemporaryDirectory(prefix="gensim-") as kept:
        script = "predict.sh" if opened.kind == "video" else "test.sh"
        with located(source), workspace(source, script, python) as space:
            if opened.kind == "video":
                errors, used = run_video(opened, space, Path(kept), budget, wait, advance)
                result = video_figures(opened, errors) | {"cpu_seconds": used}
            else:
                from causal_gensim.running.rules import Referee

                referee = Referee(opened, space, budget, wait)
                result = referee.check(Path(kept), advance) | {"cpu_seconds": referee.used}
        if folder and write_scores(result, folder):
            shutil.copytree(kept, folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
    return result


def default_budget(release: Release) -> int:
    """Return the CPU seconds that an entry gets."""
    return max(60, int(release.manifest["steps"])) if release.kind == "video" else TABULAR_SECONDS


def clear_scores(folder: Path) -> None:
    """Remove an earlier entry's scores, lest they pass for those of one that fails."""
    with contextlib.suppress(OSError):
        if b"\nDuration: " in (folder / SCORES).read_bytes():
            (folder / SCORES).unlink()


def write_scores(result: dict[str, Any], folder: Path) -> bool:
    """Write scores.txt, if the entry has earned a score."""
    title, value = (
        ("RMSE", result["rmse"]) if "rmse" in result else ("Tscore", result["mean_tscore"])
    )
    if value is not None:
        with replacing(folder / SCORES) as path:
            write_text(path, f"{title}: {value:.12f}\nDuration: {result['cpu_seconds']:.3f}\n")
    return value is not None
