"""The audit of a video: persistence, a forecaster without and with the clamps, and the oracle."""

import itertools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import stdtrit

from causal_gensim.formats.frames import write_forecast
from causal_gensim.noise.errors import listing
from causal_gensim.noise.records import Floats
from causal_gensim.releases.manifest import MODEL
from causal_gensim.releases.stored import StoredRelease
from causal_gensim.reports.figures import line_plot, panels
from causal_gensim.reports.findings import Finding, finding
from causal_gensim.reports.pages import Picture, Section, picture
from causal_gensim.reports.results import AuditFigures
from causal_gensim.tasks.base import Assessment, AuditOptions, TableRows, stored_recipe
from causal_gensim.tasks.video import planning
from causal_gensim.tasks.video.forecasting import announced, forecasts
from causal_gensim.tasks.video.previews import contact_sheet
from causal_gensim.tasks.video.scoring import frame_errors, influences, reference_errors, rmse
from causal_gensim.tasks.video.stream import (
    PUBLIC_CLAMPS,
    STEPS_PER_CLIP,
    TRAIN_CLAMPS,
    stored_steps,
    stream_sizes,
)

LEAST_SAVING = 0.1
"""Of the RMSE in the disclosed steps."""

_UNAWARE, _AWARE = "pixels alone", "pixels and clamps"


def assess(release: StoredRelease, options: AuditOptions) -> Assessment:
    sizes, references = stream_sizes(release), reference_errors(release)
    steps, clamps = np.arange(sizes.steps), announced(release, PUBLIC_CLAMPS)
    touched = np.isin(steps, sizes.manipulated_steps)
    disclosed = touched & np.isin(steps // STEPS_PER_CLIP, [clip for _, clip in clamps])
    errors = {"persistence": references["persistence"]}
    if release.has(MODEL):
        errors |= _forecaster_errors(release, options) | references
    figures: AuditFigures = {
        "forecasts": {
            name: {
                "rmse": rmse(own),
                "error": float(np.linalg.norm(influences(own))),
                "natural_rmse": rmse(own[~touched]),
                "manipulated_rmse": rmse(own[touched]),
                "disclosed_rmse": rmse(own[disclosed]),
            }
            for name, own in errors.items()
        }
    }
    words, about, findings = "Real footage has no oracle.", "", []
    if release.has(MODEL):
        gain = _saving(errors["persistence"], errors["oracle"])
        words = f"The oracle, which knows the model, saves {gain:.0%} of persistence's error."
        about = (
            "Persistence repeats the last frame. One forecaster, trained on public/ alone, runs "
            "without the disclosed clamps and with them. The oracle knows the model and the true "
            "factors. Lower is better, and error is the standard error of the RMSE."
        )
        findings = [_examples(release)]
        if disclosed.any():
            figures["clamps"] = worth = _worth(errors[_UNAWARE], errors[_AWARE], disclosed)
            findings += _worth_findings(release, worth)
            words += (
                f" A forecaster that sees only public/ saves {worth['disclosed_saving']:.0%} of "
                "its error in the disclosed steps by using the clamps."
            )
    openings = list(itertools.islice(stored_steps(release), 0, 6 * STEPS_PER_CLIP, STEPS_PER_CLIP))
    sheet = contact_sheet([step.frames[-len(openings[0].frames) :] for step in openings])
    sections = [
        Section("Does causality pay?", about, pictures=[_horizons(errors)]),
        Section("The data", pictures=[_frames(sheet)]),
    ]
    facts = {
        "Task": f"Forecast the next {sizes.horizon} frames of video",
        "Metric": "RMSE over all pixels; lower is better",
        "Training clips": f"{sizes.train_clips:,}",
        "Steps": f"{sizes.steps:,}, of which {touched.sum():,} are manipulated and "
        f"{disclosed.sum():,} of those disclosed",
    }
    return Assessment(findings, figures, words, sections, facts)


def _forecaster_errors(release: StoredRelease, options: AuditOptions) -> dict[str, Floats]:
    unaware, aware, steps = [], [], stream_sizes(release).steps
    options.advance(0, steps)
    for step, without, with_clamps in forecasts(release):
        unaware.append(frame_errors(without, step.answer))
        aware.append(frame_errors(with_clamps, step.answer))
        options.advance(step.number + 1, steps)
    return {_UNAWARE: np.array(unaware), _AWARE: np.array(aware)}


def _saving(before: Floats, after: Floats) -> float:
    return float(1 - np.sqrt(after.mean() / before.mean())) if before.any() else 0.0


def _worth(unaware: Floats, aware: Floats, disclosed: Any) -> dict[str, float]:
    """Both forecasts are of the same clips, so the gain's standard error is a paired one."""
    return {
        "disclosed_saving": _saving(unaware[disclosed], aware[disclosed]),
        "stream_saving": _saving(unaware, aware),
        "gain": float(np.sqrt(unaware.mean()) - np.sqrt(aware.mean())),
        "gain_error": float(np.linalg.norm(influences(unaware) - influences(aware))),
    }


def _examples(release: StoredRelease) -> Finding:
    """Can an entrant learn from the training clips what each disclosed clamp does?"""
    told = {clamp.factor for clamp in announced(release, PUBLIC_CLAMPS).values()}
    trained = announced(release, TRAIN_CLAMPS)
    faults = []
    if not told:
        faults.append(
            "The stream has no disclosed clamp. Give video.clamps an entry with disclosed: true, "
            "or raise its share or steps."
        )
    elif not release.has(TRAIN_CLAMPS):
        faults.append("No training clamp is listed. Set video.clamp_training: true.")
    elif unseen := sorted(told - {clamp.factor for clamp in trained.values()}):
        faults.append(f"No training clip has a clamp on {listing(unseen)}. Raise train_clips.")
    sound = f"{len(trained):,} training clips are manipulated, on every factor that is announced."
    return finding("clamps to learn from", faults, sound)


def _worth_findings(release: StoredRelease, worth: Mapping[str, float]) -> list[Finding]:
    remedy = "Raise the sd of the disclosed entries of video.clamps, or train_clips."
    if not release.has(TRAIN_CLAMPS):
        remedy = "Set video.clamp_training: true."
    elif stored_recipe(release, planning)[0].video.scene == "linear":
        remedy = "Set video.scene: head, as a linear scene draws a factor anew in each clip."
    saved = f"Using the clamps saves {worth['disclosed_saving']:.1%} of the RMSE in their steps."
    few = [f"{saved} That is under {LEAST_SAVING:.0%}."]
    gained = (
        f"Over the whole stream the clamps save {worth['stream_saving']:.1%} of the RMSE: "
        f"{worth['gain']:.2g}, with a standard error of {worth['gain_error']:.2g}."
    )
    clips = -(-stream_sizes(release).steps // STEPS_PER_CLIP)
    clear = clips > 1 and worth["gain"] > stdtrit(clips - 1, 0.975) * worth["gain_error"]
    noisy = [f"{gained} That is within noise."]
    if worth["disclosed_saving"] >= LEAST_SAVING:
        few, remedy = [], "Raise steps, or the share of the disclosed entries of video.clamps."
    return [
        finding("clamps pay", few, saved, remedy=remedy),
        finding("clamps move the score", [] if clear else noisy, gained, remedy=remedy),
    ]


def tables(figures: AuditFigures) -> list[TableRows]:
    return [[{"forecast": name, **own} for name, own in figures["forecasts"].items()]]


def baselines(release: StoredRelease) -> Sequence[str]:
    return ["all", "causal"] if release.has(MODEL) else ["all"]


def write_baseline(release: StoredRelease, name: str, folder: Path) -> None:
    if name == "causal":
        for step, _, aware in forecasts(release):
            write_forecast(folder / f"Y{step.number}.h5", aware)
        return
    for step in stored_steps(release):
        write_forecast(folder / f"Y{step.number}.h5", step.frames[[-1] * len(step.answer)])


def _frames(sheet: Floats) -> Picture:
    figure, (axes,) = panels(1, 9.5, 9.5 * sheet.shape[0] / sheet.shape[1])
    axes.imshow(sheet, cmap="gray", vmin=0, vmax=1, interpolation="nearest")
    axes.axis("off")
    return picture("The first clips of the stream, one to a row.", figure)


def _horizons(errors: Mapping[str, Floats]) -> Picture:
    curves = {name: np.sqrt(own.mean(axis=0)).tolist() for name, own in errors.items()}
    figure, axes = line_plot(
        range(1, len(curves["persistence"]) + 1), curves, ("Frames ahead", "RMSE")
    )
    axes.set_ylim(0)
    return picture("Error by horizon.", figure)
