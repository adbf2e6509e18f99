"""Clips as pictures."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from causal_gensim.formats.footage import RATE

CLIPS = 8
_COLUMNS, _TILE = 12, 64


def contact_sheet(clips: Sequence[Any]) -> Any:
    """Return one image with a row of evenly spaced frames for each clip."""
    picks = np.linspace(0, len(clips[0]) - 1, _COLUMNS).astype(int)
    return np.vstack([np.hstack(clip[picks]) for clip in clips])


def write_previews(clips: Sequence[Any], folder: Path) -> None:
    def picture(pixels: Any) -> Image.Image:
        zoom = max(1, _TILE // clips[0].shape[1])
        return Image.fromarray(
            np.rint(pixels * 255).astype(np.uint8).repeat(zoom, 0).repeat(zoom, 1)
        )

    picture(contact_sheet(clips)).save(folder / "preview.png")
    first, *rest = (picture(np.hstack(frames)) for frames in zip(*clips, strict=True))
    first.save(
        folder / "preview.gif", save_all=True, append_images=rest, duration=1000 // RATE, loop=0
    )
