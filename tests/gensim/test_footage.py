import struct
from fractions import Fraction

import av
import numpy as np
import pytest

from causal_gensim.formats.footage import footage_clips

QUARTERS = np.array([[30, 90], [160, 220]], np.uint8)


def film(path, pictures, *, codec="libx264", times=None, rate=25, aspect=1, options=None):
    """Write grey pictures, which start at `times`, in frames of the `rate`."""
    height, width = pictures[0].shape
    with av.open(str(path), "w") as file:
        track = file.add_stream(codec, rate=rate, options=options or {})
        track.width, track.height, track.bit_rate = width, height, 2_000_000
        track.codec_context.sample_aspect_ratio = Fraction(aspect)
        for time, picture in zip(times or range(len(pictures)), pictures, strict=True):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), format="gray")
            frame.pts, frame.time_base = time, Fraction(1, rate)
            file.mux(track.encode(frame.reformat(format="yuv420p")))
        file.mux(track.encode())
    return path


def frames(path, size=2):
    return np.concatenate(list(footage_clips(path, size, 1))).astype(int)


def flat(levels, side=32):
    return [np.full((side, side), level, np.uint8) for level in levels]


@pytest.mark.parametrize(
    ("suffix", "codec"),
    [("mp4", "libx264"), ("avi", "libx264"), ("avi", "mpeg4"), ("mpg", "mpeg2video")],
)
def test_b_frames_come_in_the_order_in_which_they_are_shown(suffix, codec, tmp_path):
    levels = range(10, 250, 8)
    options = {"bf": "2", "b_strategy": "0", "sc_threshold": "0" if codec == "libx264" else "1e9"}
    path = film(tmp_path / f"a.{suffix}", flat(levels), codec=codec, options=options)
    with av.open(str(path)) as file:
        assert av.video.frame.PictureType.B in [f.pict_type for f in file.decode(video=0)]
    np.testing.assert_allclose(frames(path)[:, 0, 0], levels, atol=3)


def test_a_frame_stays_until_the_next_is_due(tmp_path):
    path = film(tmp_path / "a.mkv", flat([20, 60, 100, 140, 180]), times=[0, 1, 6, 8, 9])
    shown = [20, 60, 60, 60, 60, 60, 100, 100, 140, 180]
    np.testing.assert_allclose(frames(path)[:, 0, 0], shown, atol=3)


def test_the_last_frame_of_a_slow_film_lasts_as_long_as_the_others(tmp_path):
    path = film(tmp_path / "a.mkv", flat([20, 120, 220]), rate=5)
    np.testing.assert_allclose(frames(path)[:, 0, 0], np.repeat([20, 120, 220], 5), atol=3)


def test_joined_streams_may_restart_their_clock_and_change_their_size(tmp_path):
    parts = [
        film(tmp_path / f"{side}.mpg", flat([side] * 10, side), codec="mpeg2video")
        for side in (32, 64)
    ]
    (tmp_path / "a.mpg").write_bytes(b"".join(part.read_bytes() for part in parts))
    np.testing.assert_allclose(frames(tmp_path / "a.mpg")[-11:, 0, 0], [32] + [64] * 10, atol=3)


def wide_pixels(path):
    """Write a square of pixels twice as wide as high, whose middle shows as QUARTERS."""
    middle = np.kron(QUARTERS, np.ones((32, 16), np.uint8))
    return film(path, [np.pad(middle, ((0, 0), (16, 16)))] * 3, aspect=2)


@pytest.mark.parametrize(
    ("a", "b", "c", "d"),
    [(x, 0, 0, y) for x in (1, -1) for y in (1, -1)]
    + [(0, x, y, 0) for x in (1, -1) for y in (1, -1)],
)
def test_wide_pixels_are_turned_and_mirrored_as_the_display_matrix_says(a, b, c, d, tmp_path):
    path = wide_pixels(tmp_path / "a.mp4")
    data = bytearray(path.read_bytes())
    matrix = [entry << 16 for entry in (a, b, 0, c, d, 0, 0, 0, 2**14)]
    struct.pack_into(">9i", data, data.index(b"tkhd") + 44, *matrix)
    path.write_bytes(data)
    # By ISO 14496-12, the point (x, y) is shown at (a x + c y, b x + d y).
    shown = np.zeros((2, 2))
    for (row, column), level in np.ndenumerate(QUARTERS):
        x, y = 2 * column - 1, 2 * row - 1
        shown[(b * x + d * y + 1) // 2, (a * x + c * y + 1) // 2] = level
    np.testing.assert_allclose(frames(path, 32)[0, 4::24, 4::24], shown, atol=4)
