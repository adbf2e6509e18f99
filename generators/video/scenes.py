"""What a clip looks like, and how its factors become frames.

A look comes from the clip's own stream, with the arithmetic of sampling, so that a stored seed
keeps its frames.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import final

import numpy as np
from numpy.typing import NDArray

from causal_gensim.generators.video.factors import FACTORS
from causal_gensim.noise.curves import link_function
from causal_gensim.noise.distributions import Normal, Uniform
from causal_gensim.noise.fields import Field
from causal_gensim.noise.lazy import kernels
from causal_gensim.noise.records import Floats
from causal_gensim.noise.streams import Draws, Stream

Frames = NDArray[np.float32]
"""Axes: time, row, column."""

# How far one standard deviation of each factor moves a typical head.
_REACH = np.array([0.0082, 0.006, 0.0074, 0.0102, 0.45, 0.45, 0.0125])
_EDGE = 0.055


class Scene(ABC):
    """One clip's look. `names` are the factors in the rows of what `draw` gets."""

    def __init__(self, names: Sequence[str], size: int, activity_sd: float, stream: Stream) -> None:
        self.names, self.size, self._stream = names, size, stream
        # Some people sit still, and some never do.
        level = Normal().values(Draws(stream.key("activity"), 0, 1)).clip(-3, 1.5) * activity_sd
        link_function("exp")(level)
        self.activity = float(level[0])
        self._choose_appearance()

    @staticmethod
    @abstractmethod
    def effect(name: str, size: int) -> str:
        """Tell participants what one unit more of a factor does in a typical clip."""

    @abstractmethod
    def _choose_appearance(self) -> None: ...

    @abstractmethod
    def draw(self, factors: Floats) -> Frames:
        """Return a frame for each column of `factors`."""

    def _uniforms(self, purpose: str, *shape: int) -> Floats:
        draws = Draws(self._stream.key(purpose), 0, int(np.prod(shape)))
        return Uniform(0, 1).values(draws).reshape(shape)


@final
class Head(Scene):
    """A face that moves, rolls, nears, talks and blinks in a still room."""

    @staticmethod
    def effect(name: str, size: int) -> str:
        reach = _REACH[FACTORS.index(name)]
        return {
            "x": f"Moves the head {reach * size:.2g} pixels to the right",
            "y": f"Moves the head {reach * size:.2g} pixels down",
            "roll": f"Turns the head {np.degrees(2 * reach):.2g} degrees clockwise",
            "scale": f"Makes the head {reach:.1%} larger",
            "mouth": f"Opens the mouth by {0.8 * np.tanh(reach):.0%} of its height",
            "eyelids": f"Opens the eyes by {0.8 * np.tanh(reach):.0%} of their height",
            "light": f"Makes the whole picture {reach:.2%} brighter",
        }[name]

    def _choose_appearance(self) -> None:
        u = iter(self._uniforms("head", 24).tolist())

        def pick(low: float, high: float) -> float:
            return low + (high - low) * float(next(u))

        skin, hair, cloth = pick(0.33, 0.69), pick(0.03, 0.26), pick(0.08, 0.6)
        w, h, eye = pick(0.21, 0.27), pick(0.31, 0.37), pick(0.09, 0.11)
        # x, y, half width, half height, shade, edge; then how it follows the head, mouth, eyelids.
        shapes: list[tuple[float, ...]] = [
            (0, -0.02, w + pick(0.02, 0.1), h + pick(0.04, 0.14), hair, _EDGE, 0.9, 0, 0),
            (0, 0.62, pick(0.45, 0.6), 0.28, cloth, _EDGE, 0.3, 0, 0),
            (0, 0.34, 0.6 * w, 0.17, 0.7 * skin, _EDGE, 0.6, 0, 0),
            (0, 0.02, w, h, 0.85 * skin, _EDGE, 1, 0.02, 0),
            (pick(-0.06, 0.06), -0.02, 0.65 * w, 0.75 * h, 1.1 * skin, 0.25, 1, 0, 0),
            (pick(-0.1, 0.1), -h - 0.03, 0.95 * w, pick(0.07, 0.15), hair, _EDGE, 1, 0, 0),
            (0, 0.05, 0.03, 0.08, 1.25 * skin, 0.07, 1.35, 0, 0),
            (0, 0.115, 0.05, 0.018, 0.6 * skin, 0.04, 1.3, 0, 0),
            (0, 0.21, pick(0.07, 0.1), 0.022, 0.42 * skin, 0.035, 1.2, 0.8, 0),
        ]
        for side in (-eye, eye):
            shapes += [
                (side, -0.05, 0.07, 0.05, 0.75 * skin, 0.09, 1.2, 0, 0),
                (side, -0.115, 0.065, 0.014, (hair + 0.5 * skin) / 1.5, 0.03, 1.2, 0, 0),
                (side, -0.05, 0.045, 0.02, 0.25 * skin, 0.03, 1.2, 0, 0.8),
            ]
        self._shapes = np.array(shapes, np.float64)
        self._shapes[:, :2] += pick(-0.05, 0.05), pick(-0.06, 0.02)
        # The room: upright and level slabs, as of doors and shelves.
        room = self._uniforms("room", 12, 5)
        slabs = np.zeros((12, 9))
        slabs[:, :2], slabs[:, 4], slabs[:, 5] = room[:, :2] - 0.5, 0.1 + 0.8 * room[:, 4], _EDGE
        slabs[:, 2], slabs[:, 3] = 0.03 + 0.09 * room[:, 2], 0.2 + 0.6 * room[:, 3]
        slabs[::3, 2:4] = slabs[::3, 3:1:-1]
        self._background = np.full(self.size**2, pick(0.25, 0.75), np.float32)
        self._background = self._painted(slabs, np.zeros((1, len(FACTORS)))).ravel()

    def draw(self, factors: Floats) -> Frames:
        poses = np.zeros((factors.shape[1], len(FACTORS)))
        for k, name in enumerate(FACTORS):
            if name in self.names:
                poses[:, k] = factors[self.names.index(name)] * (self.activity * _REACH[k])
        return self._painted(self._shapes, poses)

    def _painted(self, shapes: Floats, poses: Floats) -> Frames:
        out = np.empty((len(poses), self.size**2), np.float32)
        kernels("generators.video._kernels").paint(shapes, poses, self._background, self.size, out)
        return out.reshape(-1, self.size, self.size)


@final
class Patterns(Scene):
    """A still picture plus a fixed pattern times each factor: linear, until it leaves 0 to 1."""

    @staticmethod
    def effect(name: str, size: int) -> str:
        return "Adds a faint smooth pattern, which is another in each clip"

    def _choose_appearance(self) -> None:
        field = Field(self.size, self.size, 6, (self.size / 12, self.size / 6))
        still = field.values(self._stream.child("still"), 0, 1)[:, 0]
        self._still = (0.45 + 0.25 * still / abs(still).max()).astype(np.float32)
        patterns = field.values(self._stream.child("patterns"), 0, len(self.names)).T
        self._patterns = (patterns * (0.015 * self.activity)).astype(np.float32)

    def draw(self, factors: Floats) -> Frames:
        frames = np.tile(self._still, (factors.shape[1], 1))
        for values, pattern in zip(factors.astype(np.float32), self._patterns, strict=True):
            frames += values[:, np.newaxis] * pattern
        return frames.reshape(-1, self.size, self.size)


SCENES: dict[str, type[Scene]] = {"head": Head, "linear": Patterns}
