"""Cutting video files into grey, square clips at 25 frames a second.

FFmpeg's filters do the work. What the ffmpeg program adds to its libraries, and PyAV does not, is
repeated here: the choice of each frame's time, and the filters that a display matrix stands for.
"""

import itertools
import math
from collections.abc import Iterable, Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from causal_gensim.noise.errors import RecipeError

RATE = 25
_LONGEST_GAP = 10
"""Seconds. In MPEG streams, whose clocks may jump, a longer gap is no pause."""

SUFFIXES = (
    ".avi",
    ".gif",
    ".m4v",
    ".mkv",
    ".mov",
    ".mp4",
    ".mpeg",
    ".mpg",
    ".ogv",
    ".webm",
    ".wmv",
)


def footage_clips(source: Path, size: int, length: int) -> Iterator[Any]:
    """Yield the whole clips of a file, or of a folder's files in name order, as bytes."""
    found = sorted(source.rglob("*")) if source.is_dir() else [source]
    files = [p for p in found if p.suffix.lower() in SUFFIXES and not p.name.startswith(".")]
    if not (files and source.exists()):
        raise RecipeError(f"{source} holds no video. Give files ending in {', '.join(SUFFIXES)}.")
    for path in files:
        frames = _frames(path, size)
        while len(clip := list(itertools.islice(frames, length))) == length:
            yield np.array(clip)


def _frames(path: Path, size: int) -> Iterator[Any]:
    try:
        import av
    except ImportError:
        raise RecipeError(
            "footage needs PyAV. Install the extra: pip install '.[video]'."
        ) from None
    try:
        # The times that PyAV has FFmpeg invent by default are out of order with B-frames.
        options = {"fflags": "-genpts"}
        with path.open("rb") as file, av.open(file, "r", container_options=options) as container:
            stream = container.streams.best("video") or container.streams.video[0]
            squares = _squares(_timed(container, stream), stream, size)
            for frame in _filtered(squares, stream, [("fps", str(RATE))]):
                yield frame.to_ndarray()
    except (av.FFmpegError, OSError, IndexError) as error:
        raise RecipeError(
            f"{path}: cannot read it as video ({error}). Remove or mend it."
        ) from None


def _timed(container: Any, stream: Any) -> Iterator[Any]:
    """Yield the frames, each with the time at which it is shown, counted from the file's start."""
    import av

    tick = stream.time_base
    period = max(round(1 / (stream.guessed_rate or RATE) / tick), 1)
    may_jump = container.format.flags & av.format.Flags.ts_discont.value
    offset, expected = -round(Fraction(container.start_time or 0, av.time_base) / tick), 0
    last, faults = {"pts": -math.inf, "dts": -math.inf}, {"pts": 0, "dts": 0}
    for frame in container.decode(stream):
        # FFmpeg's "best effort": of the two clocks, trust the one that went backwards less often.
        times = {"pts": frame.pts, "dts": frame.dts}
        times = {clock: time for clock, time in times.items() if time is not None}
        for clock, time in times.items():
            if time <= last[clock]:
                faults[clock] += 1
            last[clock] = time
        time = times[min(times, key=faults.__getitem__)] + offset if times else expected
        if may_jump and not -2 * period <= time - expected <= _LONGEST_GAP / tick:
            offset, time = offset + expected - time, expected
        frame.pts, frame.time_base, expected = time, tick, time + period
        yield frame


def _squares(frames: Iterable[Any], stream: Any, size: int) -> Iterator[Any]:
    """Yield the middle of each frame as it is shown. Frames may change their shape midway."""
    for _, alike in itertools.groupby(frames, lambda f: (f.width, f.height, f.format.name)):
        first = next(alike)
        filters = [
            ("format", "gray"),
            ("setsar", f"{stream.sample_aspect_ratio or 1}:max=65535"),
            *_upright(first),
            ("crop", "w=min(iw,ih/sar):h=min(ih,iw*sar):exact=1"),
            ("scale", f"{size}:{size}:flags=area+accurate_rnd+bitexact"),
            ("format", "gray"),
        ]
        yield from _filtered(itertools.chain([first], alike), stream, filters)  # noqa: B031


def _upright(frame: Any) -> list[tuple[str, str | None]]:
    """Return the filters that turn and mirror a frame as its display matrix says."""
    data = frame.side_data.get("DISPLAYMATRIX")
    if data is None:
        return []
    (a, b, _), (c, d, _), _ = np.frombuffer(bytes(data), np.int32).reshape(3, 3).tolist()
    # The pixel at (x, y) is shown at (a x + c y, b x + d y).
    clockwise = round(math.degrees(math.atan2(b, a)))
    filters: list[tuple[str, str | None]] = []
    if a * d < b * c:
        filters.append(("vflip", None))
    if clockwise in (90, -90):
        filters.append(("transpose", "clock" if clockwise == 90 else "cclock"))
    elif clockwise in (180, -180):
        filters += [("hflip", None), ("vflip", None)]
    elif clockwise:
        filters.append(("rotate", f"{clockwise}*PI/180"))
    return filters


def _filtered(
    frames: Iterator[Any], stream: Any, filters: Iterable[tuple[str, str | None]]
) -> Iterator[Any]:
    import av

    if (first := next(frames, None)) is None:
        return
    graph = av.filter.Graph()
    shape = {"width": first.width, "height": first.height, "format": first.format}
    source = graph.add_buffer(**shape, time_base=stream.time_base)
    nodes = [graph.add(name, arguments) for name, arguments in filters]
    graph.link_nodes(source, *nodes, graph.add("buffersink")).configure()
    for frame in itertools.chain([first], frames, [None]):  # None ends the stream.
        graph.push(frame)
        while True:
            try:
                ready = graph.pull()
            except (av.BlockingIOError, av.EOFError):
                break
            yield ready
