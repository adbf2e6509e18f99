"""The text files of a video release, and what its manifest says."""

import io
from collections.abc import Iterator
from importlib import resources
from typing import Any

from causal_gensim.formats.text import csv_text, markdown_code
from causal_gensim.generators.lagged.model import lagged_edges
from causal_gensim.generators.manipulations import Hold
from causal_gensim.generators.video.clips import Clamp, Clip
from causal_gensim.generators.video.scenes import SCENES
from causal_gensim.releases.manifest import README
from causal_gensim.tasks.video.planning import VideoPlan
from causal_gensim.tasks.video.stream import PUBLIC_CLAMPS, STEPS_PER_CLIP, STREAM, TRAIN_CLAMPS

FACTORS_FILE = "private/factors.csv"

_CLAMP_TITLES = ("clip", "factor", "kind", "value", "first_frame", "last_frame", "disclosed")

_README = """\
# {name}: video forecasting

Predict the next {horizon} frames of grey {size} x {size} video, {steps:,} times over. The files and
the protocol are those of the See.4C challenge of 2017. `preview.png` and `preview.gif` show some
clips.

## Data

`train/Xm<k>/X<n>.h5` each hold one clip of {length} frames; a larger k is older. The frames are at
`/X/value/X/value`, with the axes time, row and column and values from 0 to 1.

The organisers keep a stream of further clips, and reveal it a file at a time in `adapt/`. For clip
c = 0, 1, ...:

| File | Frames |
| --- | --- |
| X(3c) | The last {horizon} of the clip before, if any; a cut; then the first {context} of clip c |
| X(3c+1), X(3c+2) | The next {horizon}, and the {horizon} after those |
{clamps}
## What to submit

A folder or .zip with `predict.sh`. `starting_kit/` is one: it repeats the last frame.

At step n the organisers call `predict.sh n INPUT_DIR OUTPUT_DIR CODE_DIR`. `INPUT_DIR` holds
`train/`, and `adapt/` up to `X<n>.h5`. Write the first {horizon} frames of the next file as the
dataset `/X` of `OUTPUT_DIR/Y<n>.h5`, then call `makeready.sh OUTPUT_DIR/Y<n>`.

Entries rank by the root of the mean squared error over all steps. Unless the organisers say
otherwise, you have {steps:,} seconds of CPU time in all. An entry that fails at any step gets no
score.
"""
_FACTORS = """
## Factors

The scene is drawn from factors, and is at rest when all are 0. They follow their own past and each
other's, in the same way in every clip, and there may be further causes that are not drawn. In a
typical clip, one unit more of each does this:

{rows}

Each clip has its own look, and its own level of activity, which multiplies all these effects. Large
effects level off.
"""
_CLAMPS = """
## Clamps

In some clips, an outside agent manipulates one factor for a while, and the factors that depend on
it follow. `clamps.csv` announces those manipulations of the stream that are disclosed; others may
be secret. It is also in `INPUT_DIR`.

- `clip` is the stream's clip c, from 0.
- The `kind` `hold` sets the `factor` to `value`, in the units above. `shift` adds `value` in each
  frame, on top of what the past gives, so the effect builds up.
- It lasts from `first_frame` to `last_frame`, counted from 1 within the clip. Afterwards the factor
  goes on naturally from where it is.
"""
_TRAIN_CLAMPS = """
The training clips are manipulated in the same ways, so that you can learn what a clamp does.
`train_clamps.csv`, also in `INPUT_DIR`, lists every one of their clamps. There, `folder` and `clip`
name the file `train/<folder>/X<clip>.h5`.
"""


def _clamps(plan: VideoPlan) -> dict[int, Clamp]:
    clips = {k: plan.clip(STREAM, k) for k in range(plan.counts[STREAM]) if plan.scored(k)}
    return {k: clip.clamp for k, clip in clips.items() if isinstance(clip, Clip) and clip.clamp}


def _cells(clamp: Clamp) -> tuple[str, float, int, int]:
    action = clamp.manipulation
    value = action.value if isinstance(action, Hold) else action.by
    return action.kind, value, clamp.start + 1, clamp.stop


def video_summary(plan: VideoPlan) -> dict[str, Any]:
    return {
        "name": plan.recipe.name,
        "seed": plan.recipe.seed,
        "data_format": "hdf5",
        "task": {"kind": "video", "target": None},
        "sets": {},
        "steps": plan.steps,
        "horizon": plan.video.horizon,
        "train_clips": sum(plan.counts.values()) - plan.counts[STREAM],
        "manipulated_steps": [
            step
            for k, clamp in _clamps(plan).items()
            for step, start in plan.scored(k).items()
            if clamp.start < start + plan.video.horizon
        ],
    }


def video_truth(plan: VideoPlan) -> dict[str, str]:
    """Return the text of each truth file, by its path in the release."""
    cuts = [(STEPS_PER_CLIP * k, plan.video.horizon + 1, k) for k in range(1, plan.counts[STREAM])]
    files = {"private/cuts.csv": csv_text([("step", "frame", "clip"), *cuts])}
    if plan.model is None:
        return files
    clamps = _clamps(plan).items()
    rows = [(k, clamp.factor, *_cells(clamp), clamp.disclosed) for k, clamp in clamps]
    files["private/clamps.csv"] = csv_text([_CLAMP_TITLES, *rows])
    told = [(row[0], plan.public_name(row[1]), *row[2:-1]) for row in rows if row[-1]]
    files[PUBLIC_CLAMPS] = csv_text([_CLAMP_TITLES[:-1], *told])
    if plan.video.clamp_training:
        clips = (
            (folder, k, plan.clip(folder, k)) for folder, k in plan.clips() if folder != STREAM
        )
        trained = [
            (folder, k + 1, plan.public_name(clip.clamp.factor), *_cells(clip.clamp))
            for folder, k, clip in clips
            if isinstance(clip, Clip) and clip.clamp
        ]
        files[TRAIN_CLAMPS] = csv_text([("folder", *_CLAMP_TITLES[:-1]), *trained])
    files["private/graph.csv"] = csv_text([("cause", "effect", "lag"), *lagged_edges(plan.model)])
    return files


def factor_lines(plan: VideoPlan) -> Iterator[str]:
    """Yield the lines of the file that has every factor in every frame."""
    names = plan.model.mechanisms if plan.model else ()
    yield from io.StringIO(csv_text([("folder", "clip", "frame", *names)]), newline="")
    for folder, k in plan.clips():
        if isinstance(clip := plan.clip(folder, k), Clip):
            number = k if folder == STREAM else k + 1
            for n, row in enumerate(clip.factors.T.tolist(), 1):
                yield f"{folder},{number},{n},{','.join(map(repr, row))}\n"


def _explanation(plan: VideoPlan) -> str:
    """Say what the factors and clamps are. Nothing in it depends on the graph."""
    if plan.model is None:
        return ""
    video, scene = plan.video, SCENES[plan.video.scene]
    rows = (
        f"- {markdown_code(plan.public_name(name))}: {scene.effect(name, video.size)}."
        for name in plan.model.variables
    )
    text = _FACTORS.format(rows="\n".join(sorted(rows)))
    if video.clamps:
        text += _CLAMPS
        if video.clamp_training:
            text += _TRAIN_CLAMPS
    return text


def participant_texts(plan: VideoPlan) -> dict[str, str]:
    video, kit = plan.video, resources.files(__package__) / "kit"
    readme = _README.format(
        name=markdown_code(plan.recipe.name),
        steps=plan.steps,
        horizon=video.horizon,
        size=video.size,
        length=video.clip_frames,
        context=video.clip_frames - STEPS_PER_CLIP * video.horizon,
        clamps=_explanation(plan),
    )
    script = (kit / "predict.py").read_text(encoding="utf-8")
    return {
        README: readme,
        "public/starting_kit/predict.sh": (kit / "predict.sh").read_text(encoding="utf-8"),
        "public/starting_kit/predict.py": script.replace(
            "HORIZON = 8", f"HORIZON = {video.horizon}"
        ),
    }
