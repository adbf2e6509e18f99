"""The See.4C protocol: reveal a file, call `predict.sh`, take its forecast, and only then go on."""

import logging
import os
import shutil
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from causal_gensim.execution.confinement import confined
from causal_gensim.execution.processes import Process
from causal_gensim.execution.workspaces import Workspace
from causal_gensim.noise.errors import SubmissionError, located
from causal_gensim.noise.records import Floats
from causal_gensim.releases.stored import StoredRelease
from causal_gensim.reports.progress import Advance
from causal_gensim.reports.results import Scores
from causal_gensim.tasks.base import CodeRules, Limits
from causal_gensim.tasks.video.scoring import checked_errors, video_figures
from causal_gensim.tasks.video.stream import stored_steps, stream_file, stream_sizes

log = logging.getLogger(__name__)

# One shell makes every call, so that one budget covers them and whatever they leave running.
_CALLER = 'while read -r step; do bash predict.sh "$step" "$@" >&2 </dev/null; echo $?; done'


def rules(release: StoredRelease) -> CodeRules:
    steps = stream_sizes(release).steps
    return CodeRules(
        "predict.sh", max(60, steps), [f"Y{n}.h5" for n in range(steps)], ("RMSE", "rmse")
    )


def run(
    release: StoredRelease, space: Workspace, kept: Path, limits: Limits, advance: Advance
) -> Scores:
    errors, used = run_video(release, space, kept, limits, advance)
    return video_figures(release, errors) | {"cpu_seconds": used}


def run_video(
    release: StoredRelease,
    space: Workspace,
    kept: Path,
    limits: Limits,
    advance: Advance,
    *,
    confine: bool = False,
) -> tuple[Floats, float]:
    """Return the errors by step and horizon, and the CPU time. The forecasts are left in `kept`.

    With `confine`, the entry reaches no file but its own and the system's, and no network.
    """
    inputs, outputs = space.root / "input", space.root / "output"
    public = release.path if release.manifest.format_version is None else release.path / "public"
    for folder in (inputs / "adapt", inputs / "train", outputs):
        folder.mkdir(parents=True)
    for path in (
        *public.glob("train/*/*.h5"),
        *public.glob("clamps.csv"),
        *public.glob("train_clamps.csv"),
    ):
        (copy := inputs / path.relative_to(public)).parent.mkdir(exist_ok=True)
        shutil.copyfile(path, copy)
    space.supply("makeready.sh", ': > "$1.ready"')
    command: Sequence[str | Path] = ("bash", "-c", _CALLER, "caller", inputs, outputs, space.code)
    env = space.env
    if confine:
        (home := space.root / "home").mkdir()
        command = confined(command, [space.root], [space.root / "code", outputs, home])
        env = env | {"HOME": str(home), "TMPDIR": str(home)}
    errors, unready = [], []
    with Process(
        command, cwd=space.code, env=env, cpu_seconds=limits.cpu_seconds, timeout=limits.timeout
    ) as entry:
        for step in stored_steps(release):
            name = f"Y{step.number}.h5"
            with located(f"step {step.number}"):
                try:
                    shutil.copyfile(
                        stream_file(release, step.number), inputs / f"adapt/X{step.number}.h5"
                    )
                except OSError as error:
                    raise SubmissionError(f"cannot reveal its input ({error.strerror}).") from None
                if (status := entry.ask(str(step.number))) != "0":
                    raise entry.failure(f"predict.sh failed, with exit status {status}.")
                if not _take(outputs / name, kept / name):
                    raise entry.failure(f"predict.sh wrote no {name}.")
            errors.append(checked_errors(kept / name, step))
            if not (outputs / f"Y{step.number}.ready").exists():
                unready.append(step.number)
            advance(step.number + 1, stream_sizes(release).steps)
        with located(f"step {len(errors) - 1}"):
            usage = entry.finish()
    if unready:
        log.warning("At step %d it did not call makeready.sh, as See.4C required.", unready[0])
    return np.array(errors), usage.cpu_seconds


def _take(forecast: Path, copy: Path) -> bool:
    """Copy a forecast, lest the entry mend it once the next file has shown the answer.

    A link could lead to that answer. It is refused on opening, so none can slip in after a check.
    """
    if not forecast.is_file():
        return False
    try:
        opened = os.open(forecast, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    except OSError:
        return False
    with os.fdopen(opened, "rb") as source, copy.open("wb") as target:
        shutil.copyfileobj(source, target)
    return True
