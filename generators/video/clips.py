"""A clip: one run of a lagged model, drawn and filmed, with its twin and the oracle's forecasts."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, final

import numpy as np

from causal_gensim.generators.lagged.model import LaggedModel
from causal_gensim.generators.lagged.runs import Run, simulate
from causal_gensim.generators.manipulations import Hold, Shift
from causal_gensim.generators.video.scenes import SCENES, Frames, Patterns, Scene
from causal_gensim.noise.distributions import Normal
from causal_gensim.noise.fields import Field
from causal_gensim.noise.measurement import moments
from causal_gensim.noise.records import Floats
from causal_gensim.noise.streams import PILOT, Draws, Stream


class Clamp(NamedTuple):
    """A manipulation of frames `start` up to `stop`, counted from 0."""

    factor: str
    manipulation: Hold | Shift
    start: int
    stop: int
    disclosed: bool


@final
@dataclass(frozen=True, kw_only=True)
class ClipSettings:
    """What all clips of a dataset share."""

    model: LaggedModel
    scene: str
    size: int
    clip_frames: int
    activity_sd: float
    camera_noise: float
    field_sd: float

    @cached_property
    def field(self) -> tuple[Field, float]:
        """MARTI's field at this frame size, and the factor that gives it `field_sd`."""
        field = Field(self.size, self.size, 10, (2.5 * self.size / 32, 4.5 * self.size / 32))
        return field, self.field_sd / moments(field.values(PILOT, 0, 64).ravel())[1]


@final
class Clip:
    def __init__(self, settings: ClipSettings, stream: Stream, clamp: Clamp | None = None) -> None:
        self.settings, self.stream, self.clamp = settings, stream, clamp
        self.model = model = settings.model
        if clamp:
            action = {clamp.factor: clamp.manipulation}
            self.model = model.do(action, start=clamp.start, stop=clamp.stop)
        self._shown = model._layout.slots(model.variables)

    @cached_property
    def scene(self) -> Scene:
        settings, look = self.settings, self.stream.child("look")
        return SCENES[settings.scene](
            settings.model.variables, settings.size, settings.activity_sd, look
        )

    @cached_property
    def _values(self) -> Floats:
        return Run(self.model, self.stream).rows(0, self.settings.clip_frames).values

    @property
    def factors(self) -> Floats:
        """An array row for each variable, hidden ones too, and a column for each frame."""
        return self._values[:, self.model.max_lag :]

    def frames(self, first: int = 0) -> Frames:
        """Return the frames from `first` on, as the camera stores them: multiples of 1/255."""
        settings, pixels = self.settings, self.settings.size**2
        frames = self.scene.draw(self.factors[self._shown, first:])
        if settings.camera_noise:
            draws = Draws(self.stream.child("camera").key(""), first * pixels, frames.size)
            frames += Normal(sd=settings.camera_noise).values(draws).reshape(frames.shape)
        if settings.field_sd:
            field, scale = settings.field
            noise = field.values(self.stream.child("field"), first, len(frames))
            frames += scale * noise.T.reshape(frames.shape)
        frames *= 255
        return np.divide(np.rint(frames, out=frames).clip(0, 255, out=frames), 255, out=frames)

    def twin(self) -> "Clip":
        """Return the clip as it would have been without its clamp."""
        return Clip(self.settings, self.stream) if self.clamp else self

    def oracle(self, start: int, horizon: int, rollouts: int) -> Frames:
        """Return the expected frames from `start` on, given the true factors before it.

        It knows of a clamp only if that is disclosed or has begun.
        """
        known = self.clamp and (self.clamp.disclosed or self.clamp.start < start)
        model = self.model if known else self.settings.model
        history, stream = self._values[:, start : start + model.max_lag], None
        if not self.closed_form:
            stream = self.stream.child("oracle", str(start))
        return self.expected(model, history, start, horizon, stream, rollouts if stream else 1)

    @property
    def closed_form(self) -> bool:
        """Whether the expected frame is simply that of a run without noise."""
        made = self.model.mechanisms.values()
        centred = all(isinstance(m.noise, Normal) and not m.noise.mean for m in made)
        return isinstance(self.scene, Patterns) and centred and not any(m.bounded for m in made)

    def expected(
        self,
        model: LaggedModel,
        history: Floats,
        start: int,
        horizon: int,
        stream: Stream | None,
        runs: int,
    ) -> Frames:
        """Return the mean frames of `runs` continuations of `history`."""
        values = simulate(model, history, start, horizon, stream, runs)[self._shown, :, -horizon:]
        total = np.zeros((horizon, self.settings.size, self.settings.size), np.float32)
        for group in np.array_split(
            values, min(runs, math.ceil(runs * total.size / 2**18)), axis=1
        ):
            for frames in self.scene.draw(group.reshape(len(group), -1)).reshape(-1, *total.shape):
                total += frames
        return np.asarray(total / np.float32(runs)).clip(0, 1)
