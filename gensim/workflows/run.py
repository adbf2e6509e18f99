"""`run`: run and score a code submission."""

import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path

from causal_gensim.execution.workspaces import workspace
from causal_gensim.formats.outputs import check_folder, output_folder
from causal_gensim.formats.text import PathLike, as_path, write_text, writing_to
from causal_gensim.noise.errors import located
from causal_gensim.noise.records import number
from causal_gensim.releases.release import Release, open_stored
from causal_gensim.reports.progress import Progress, reporter
from causal_gensim.reports.results import Scores
from causal_gensim.tasks.base import CodeRules, Limits
from causal_gensim.tasks.registry import task_of

SCORES = "scores.txt"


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
) -> Scores:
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
    opened, source = open_stored(release), as_path(code)
    if python is not None:
        as_path(python)  # Refuses what is no path.
    runner = task_of(opened).runner
    rules = runner.rules(opened)
    budget = number("cpu_seconds", rules.cpu_seconds if cpu_seconds is None else cpu_seconds, 0.01)
    limits = Limits(budget, number("timeout", budget if timeout is None else timeout, 0.01, 1e8))
    folder = None if out is None else as_path(out)
    if folder:
        clear_scores(folder, rules.answer_files, force=force)
    with (
        reporter(progress, "Running") as advance,
        tempfile.TemporaryDirectory(prefix="gensim-") as kept,
    ):
        with located(source), workspace(source, rules.script, python) as space:
            result = runner.run(opened, space, Path(kept), limits, advance)
        if folder:
            write_results(rules, result, folder, Path(kept).iterdir(), force=force)
    return result


def clear_scores(folder: Path, answers: Iterable[str], *, force: bool) -> None:
    """Check the folder, and remove an earlier entry's scores, lest they pass for this one's."""
    check_folder(folder, force=force, names=[SCORES, *answers])
    with writing_to(path := folder / SCORES):
        if path.exists() and b"\nDuration: " in path.read_bytes():
            path.unlink()


def write_results(
    rules: CodeRules, result: Scores, folder: Path, answers: Iterable[Path], *, force: bool
) -> None:
    """Write scores.txt and copy the entry's answers, if it has earned a score."""
    title, key = rules.score
    if (value := result.get(key)) is None:
        return
    with output_folder(folder, force=force, shared=True) as root:
        write_text(root / SCORES, f"{title}: {value:.12f}\nDuration: {result['cpu_seconds']:.3f}\n")
        for path in answers:
            shutil.copyfile(path, root / path.name)
