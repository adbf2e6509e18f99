"""Scoring forecasts of frames."""

import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from causal_gensim.formats.frames import read_frames
from causal_gensim.formats.text import MIB
from causal_gensim.noise.errors import ReleaseError, SubmissionError, located
from causal_gensim.noise.records import Floats
from causal_gensim.releases.release import Release
from causal_gensim.scoring.archives import collect


class Step(NamedTuple):
    """What a step reveals, and the frames that follow, which its forecast is scored against."""

    number: int
    frames: Any
    answer: Any


def stream_file(release: Release, number: int) -> Path:
    if release._bare:
        return release.path / f"adapt/X{number}.h5"
    return release._file(f"private/adapt/X{number}.h5")


def stored_steps(release: Release) -> Iterator[Step]:
    def frames(number: int) -> Any:
        with located(path := stream_file(release, number), ReleaseError):
            found = read_frames(path)
            if len(found) < horizon or not np.isfinite(found).all():
                raise ReleaseError(f"it needs {horizon} or more frames, with no NaN.")
            return found

    horizon = release.manifest["horizon"]
    shown = frames(0)
    for number in range(release.manifest["steps"]):
        following = frames(number + 1)
        if following.shape[1:] != shown.shape[1:]:
            raise ReleaseError(f"{release.path}: the frames change size at X{number + 1}.h5.")
        yield Step(number, shown, following[:horizon])
        shown = following


def frame_errors(forecast: Any, answer: Any) -> Floats:
    """Return each frame's mean squared error."""
    with np.errstate(over="ignore"):
        return np.asarray(((np.asarray(forecast, np.float64) - answer) ** 2).mean(axis=(1, 2)))


def checked_errors(source: Path, step: Step) -> Floats:
    with located(f"step {step.number}: Y{step.number}.h5", SubmissionError):
        forecast = read_frames(source, shape=step.answer.shape)
        if not np.isfinite(errors := frame_errors(forecast, step.answer)).all():
            raise SubmissionError("it holds NaN, infinity or huge values. Predict every pixel.")
        if forecast.dtype.kind != "f" and forecast.max() > 1 >= step.answer.max():
            raise SubmissionError(
                "it holds whole numbers, and pixels run from 0 to 1. Divide by 255."
            )
    return errors


def submitted_errors(release: Release, source: Path) -> Floats:
    """Return the mean squared error of each step and horizon in a folder or archive of Y files."""
    limit = MIB + 16 * next(stored_steps(release)).answer.size
    with located(source, SubmissionError):
        found = collect(source, {f"y{n}.h5": limit for n in range(release.manifest["steps"])})
        errors = []
        for step in stored_steps(release):
            if (file := found.files.pop(f"y{step.number}.h5", None)) is None:
                code = " It holds code, which `gensim run` takes." * ("predict.sh" in found.others)
                raise SubmissionError(f"step {step.number}: Y{step.number}.h5 is missing.{code}")
            errors.append(checked_errors(file[1], step))
    return np.array(errors)


def reference_errors(release: Release) -> dict[str, Floats]:
    """Return the errors of persistence and, where there is one, of the oracle."""
    errors: dict[str, list[Floats]] = {"persistence": []}
    for step in stored_steps(release):
        errors["persistence"].append(frame_errors(step.frames[-1], step.answer))
        if (name := f"private/oracle/Y{step.number}.h5") in release.manifest["files"]:
            errors.setdefault("oracle", []).append(checked_errors(release._file(name), step))
    return {name: np.array(each) for name, each in errors.items()}


def rmse(errors: Iterable[Any]) -> float | None:
    squares = np.asarray(errors)
    return math.sqrt(squares.mean()) if squares.size else None


def video_figures(release: Release, errors: Floats) -> dict[str, Any]:
    references = reference_errors(release)
    own, worst, best = map(rmse, (errors, references["persistence"], references.get("oracle", ())))
    touched = np.isin(np.arange(len(errors)), release.manifest.get("manipulated_steps", []))
    skill = None
    if own is not None and worst is not None and best is not None and best < worst:
        skill = (worst - own) / (worst - best)
    return {
        "rmse": own,
        "frame_rmse": float(np.sqrt(errors).mean()),
        "natural_rmse": rmse(errors[~touched]),
        "manipulated_rmse": rmse(errors[touched]),
        "persistence_rmse": worst,
        "oracle_rmse": best,
        "skill": skill,
        "steps": len(errors),
        "horizon_rmse": list(map(rmse, errors.T)),
    }
