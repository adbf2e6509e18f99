"""`run`: run and score a code submission."""

import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from causal_gensim.formats.outputs import check_folder, output_folder
from causal_gensim.formats.text import PathLike, as_path, write_text, writing_to
from causal_gensim.noise.errors import GensimError, located
from causal_gensim.noise.records import number
from causal_gensim.releases.release import Release, open_release
from causal_gensim.reports.progress import Progress, reporter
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
    force: bool = False,
    progress: Progress = None,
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
    force
        Replace an earlier entry's files in `out`.
    progress
        True for a progress bar, or a function of the steps done and their total.
    """
    opened, source = open_release(release), as_path(code)
    if opened.kind in ("graph", "series") or not (opened.sets or opened.kind == "video"):
        raise GensimError(f"{opened.path} has nothing to predict, so no code to run. Use score.")
    default = default_budget(opened)
    budget = number("cpu_seconds", default if cpu_seconds is None else cpu_seconds, 0.01)
    wait = number("timeout", budget if timeout is None else timeout, 0.01, 1e8)
    if python is not None:
        as_path(python)  # Refuses what is no path.
    folder = None if out is None else as_path(out)
    if folder:
        clear_scores(folder, _answer_files(opened), force=force)
    with (
        reporter(progress, "Running") as advance,
        tempfile.TemporaryDirectory(prefix="gensim-") as kept,
    ):
        script = "predict.sh" if opened.kind == "video" else "test.sh"
        with located(source), workspace(source, script, python) as space:
            if opened.kind == "video":
                errors, used = run_video(opened, space, Path(kept), budget, wait, advance)
                result = video_figures(opened, errors) | {"cpu_seconds": used}
            else:
                from causal_gensim.running.rules import Referee

                referee = Referee(opened, space, budget, wait)
                result = referee.check(Path(kept), advance) | {"cpu_seconds": referee.used}
        if folder:
            write_results(result, folder, Path(kept).iterdir(), force=force)
    return result


def default_budget(release: Release) -> int:
    """Return the CPU seconds that an entry gets."""
    return max(60, int(release.manifest["steps"])) if release.kind == "video" else TABULAR_SECONDS


def _answer_files(release: Release) -> list[str]:
    if release.kind == "video":
        return [f"Y{step}.h5" for step in range(release.manifest["steps"])]
    endings = ("test.predict", "feat.ulist", "feat.slist")
    return [f"{name}_{ending}" for name in release.sets for ending in endings]


def clear_scores(folder: Path, answers: Iterable[str], *, force: bool) -> None:
    """Check the folder, and remove an earlier entry's scores, lest they pass for this one's."""
    check_folder(folder, force=force, names=[SCORES, *answers])
    with writing_to(path := folder / SCORES):
        if path.exists() and b"\nDuration: " in path.read_bytes():
            path.unlink()


def write_results(
    result: dict[str, Any], folder: Path, answers: Iterable[Path], *, force: bool
) -> None:
    """Write scores.txt and copy the entry's answers, if it has earned a score."""
    title, value = (
        ("RMSE", result["rmse"]) if "rmse" in result else ("Tscore", result["mean_tscore"])
    )
    if value is None:
        return
    with output_folder(folder, force=force, shared=True) as root:
        write_text(root / SCORES, f"{title}: {value:.12f}\nDuration: {result['cpu_seconds']:.3f}\n")
        for path in answers:
            shutil.copyfile(path, root / path.name)
