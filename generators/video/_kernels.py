"""Painting frames. Places are in frame widths from the centre, with y downwards."""

import numpy as np

from causal_gensim.noise._elementary import tanh
from causal_gensim.noise._jit import Array, kernel, wide_vectors

_f = np.float32


@kernel
def paint(shapes: Array, poses: Array, background: Array, size: int, out: Array) -> None:
    """Draw soft ellipses over a background, for each pose; scenes.py names the columns of both."""
    wide_vectors()
    xs, ys = np.empty(size * size, _f), np.empty(size * size, _f)
    for i in range(size * size):
        xs[i], ys[i] = (i % size + 0.5) / size - 0.5, (i // size + 0.5) / size - 0.5
    for n in range(poses.shape[0]):
        frame, pose = out[n], poses[n]
        dx, dy, roll = 0.25 * tanh(4 * pose[0]), 0.2 * tanh(5 * pose[1]), 0.25 * tanh(4 * pose[2])
        for i in range(frame.size):
            frame[i] = background[i]
        for shape in shapes:
            follow = shape[6]
            half = roll * min(follow, 1.0)  # The tangent of half the angle needs no sine.
            cos, sin = (1 - half * half) / (1 + half * half), 2 * half / (1 + half * half)
            zoom = 1 + 0.3 * tanh(pose[3] / 0.3) * min(follow, 1.0)
            x = zoom * (cos * shape[0] - sin * shape[1]) + follow * dx
            y = zoom * (sin * shape[0] + cos * shape[1]) + follow * dy
            wide = zoom * shape[2]
            high = zoom * shape[3] * (1 + shape[7] * tanh(pose[4]) + shape[8] * tanh(pose[5]))
            sharp = _f(min(wide, high) / (2 * shape[5]))
            reach = max(wide, high) * np.sqrt(1 + 0.5 / sharp)
            low = min(max(int((y - reach + 0.5) * size), 0), size) * size
            top = min(max(int((y + reach + 0.5) * size) + 1, 0), size) * size
            part, across, down = frame[low:top], xs[low:top], ys[low:top]
            a, b, c, d = _f(cos / wide), _f(sin / wide), _f(-sin / high), _f(cos / high)
            x0, y0, shade = _f(x), _f(y), _f(shape[4])
            for i in range(part.size):
                u = a * (across[i] - x0) + b * (down[i] - y0)
                v = c * (across[i] - x0) + d * (down[i] - y0)
                cover = _f(0.5) + sharp * (_f(1) - u * u - v * v)
                cover = cover if cover > _f(0) else _f(0)
                cover = cover if cover < _f(1) else _f(1)
                part[i] += cover * cover * (_f(3) - _f(2) * cover) * (shade - part[i])
        light = _f(1 + 0.3 * tanh(pose[6] / 0.3))
        for i in range(frame.size):
            value = frame[i] * light
            frame[i] = value if value < _f(1) else _f(1)
