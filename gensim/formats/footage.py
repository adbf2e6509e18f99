"""Cutting video files into grey, square clips at 25 frames a second."""

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from causal_gensim.noise.errors import RecipeError

RATE = 25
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
    from PIL import Image, ImageOps

    try:
        with path.open("rb") as file, av.open(file, "r") as container:
            origin, shown = None, 0
            for number, frame in enumerate(container.decode(video=0)):
                time = number / RATE if frame.time is None else frame.time
                origin = time if origin is None else origin
                if shown > (due := round((time - origin) * RATE)):
                    continue
                image = Image.fromarray(frame.to_ndarray(format="gray"))
                square = np.asarray(ImageOps.fit(image, (size, size), Image.Resampling.BOX))
                yield from [np.rot90(square, round(frame.rotation / 90))] * (due + 1 - shown)
                shown = due + 1
    except (av.FFmpegError, OSError, IndexError) as error:
        raise RecipeError(
            f"{path}: cannot read it as video ({error}). Remove or mend it."
        ) from None
