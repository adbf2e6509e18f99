"""A forecaster that sees only what entrants see: pixels, and the clamps listed in public/.

It reads the factors off each clip's pixels, fits an autoregression to the natural training frames,
and learns from the manipulated ones how far a unit of each factor moves. To forecast, it runs the
autoregression forward, with the announced clamp applied to its factor.
"""

import csv
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, final

import numpy as np
from scipy import ndimage

from causal_gensim.formats.frames import read_frames
from causal_gensim.generators.video.factors import FACTORS
from causal_gensim.noise.records import Floats
from causal_gensim.releases.stored import StoredRelease
from causal_gensim.tasks.video.stream import (
    PUBLIC_CLAMPS,
    STEPS_PER_CLIP,
    TRAIN_CLAMPS,
    Step,
    stored_steps,
    stream_sizes,
)

_LAGS, _COMPONENTS, _REFINEMENTS = 8, 10, 2
_CONTEXT_FRAMES, _TRAIN_CLIPS = 128, 500
_ONSET = 4
"""The frames of a clamp from which its size is learnt, before the picture levels off."""
_MOTIONS = ("x", "y", "roll", "scale")
_WINDOW = 1 / 12
"""Over which optical flow is measured, in frame widths."""
_FLAT = 1e-5
"""The squared slope of a picture below which no flow is seen."""
_LARGEST_SHADE = 0.06
"""The most that a pixel is expected to change, other than by motion."""
_LARGEST_STEP = 0.5
"""The most that a signal is expected to move by itself in a frame."""


class Announced(NamedTuple):
    """A clamp of frames `start` up to `stop`, counted from 0."""

    factor: str
    kind: str
    value: float
    start: int
    stop: int


def announced(release: StoredRelease, name: str) -> dict[tuple[str, int], Announced]:
    """Return the clamps in a public file by folder and clip. The stream's folder is empty."""
    if not release.has(name):
        return {}
    with release.file(name).open(encoding="utf-8", newline="") as file:
        return {
            (row.get("folder", ""), int(row["clip"])): Announced(
                row["factor"],
                row["kind"],
                float(row["value"]),
                int(row["first_frame"]) - 1,
                int(row["last_frame"]),
            )
            for row in csv.DictReader(file)
        }


@final
class Tracker:
    """Reads a signal for each factor off one clip's frames, given the clip's opening.

    A signal's unit is its usual step from frame to frame, whatever the clip's level of activity.
    """

    def __init__(self, opening: Any, horizon: int) -> None:
        natural = len(opening) - horizon // 2  # A clamp may begin after that.
        opening = opening[:natural][-_CONTEXT_FRAMES:].astype(np.float64)
        self.mean = opening.mean(axis=0)
        changes = (opening - self.mean).reshape(len(opening), -1)
        leading = np.linalg.eigh(changes @ changes.T)[1][:, -_COMPONENTS:]
        axes = np.linalg.qr(changes.T @ leading)[0]
        # The factors take nearly independent steps, so whitening those leaves only a rotation to
        # find. It is the one that brings the patterns closest to the templates.
        steps = np.diff(changes @ axes, axis=0, prepend=changes[:1] @ axes)
        variances, directions = np.linalg.eigh(steps.T @ steps / len(steps))
        axes, speeds = axes @ directions, np.sqrt(np.maximum(variances, 1e-6))
        left, _, right = np.linalg.svd(_templates(self.mean) @ axes * speeds, full_matrices=False)
        rotation = left @ right
        self._patterns = (rotation @ (axes * speeds).T).reshape(-1, *self.mean.shape)
        self._reading = axes / speeds @ rotation.T
        self.activity = float(np.linalg.norm(speeds))

    def signals(self, frames: Any) -> Floats:
        """Return a row for each frame. Moving it back and reading again follows large moves."""
        found = (frames - self.mean).reshape(len(frames), -1) @ self._reading
        for _ in range(_REFINEMENTS):
            misses = self.moved(frames, -found) - self.mean
            found += misses.reshape(len(frames), -1) @ self._reading
        return np.asarray(found)

    @cached_property
    def _effects(self) -> tuple[Floats, Floats]:
        """Split each signal's pattern into optical flow (Lucas-Kanade) and a change of shade."""

        def local(values: Floats) -> Floats:
            return np.asarray(
                ndimage.gaussian_filter(values, _WINDOW * len(self.mean), axes=(-2, -1))
            )

        slopes = np.array(np.gradient(self.mean))
        tensor = local(slopes[:, np.newaxis] * slopes).transpose(2, 3, 0, 1) + _FLAT * np.eye(2)
        products = local(self._patterns[:, np.newaxis] * slopes)
        flows = -np.einsum("yxij,kjyx->kiyx", np.linalg.inv(tensor), products)
        flows[[name not in _MOTIONS for name in FACTORS]] = 0
        return flows, self._patterns + (flows * slopes).sum(axis=1)

    def moved(self, frames: Any, moves: Floats) -> Any:
        """Return each frame after its row of changes to the signals."""
        flows, shades = self._effects
        places = np.indices(frames.shape, np.float64)
        places[1:] -= np.tensordot(moves, flows, 1).swapaxes(0, 1)
        warped = ndimage.map_coordinates(frames, places, order=1, mode="nearest")
        change = _LARGEST_SHADE * np.tanh(np.tensordot(moves, shades, 1) / _LARGEST_SHADE)
        return (warped + change).clip(0, 1).astype(np.float32)


def _templates(image: Floats) -> Floats:
    """Return roughly how each factor changes a picture, going by the participants' README."""
    down, across = np.gradient(image)
    y, x = (np.indices(image.shape) + 0.5) / len(image) - 0.5

    def spot(left: float, top: float) -> Floats:
        return np.asarray(np.exp(-(((x - left) / 0.08) ** 2) - ((y - top) / 0.06) ** 2))

    changes = {
        "x": -across,
        "y": -down,
        "roll": y * across - x * down,
        "scale": -x * across - y * down,
        "mouth": -image * spot(0, 0.19),
        "eyelids": -image * (spot(-0.1, -0.07) + spot(0.1, -0.07)),
        "light": image,
    }
    rows = np.array([changes[name].ravel() for name in FACTORS])
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-9))


@final
@dataclass(frozen=True)
class Forecaster:
    weights: Floats
    """From the last `_LAGS` frames' signals to the next."""
    gains: dict[str, float]
    """The signal of one unit of each factor that was clamped in training."""

    def rollout(self, past: Floats, start: int, horizon: int, clamp: Announced | None) -> Floats:
        """Continue the signals of the frames just before frame `start`."""
        rows = [*np.zeros((_LAGS, len(FACTORS))), *past[-_LAGS:]]
        for frame in range(start, start + horizon):
            row = np.concatenate(rows[-_LAGS:]) @ self.weights
            # A jump, as a clamp makes, is no reason to expect another.
            row = row.clip(rows[-1] - _LARGEST_STEP, rows[-1] + _LARGEST_STEP)
            if clamp and clamp.factor in self.gains and clamp.start <= frame < clamp.stop:
                k, size = FACTORS.index(clamp.factor), self.gains[clamp.factor] * clamp.value
                if clamp.kind == "shift":
                    row[k] += size
                else:
                    row[k] = size if frame == clamp.start else rows[-1][k]
            rows.append(row)
        return np.array(rows[-horizon:])

    def forecast(self, tracker: Tracker, seen: Any, horizon: int, clamp: Announced | None) -> Any:
        past = tracker.signals(seen[-_LAGS:])
        moves = self.rollout(past, len(seen), horizon, clamp) - past[-1]
        return tracker.moved(seen[[-1] * horizon], moves)


def fit(clips: Iterable[tuple[Any, Announced | None]], horizon: int) -> Forecaster:
    """Learn from training clips, each with its clamp, if any."""
    runs, clamps, levels = [], [], []
    for frames, clamp in clips:
        tracker = Tracker(frames[: -STEPS_PER_CLIP * horizon], horizon)
        cut = max(0, len(frames) - (STEPS_PER_CLIP + 1) * horizon - _CONTEXT_FRAMES)
        runs.append(tracker.signals(frames[cut:]))
        clamps.append(clamp and clamp._replace(start=clamp.start - cut, stop=clamp.stop - cut))
        levels.append(tracker.activity)
    # The score is in pixels, so a clip that moves more counts for more.
    shares = np.minimum(np.array(levels) / np.median(levels), 2) ** 2
    width = _LAGS * len(FACTORS)
    products = np.zeros((width + len(FACTORS),) * 2)
    for run, clamp, share in zip(runs, clamps, shares, strict=True):
        if len(natural := run[: clamp.start if clamp else None]) > _LAGS:
            windows = np.hstack([natural[k : len(natural) - _LAGS + k] for k in range(_LAGS + 1)])
            products += share * windows.T @ windows
    # Ridge regression, which falls back on persistence where there is little to learn from.
    ridge, persistence = 100 * np.eye(width), np.eye(width)[:, -len(FACTORS) :]
    weights = np.linalg.solve(
        products[:width, :width] + ridge, products[:width, width:] + ridge @ persistence
    ).astype(np.float64)
    probe = Forecaster(weights, dict.fromkeys(FACTORS, 1.0))
    ratios: dict[str, list[float]] = {}
    for run, clamp in zip(runs, clamps, strict=True):
        if clamp and clamp.value and clamp.factor in FACTORS:
            past, k = run[: clamp.start], FACTORS.index(clamp.factor)
            seen = run[clamp.start : clamp.stop, k][:_ONSET]
            base = probe.rollout(past, clamp.start, len(seen), clamp._replace(value=0))[:, k]
            effect = probe.rollout(past, clamp.start, len(seen), clamp)[:, k] - base
            ratio = float(effect @ (seen - base) / (effect @ effect))
            ratios.setdefault(clamp.factor, []).append(ratio)
    # The median, as the tracker loses a head that jumps far.
    gains = {name: float(np.median(own)) for name, own in ratios.items()}
    return Forecaster(weights, gains)


def forecasts(release: StoredRelease) -> Iterator[tuple[Step, Any, Any]]:
    """Yield each step, with its forecast without the announced clamps and with them."""
    horizon, trained = stream_sizes(release).horizon, announced(release, TRAIN_CLAMPS)
    names = sorted(name for name in release.manifest.files if name.startswith("public/train/"))
    paths = map(release.file, names[:_TRAIN_CLIPS])
    forecaster = fit(
        ((read_frames(p), trained.get((p.parent.name, int(p.stem[1:])))) for p in paths), horizon
    )
    clamps = announced(release, PUBLIC_CLAMPS)
    for step in stored_steps(release):
        clip, part = divmod(step.number, STEPS_PER_CLIP)
        if part == 0:
            seen = step.frames[horizon:] if clip else step.frames
            tracker = Tracker(seen, horizon)
        else:
            seen = np.concatenate([seen, step.frames])
        unaware = aware = forecaster.forecast(tracker, seen, horizon, None)
        if clamp := clamps.get(("", clip)):
            aware = forecaster.forecast(tracker, seen, horizon, clamp)
        yield step, unaware, aware
