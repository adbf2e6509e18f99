"""The audit of a video: persistence beside the oracle."""

import itertools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from causal_gensim.formats.frames import write_forecast
from causal_gensim.noise.records import Floats
from causal_gensim.releases.stored import StoredRelease
from causal_gensim.reports.figures import line_plot, panels
from causal_gensim.reports.pages import Picture, Section, picture
from causal_gensim.reports.results import AuditFigures
from causal_gensim.tasks.base import Assessment, AuditOptions, TableRows
from causal_gensim.tasks.video.previews import contact_sheet
from causal_gensim.tasks.video.scoring import influences, reference_errors, rmse
from causal_gensim.tasks.video.stream import STEPS_PER_CLIP, stored_steps, stream_sizes


def assess(release: StoredRelease, options: AuditOptions) -> Assessment:
    errors = reference_errors(release)
    touched = np.isin(
        np.arange(stream_sizes(release).steps), stream_sizes(release).manipulated_steps
    )
    forecasts: dict[str, Any] = {}
    for name, own in errors.items():
        forecasts[name] = {
            "rmse": rmse(own),
            "error": float(np.linalg.norm(influences(own))),
            "natural_rmse": rmse(own[~touched]),
            "manipulated_rmse": rmse(own[touched]),
        }
    words = "Real footage has no oracle."
    if "oracle" in forecasts:
        gain = 1 - forecasts["oracle"]["rmse"] / (forecasts["persistence"]["rmse"] or np.inf)
        words = f"The oracle, which knows the model, saves {gain:.0%} of persistence's error."
    openings = list(itertools.islice(stored_steps(release), 0, 6 * STEPS_PER_CLIP, STEPS_PER_CLIP))
    sheet = contact_sheet([step.frames[-len(openings[0].frames) :] for step in openings])
    sections = [
        Section("Does causality pay?", pictures=[_horizons(errors)]),
        Section("The data", pictures=[_frames(sheet)]),
    ]
    return Assessment([], {"forecasts": forecasts}, words, sections)


def tables(figures: AuditFigures) -> list[TableRows]:
    return [[{"forecast": name, **own} for name, own in figures["forecasts"].items()]]


def baselines(release: StoredRelease) -> Sequence[str]:
    return ["all"]


def write_baseline(release: StoredRelease, name: str, folder: Path) -> None:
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
