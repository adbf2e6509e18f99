"""Planning a video release: which clips there are, and which frames go into which file."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, final

import numpy as np

from causal_gensim.formats.arrays import arrays_content, read_arrays
from causal_gensim.formats.footage import footage_clips
from causal_gensim.generators.lagged.model import LaggedModel
from causal_gensim.generators.manipulations import Hold, Shift
from causal_gensim.generators.video.clips import Clamp, Clip, ClipSettings
from causal_gensim.generators.video.factors import FACTORS, factor_model
from causal_gensim.noise.distributions import Normal
from causal_gensim.noise.errors import RecipeError, listing, match
from causal_gensim.noise.streams import Draws, Stream
from causal_gensim.recipes.loading import Draft, Origin
from causal_gensim.recipes.schema import FIRST_PHASE, FORMAT_VERSION
from causal_gensim.releases.manifest import MODEL_NAME
from causal_gensim.tasks.base import Records
from causal_gensim.tasks.video.recipe import MAX_VIDEO_STEPS, SceneRecipe, VideoRecipe
from causal_gensim.tasks.video.stream import STEPS_PER_CLIP, STREAM

KEYS = VideoRecipe
FOOTAGE = "footage.npz"

_STEPS, _TRAIN_CLIPS = 600, 100
_FOOTAGE_FORMAT = "causal-gensim footage"
_PHASES = {FIRST_PHASE: False, "feedback": False, "validation": True, "final": True}


class Footage(NamedTuple):
    """A real clip."""

    pixels: Any

    def frames(self, first: int = 0) -> Any:
        return self.pixels[first:].astype(np.float32) / np.float32(255)


class File(NamedTuple):
    path: str
    frames: Any
    times: Any = None
    """The frames' numbers in their clips. A forecast has none."""


@final
@dataclass(frozen=True)
class VideoPlan:
    recipe: VideoRecipe
    video: SceneRecipe
    steps: int
    counts: Mapping[str, int]
    """The number of clips in each training folder, oldest first, and in the stream."""
    clip: Callable[[str, int], Clip | Footage]
    model: LaggedModel | None
    records: Records = field(default_factory=dict)

    def check(self) -> None:
        """Planning has checked it all."""

    def clips(self) -> list[tuple[str, int]]:
        return [(folder, k) for folder, count in self.counts.items() for k in range(count)]

    def public_name(self, factor: str) -> str:
        """Return what participants call a factor. Version 1 showed a user's own names."""
        factors = self.model.variables if self.model else ()
        if (
            self.recipe.show_names
            or self.recipe.format_version == 1
            or set(factors) <= set(FACTORS)
        ):
            return factor
        return f"F{Stream.of(self.recipe.seed, 'factors').shuffled(factors).index(factor) + 1}"

    def scored(self, k: int) -> dict[int, int]:
        """Return the steps that forecast stream clip `k`, each with its first frame, from 0."""
        steps = range(STEPS_PER_CLIP * k, min(STEPS_PER_CLIP * (k + 1), self.steps))
        first = self.video.clip_frames - STEPS_PER_CLIP * self.video.horizon
        return dict(zip(steps, itertools.count(first, self.video.horizon), strict=False))

    def files(self, folder: str, k: int, *, truth: bool = True) -> Iterator[File]:
        """Yield the files that one clip completes."""
        clip, length, horizon = self.clip(folder, k), self.video.clip_frames, self.video.horizon
        frames, times = clip.frames(), np.arange(1, length + 1)
        if folder != STREAM:
            yield File(f"public/train/{folder}/X{k + 1}.h5", frames, times)
            return
        first, context = STEPS_PER_CLIP * k, length - STEPS_PER_CLIP * horizon
        opening = frames[:context], times[:context]
        if k:
            tail = self.clip(folder, k - 1).frames(length - horizon)
            opening = np.concatenate([tail, opening[0]]), np.append(times[-horizon:], opening[1])
        yield File(f"private/adapt/X{first}.h5", *opening)
        for step, start in self.scored(k).items():
            span = slice(start, start + horizon)
            # A clip's last frames open the next clip's first file, if there is a next clip.
            if (step + 1) % STEPS_PER_CLIP or k + 1 == self.counts[STREAM]:
                yield File(f"private/adapt/X{step + 1}.h5", frames[span], times[span])
            if truth and isinstance(clip, Clip):
                forecast = clip.oracle(start, horizon, self.video.rollouts)
                yield File(f"private/oracle/Y{step}.h5", forecast)
                if clip.clamp and clip.clamp.start < span.stop:
                    yield File(f"private/twin/Y{step}.h5", clip.twin().frames(start)[:horizon])


def claims(draft: Draft) -> bool:
    return draft.get("video") is not None


def plan(recipe: VideoRecipe, origin: Origin) -> VideoPlan:
    recipe = recipe.model_copy(update={"show_names": recipe.show_names is True})
    video, given = recipe.video, origin.model(recipe.model)
    stream = Stream.of(recipe.seed, "release")
    with origin.at("phase"):
        late = _PHASES[match("phase of a video", recipe.phase, _PHASES)]
    with origin.at("video", "clip_frames"):
        if video.clip_frames < (least := (STEPS_PER_CLIP + 1) * video.horizon):
            raise RecipeError(
                f"a clip needs {least} frames or more, for three forecasts and a past."
            )
    steps, doubled = recipe.steps or _STEPS, late
    first_clips = -(-steps // STEPS_PER_CLIP)
    settled: dict[str, Any] = {"seed": stream.seed}
    if recipe.format_version == 1 and origin.is_overridden(("phase",)):
        settled |= {"format_version": FORMAT_VERSION, "show_names": True}
    elif recipe.format_version == 1 and late and recipe.steps:  # Its steps were this phase's own.
        doubled, first_clips = False, max(1, steps // 2 // STEPS_PER_CLIP)
    if doubled:
        steps *= 2
    if steps > MAX_VIDEO_STEPS:
        raise RecipeError(f"{origin.describe(('steps',))}: the limit is {MAX_VIDEO_STEPS:,} steps.")
    if video.footage is not None:
        with origin.at("video", "footage"):
            if late or given:
                raise RecipeError("footage takes no model and no later phase. Use other footage.")
            return _of_footage(recipe.model_copy(update=settled), video, origin)
    with origin.at("model"):
        if given:
            model = _checked(given, video)
        else:
            model = factor_model(stream, linear=video.scene == "linear")
    if video.clamp_training is None:  # Version 1 manipulated no training clip.
        video = video.model_copy(update={"clamp_training": recipe.format_version > 1})
    size = recipe.train_clips or _TRAIN_CLIPS
    # The validation phase trains on all that the feedback phase showed, and on one more folder.
    sources = {"Xm2": ("train", "1"), "Xm1": ("train", "2"), STREAM: ("test", "feedback")}
    if late:
        sources = dict(zip(("Xm4", "Xm3", "Xm2"), sources.values(), strict=True))
        sources |= {"Xm1": ("train", "3"), STREAM: ("test", "validation")}
    counts = dict.fromkeys(sources, size) | {STREAM: steps // STEPS_PER_CLIP + 1}
    if late:
        counts["Xm2"] = first_clips
    keys = {"scene", "size", "clip_frames", "activity_sd", "camera_noise", "field_sd"}
    settings = ClipSettings(model=model, **video.model_dump(include=keys))
    with origin.at("video", "clamps"):
        draw_clamp = _clamp_sampler(video, model)

    def clip(folder: str, k: int) -> Clip:
        own = stream.child(*sources[folder], str(k))
        clamped = video.clamp_training or sources[folder][0] == "test"
        return Clip(settings, own, draw_clamp(own) if clamped else None)

    resolved = recipe.model_copy(update=settled | {"model": MODEL_NAME, "video": video})
    return VideoPlan(resolved, video, steps, counts, clip, model)


def _checked(model: object, video: SceneRecipe) -> LaggedModel:
    if not isinstance(model, LaggedModel) or model.manipulated:
        raise RecipeError("a video needs a lagged model without manipulations.")
    if video.scene == "head" and (strange := sorted(set(model.variables) - set(FACTORS))):
        raise RecipeError(
            f"a head has no factor {listing(strange)}. Use {listing(FACTORS)}, hide the others, or "
            "set video.scene to linear."
        )
    return model


def _clamp_sampler(video: SceneRecipe, model: LaggedModel) -> Callable[[Stream], Clamp | None]:
    bounds = np.cumsum([0, *(wanted.share for wanted in video.clamps)])
    if bounds[-1] > 1 + 1e-9:
        raise RecipeError(f"the shares sum to {bounds[-1]:g}. Keep them within 1.")
    pools = [
        [match("factor", name, model.variables) for name in wanted.factors or model.variables]
        for wanted in video.clamps
    ]
    for wanted, pool in zip(video.clamps, pools, strict=True):
        if wanted.kind == "hold":
            for name in pool:
                model.do({name: 0})  # Refuses a system that is unstable when clamped.

    def draw(stream: Stream) -> Clamp | None:
        key = stream.child("clamp").key("")
        chance, which, when = Draws(key, 0, 3).words() / 2**32
        if (k := int(np.searchsorted(bounds, chance, "right")) - 1) == len(pools):
            return None
        wanted, size = video.clamps[k], float(Normal().values(Draws(key, 0, 1, 1))[0])
        # From half a horizon before the scored frames to half a horizon before their end.
        scored = STEPS_PER_CLIP * video.horizon
        start = video.clip_frames - scored - video.horizon // 2 + int(when * scored)
        action = Hold(wanted.sd * size) if wanted.kind == "hold" else Shift(wanted.sd * size)
        stop = min(start + wanted.frames, video.clip_frames)
        return Clamp(pools[k][int(which * len(pools[k]))], action, start, stop, wanted.disclosed)

    return draw


def _of_footage(recipe: VideoRecipe, video: SceneRecipe, origin: Origin) -> VideoPlan:
    source = origin.path(video.footage or "", "video", "footage")
    streamed, trained = -(-(recipe.steps or _STEPS) // STEPS_PER_CLIP), recipe.train_clips
    ideal = streamed + 2 * (trained or _TRAIN_CLIPS)
    clips = list(itertools.islice(_clips_in(source, video), ideal + 1))
    if recipe.steps is None:
        streamed = min(streamed, len(clips) - 2 * trained if trained else -(-len(clips) // 2))
    spare = min(len(clips) - streamed, 2 * (trained or _TRAIN_CLIPS))
    if streamed < 1 or spare < 2 * (trained or 0):
        raise RecipeError(
            f"it gives {len(clips):,} clips of {video.clip_frames} frames, which is too few. Add "
            "footage, lower steps, train_clips or video.clip_frames, or leave the first two empty."
        )
    steps = recipe.steps or STEPS_PER_CLIP * streamed
    last = spare + steps // STEPS_PER_CLIP + 1
    folders = {
        "Xm2": clips[: spare // 2],
        "Xm1": clips[spare // 2 : spare],
        STREAM: clips[spare:last],
    }
    video = video.model_copy(update={"footage": FOOTAGE})
    counts = {name: len(own) for name, own in folders.items()}
    resolved = recipe.model_copy(update={"video": video})
    records: Records = {FOOTAGE: lambda: arrays_content(_FOOTAGE_FORMAT, {}, clips=np.stack(clips))}
    return VideoPlan(
        resolved, video, steps, counts, lambda f, k: Footage(folders[f][k]), None, records
    )


def _clips_in(source: Path, video: SceneRecipe) -> Iterable[Any]:
    """Return the clips of video files, or those that a release has stored."""
    if source.name != FOOTAGE:
        return footage_clips(source, video.size, video.clip_frames)
    clips = read_arrays(source, _FOOTAGE_FORMAT)[1]["clips"]
    if clips.shape[1:] != (video.clip_frames, video.size, video.size):
        raise RecipeError("its clips are cut already. For another size or length, name the videos.")
    return list(clips)
