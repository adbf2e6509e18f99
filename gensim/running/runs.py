"""`run`: run and score a code submission."""

import contextlib
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from causal_gensim.forecasting.scores import video_figures
from causal_gensim.formats.text import PathLike, replacing, write_text
from causal_gensim.noise.errors import GensimError, SubmissionError, located
from causal_gensim.noise.records import number
from causal_gensim.releases.release import Release, open_release
from causal_gensim.running.video import run_video
from causal_gensim.running.workspaces import workspace

SCORES = "scores.txt"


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

    The code runs with your rights, and can read whatever you can. This is no sandbox.

    Parameters
    ----------
    out
        A folder for scores.txt and the entry's predictions.
    cpu_seconds
        The budget of all its processes together: by default a second for each step of a video, and
        at least a minute.
    timeout
        The wall-clock seconds that any one call may take; by default as many as the budget.
    python
        The interpreter that the entry gets as ``python``; by default this one.
    """
    opened, source = open_release(release), Path(code).expanduser()
    if opened.kind != "video":
        raise GensimError(f"{opened.path} is not a video release.")
    default = max(60, opened.manifest["steps"])
    budget = number("cpu_seconds", default if cpu_seconds is None else cpu_seconds, 0.01)
    wait = number("timeout", budget if timeout is None else timeout, 0.01, 1e8)
    if out is not None:
        clear_scores(Path(out).expanduser())
    with tempfile.TemporaryDirectory(prefix="gensim-") as kept:
        with located(source, SubmissionError), workspace(source, "predict.sh", python) as space:
            errors, used = run_video(
                opened, space, Path(kept), budget, wait, progress or (lambda *_: None)
            )
        result = video_figures(opened, errors) | {"cpu_seconds": used}
        if out is not None:
            write_scores(result, Path(out).expanduser())
            shutil.copytree(
                kept, Path(out).expanduser(), dirs_exist_ok=True, copy_function=shutil.copyfile
            )
    return result


def clear_scores(folder: Path) -> None:
    """Remove an earlier entry's scores, lest they pass for those of one that fails."""
    with contextlib.suppress(OSError):
        if b"\nDuration: " in (folder / SCORES).read_bytes():
            (folder / SCORES).unlink()


def write_scores(result: dict[str, Any], folder: Path) -> None:
    with replacing(folder / SCORES) as path:
        write_text(path, f"RMSE: {result['rmse']:.12f}\nDuration: {result['cpu_seconds']:.3f}\n")
